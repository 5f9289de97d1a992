#include "write/merge_source.h"

#include <arrow/buffer.h>
#include <arrow/io/file.h>
#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "core/text.h"
#include "datafile/arrow_bridge.h"
#include "query/engine.h"
#include "table/function_scan.h"
#include "write/batches.h"

namespace sandur::write {
namespace {

constexpr int64_t kMemoryShare = 8;
// More distinct keys than this are summarised as a range.
constexpr size_t kMostListedKeys = 512;

// Batches in a file without a name, which therefore cannot outlive the process.
class SpillFile {
 public:
  SpillFile() {
    std::string path = query::TemporaryFolder() + "/sandur-XXXXXX";
    const int descriptor = mkostemp(path.data(), O_CLOEXEC);
    if (descriptor < 0) {
      throw Error(errc::kIoError,
                  Format("cannot make a temporary file in {}: {}", query::TemporaryFolder(),
                         std::generic_category().message(errno)))
          .Hint("Set TMPDIR to a folder with room, or raise sandur.memory.");
    }
    unlink(path.c_str());
    output_ = Unwrap(arrow::io::FileOutputStream::Open(descriptor));
    input_ = Unwrap(arrow::io::ReadableFile::Open(dup(descriptor)));
  }

  struct Extent {
    int64_t offset = 0;
    int64_t length = 0;
  };

  Extent Append(const arrow::RecordBatch& batch) {
    const auto bytes = AsBytes(batch);
    Check(output_->Write(bytes));
    return {std::exchange(size_, size_ + bytes->size()), bytes->size()};
  }

  Batch Read(Extent extent, const std::vector<Field>& fields) const {
    return FromBytes(Unwrap(input_->ReadAt(extent.offset, extent.length)), fields);
  }

 private:
  std::shared_ptr<arrow::io::FileOutputStream> output_;
  std::shared_ptr<arrow::io::ReadableFile> input_;
  int64_t size_ = 0;
};

class SpooledRows final : public RowSource, public std::enable_shared_from_this<SpooledRows> {
 public:
  SpooledRows(const Context& context, std::vector<Field> fields, BatchReader& rows)
      : schema_(Schema::Numbered(std::move(fields))) {
    int64_t room = context.settings->memory_bytes() / kMemoryShare;
    while (Batch batch = rows.Next()) {
      row_count_ += batch->num_rows();
      room -= arrow::util::TotalBufferSize(*batch);
      if (room >= 0) {
        held_.push_back(std::move(batch));
        continue;
      }
      if (!file_) file_ = std::make_unique<SpillFile>();
      spilled_.push_back(file_->Append(*batch));
    }
  }

  const Schema& schema() const override { return schema_; }

  ScanPtr Plan(const ScanRequest& request) const override {
    const std::vector<int> columns(request.columns.begin(), request.columns.end());
    return ScanOf(
        held_.size() + spilled_.size(), row_count_,
        [rows = shared_from_this(), columns](size_t split) {
          return ReaderOf([batch = Unwrap(rows->At(split)->SelectColumns(columns))] mutable {
            return std::exchange(batch, nullptr);
          });
        });
  }

 private:
  Batch At(size_t index) const {
    if (index < held_.size()) return held_[index];
    return file_->Read(spilled_[index - held_.size()], schema_.fields);
  }

  Schema schema_;
  int64_t row_count_ = 0;
  std::vector<Batch> held_;
  std::unique_ptr<SpillFile> file_;
  std::vector<SpillFile::Extent> spilled_;
};

void Add(analyzer::KeyValues& keys, Value value) {
  std::vector<Value>& values = keys.values;
  if (IsNull(value)) {
    keys.has_null = true;
    return;
  }
  const auto place = std::ranges::lower_bound(
      values, value, [](const Value& a, const Value& b) { return Compare(a, b) < 0; });
  if (keys.is_range) {
    if (place == values.begin()) {
      values.front() = std::move(value);
    } else if (place == values.end()) {
      values.back() = std::move(value);
    }
  } else if (place == values.end() || Compare(*place, value) != 0) {
    values.insert(place, std::move(value));
    keys.is_range = values.size() > kMostListedKeys;
    if (keys.is_range) values.erase(values.begin() + 1, values.end() - 1);
  }
}

}  // namespace

RowSourcePtr Spool(const Context& context, std::vector<Field> fields, BatchReader& rows) {
  return std::make_shared<SpooledRows>(context, std::move(fields), rows);
}

std::vector<analyzer::KeyValues> SummariseKeys(size_t column_count, BatchReader& rows) {
  std::vector<analyzer::KeyValues> keys(column_count);
  while (const Batch batch = rows.Next()) {
    for (int column = 0; column < batch->num_columns(); ++column) {
      const std::shared_ptr<arrow::Array> values = batch->column(column);
      for (int64_t row = 0; row < batch->num_rows(); ++row)
        Add(keys[column], ValueAt(*values, row));
    }
  }
  return keys;
}

}  // namespace sandur::write
