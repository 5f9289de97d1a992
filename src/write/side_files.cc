#include "write/side_files.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "core/text.h"
#include "datafile/arrow_bridge.h"

namespace sandur::write {
namespace {

constexpr const char* kChangeType = "_change_type";

}  // namespace

SharedWriter::SharedWriter(const WriteContext& write, RowWriter::Kind kind,
                           const std::vector<Field>& extra_fields)
    : writer_(write, kind, extra_fields) {}

void SharedWriter::Write(const Batch& rows) {
  const std::scoped_lock lock(mutex_);
  writer_.Write(rows);
  row_count_ += rows->num_rows();
}

std::vector<DataFile> SharedWriter::Finish() {
  std::vector<DataFile> files = writer_.Finish();
  int64_t written = 0;
  for (const DataFile& file : files) written += file.row_count.value_or(0);
  if (written != row_count_)
    throw Error(errc::kInternalError, Format("{} rows were written of {}", written, row_count_));
  return files;
}

ChangeRecorder::ChangeRecorder(const WriteContext& write)
    : writer_(write, RowWriter::Kind::kChanges,
              {{.name = kChangeType, .type = Type::Of(TypeKind::kString)}}) {}

void ChangeRecorder::Record(const Batch& rows, const std::string& change_type) {
  const auto types = Repeat(change_type, Type::Of(TypeKind::kString), rows->num_rows());
  writer_.Write(Unwrap(rows->AddColumn(rows->num_columns(), kChangeType, types)));
}

}  // namespace sandur::write
