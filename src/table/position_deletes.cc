#include "table/position_deletes.h"

#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/record_batch.h>

#include "datafile/arrow_bridge.h"
#include "datafile/parquet_writer.h"

namespace sandur {

const std::vector<Field>& PositionDeleteFields() {
  static const std::vector<Field> kFields = {
      {.name = "file_path",
       .type = Type::Of(TypeKind::kString),
       .nullable = false,
       .id = 2147483546},
      {.name = "pos", .type = Type::Of(TypeKind::kLong), .nullable = false, .id = 2147483545}};
  return kFields;
}

WrittenFile WritePositionDeletes(const Context& context, std::string location,
                                 const ParquetOptions& options, const std::string& data_file,
                                 const Positions& positions) {
  constexpr int64_t kBatchRows = 8192;
  const std::vector<Field>& fields = PositionDeleteFields();
  datafile::ParquetWriter writer(context, std::move(location),
                                 {fields, {.write_ids = FileConventions::WriteIds::kAll}, options});
  for (auto next = positions.begin(); next != positions.end();) {
    std::vector<uint64_t> batch;
    for (; next != positions.end() && std::ssize(batch) < kBatchRows; ++next)
      batch.push_back(*next);
    const int64_t count = std::ssize(batch);
    writer.Write(arrow::RecordBatch::Make(
        ToArrow(fields), count,
        {Repeat(data_file, fields[0].type, count),
         std::make_shared<arrow::Int64Array>(count, arrow::Buffer::FromVector(std::move(batch)))}));
  }
  return writer.Finish();
}

}  // namespace sandur
