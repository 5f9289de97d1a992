#include "write/tasks/wire.h"

#include <arrow/buffer.h>
#include <arrow/record_batch.h>

#include "catalog/detached_table.h"
#include "core/text.h"
#include "datafile/arrow_bridge.h"
#include "table/deletion_vector.h"
#include "write/batches.h"
#include "write/broadcast.h"
#include "write/tasks/build.h"

namespace sandur::write {
namespace {

// A task reads such a source from the files that it is given.
class ColumnsOnly final : public RowSource {
 public:
  explicit ColumnsOnly(Schema schema) : schema_(std::move(schema)) {}

  const Schema& schema() const override { return schema_; }
  ScanPtr Plan(const ScanRequest& /*request*/) const override {
    throw Error(errc::kInternalError, "a task read a source that was not sent with it");
  }

 private:
  Schema schema_;
};

}  // namespace

void WireWriter::Put(analyzer::Kernel kernel) { Put(PlaceOfKernel(kernel)); }

void WireReader::Get(analyzer::Kernel& kernel) { kernel = KernelAt(Take<int64_t>()); }

void WireReader::Get(TimeZone& zone) {
  const auto name = Take<std::string>();
  const std::optional<TimeZone> found = TimeZone::Find(name);
  if (!found) throw Error(errc::kInvalidSetting, Format("a worker has no time zone {}", name));
  zone = *found;
}

void WireWriter::Put(const Positions& positions) {
  std::string bytes(positions.getSizeInBytes(), '\0');
  positions.write(bytes.data());
  Put(bytes);
}

void WireReader::Get(Positions& positions) {
  const std::string_view bytes = in_.Bytes();
  positions = Positions::readSafe(bytes.begin(), bytes.size());
}

void WireWriter::Put(const RowSource& source) {
  Put(source.schema());
  const auto* rows = dynamic_cast<const BroadcastRows*>(&source);
  Put(rows != nullptr);
  if (rows == nullptr) return;
  Put(rows->batches().size());
  for (const Batch& batch : rows->batches()) out_.Bytes(std::string_view(*AsBytes(*batch)));
}

void WireReader::Make(RowSourcePtr& source) {
  auto schema = Take<Schema>();
  if (!Take<bool>()) {
    source = std::make_shared<ColumnsOnly>(std::move(schema));
    return;
  }
  std::vector<Batch> batches;
  for (std::string& bytes : Take<std::vector<std::string>>())
    batches.push_back(FromBytes(arrow::Buffer::FromString(std::move(bytes)), schema.fields));
  source = std::make_shared<BroadcastRows>(std::move(schema.fields), std::move(batches));
}

void WireWriter::Put(const Snapshot& table) { Put(catalog::Detach(table)); }

void WireReader::Make(SnapshotPtr& table) {
  table = catalog::AsSnapshot(Take<catalog::DetachedTable>());
}

void WireWriter::Put(const StorageAt& files) {
  const StorageOptions options = OptionsAt(files.storage, files.location);
  Put(files.location);
  Put(options.properties);
  Put(options.setting_prefix);
}

void WireReader::Get(StorageAt& files) {
  Get(files.location);
  files.storage = OpenStorage(context_, {Take<Properties>(), Take<std::string>()});
}

void WireWriter::Put(const std::shared_ptr<Storage>& storage) {
  if (storage) throw Error(errc::kInternalError, "a task holds a storage without its location");
}

void WireReader::Damaged() { throw Error(errc::kCorruptFile, "the bytes do not fit their type"); }

}  // namespace sandur::write
