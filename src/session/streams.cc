#include "session/streams.h"

#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>

#include <algorithm>

#include "core/text.h"
#include "datafile/arrow_bridge.h"
#include "session/result_state.h"
#include "sql/parser.h"
#include "table/function_scan.h"

namespace sandur {
namespace {

// Arrow has no CHAR or VARCHAR, so a field that holds one also carries its type as SQL.
constexpr const char* kSqlTypeKey = "sandur.type";

std::shared_ptr<arrow::Field> Described(const Field& field) {
  arrow::FieldVector children(field.type.children.size());
  std::ranges::transform(field.type.children, children.begin(), Described);
  std::shared_ptr<arrow::DataType> type = ToArrow(field.type);
  if (field.type.kind == TypeKind::kStruct) type = arrow::struct_(children);
  if (field.type.kind == TypeKind::kArray) type = arrow::list(children[0]);
  if (field.type.kind == TypeKind::kMap)
    type = std::make_shared<arrow::MapType>(children[0], children[1]);

  const auto metadata = std::make_shared<arrow::KeyValueMetadata>();
  for (const auto& [key, value] : field.metadata) metadata->Append(key, value);
  if (field.comment) metadata->Append("comment", *field.comment);
  if (field.type.declared != Declared::kNone) metadata->Append(kSqlTypeKey, ToSql(field.type));
  return arrow::field(field.name, type, field.nullable, metadata);
}

void RestoreDeclaredType(Field& field) {
  const auto entry = field.metadata.extract(kSqlTypeKey);
  if (!entry) return;
  const Type declared = sql::ParseType(entry.mapped());
  if (declared.kind == TypeKind::kString && field.type.kind == TypeKind::kString)
    field.type = declared;
}

class ExportedRows final : public arrow::RecordBatchReader {
 public:
  ExportedRows(std::shared_ptr<arrow::Schema> schema, std::unique_ptr<BatchReader> rows)
      : schema_(std::move(schema)), rows_(std::move(rows)) {}

  std::shared_ptr<arrow::Schema> schema() const override { return schema_; }

  arrow::Status ReadNext(Batch* batch) override {
    // A consumer that asks again after a failure must not take it for the end.
    if (!failure_.ok()) return failure_;
    try {
      *batch = rows_->Next();
    } catch (...) {
      failure_ = arrow::Status::IOError(CurrentError().what());
    }
    return failure_;
  }

 private:
  std::shared_ptr<arrow::Schema> schema_;
  std::unique_ptr<BatchReader> rows_;
  arrow::Status failure_;
};

Error BadStream(const arrow::Status& status) {
  return Error(errc::kInvalidArgument, Format("the Arrow stream failed: {}", status.message()))
      .Hint("Nothing was written.");
}

}  // namespace

ArrowStream ExportRows(const std::vector<Field>& fields, std::unique_ptr<BatchReader> rows,
                       bool describe) {
  arrow::FieldVector described(fields.size());
  std::ranges::transform(fields, described.begin(), Described);
  ArrowStream stream;
  Check(arrow::ExportRecordBatchReader(
      std::make_shared<ExportedRows>(describe ? arrow::schema(described) : ToArrow(fields),
                                     std::move(rows)),
      stream.get()));
  return stream;
}

RowSourcePtr ImportRows(ArrowStream stream) {
  auto imported = arrow::ImportRecordBatchReader(stream.get());
  if (!imported.ok()) throw BadStream(imported.status());
  const std::shared_ptr<arrow::RecordBatchReader> reader = std::move(imported).ValueUnsafe();
  std::vector<Field> fields = FromArrow(*reader->schema());
  EditFields(fields, RestoreDeclaredType);
  return StreamSource(fields, ReaderOf([reader, fields, schema = ToArrow(fields)]() -> Batch {
                        Batch batch;
                        arrow::Status status = reader->ReadNext(&batch);
                        // Bad offsets or invalid UTF-8 would otherwise end up in the table.
                        if (status.ok() && batch) status = batch->ValidateFull();
                        if (!status.ok()) throw BadStream(status);
                        if (!batch) return nullptr;
                        arrow::ArrayVector columns = batch->columns();
                        for (size_t i = 0; i < columns.size(); ++i)
                          columns[i] = Conform(columns[i], fields[i].type);
                        return arrow::RecordBatch::Make(schema, batch->num_rows(),
                                                        std::move(columns));
                      }));
}

}  // namespace sandur
