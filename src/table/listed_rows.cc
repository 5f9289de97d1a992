#include "table/listed_rows.h"

#include <arrow/builder.h>
#include <arrow/record_batch.h>

#include "core/text.h"
#include "core/value_text.h"
#include "datafile/arrow_bridge.h"

namespace sandur {
namespace {

constexpr size_t kMostDescribedColumns = 8;
constexpr size_t kMostDescribedCharacters = 40;

void AppendText(arrow::ArrayBuilder* builder, const std::string& text) {
  Check(static_cast<arrow::StringBuilder*>(builder)->Append(text));
}

void AppendCollection(arrow::ArrayBuilder& builder, const Cell& cell) {
  if (const auto* items = std::get_if<std::vector<std::string>>(&cell)) {
    auto& list = static_cast<arrow::ListBuilder&>(builder);
    Check(list.Append());
    for (const std::string& item : *items) AppendText(list.value_builder(), item);
  } else if (const auto* entries = std::get_if<Properties>(&cell)) {
    auto& map = static_cast<arrow::MapBuilder&>(builder);
    Check(map.Append());
    for (const auto& [key, value] : *entries) {
      AppendText(map.key_builder(), key);
      AppendText(map.item_builder(), value);
    }
  } else {
    Check(builder.AppendNull());
  }
}

std::shared_ptr<arrow::Array> ColumnOf(const std::vector<Row>& rows, size_t column,
                                       const Type& type) {
  if (type.IsNested()) {
    const auto builder = Unwrap(arrow::MakeBuilder(ToArrow(type)));
    for (const Row& row : rows) AppendCollection(*builder, row.at(column));
    return Unwrap(builder->Finish());
  }
  std::vector<Value> values;
  values.reserve(rows.size());
  for (const Row& row : rows) values.push_back(std::get<Value>(row.at(column)));
  return ArrayOf(values, type);
}

std::string DescribeValue(const arrow::Array& array, int64_t row, const Type& type) {
  if (array.IsNull(row)) return "NULL";
  if (type.IsNested() || type.kind == TypeKind::kVariant) return "...";
  const Value value = ValueAt(array, row);
  const bool quoted = std::holds_alternative<std::string>(value);
  const std::string text = quoted ? FormatLiteral(value, type) : FormatValue(value, type);
  const std::string_view shown = FirstCodePoints(text, kMostDescribedCharacters);
  return std::string(shown) + (shown.size() < text.size() ? "..." : "");
}

}  // namespace

Batch BatchOfRows(const std::vector<Field>& fields, const std::vector<Row>& rows) {
  arrow::ArrayVector columns;
  for (size_t i = 0; i < fields.size(); ++i) columns.push_back(ColumnOf(rows, i, fields[i].type));
  return arrow::RecordBatch::Make(ToArrow(fields), std::ssize(rows), std::move(columns));
}

std::optional<Value> FirstValue(BatchReader& rows) {
  while (const Batch batch = rows.Next()) {
    if (batch->num_rows() > 0) return ValueAt(*batch->column(0), 0);
  }
  return std::nullopt;
}

std::string DescribeRow(const Batch& batch, int64_t row, const std::vector<Field>& fields) {
  std::vector<std::string> parts;
  for (size_t i = 0; i < std::min(fields.size(), kMostDescribedColumns); ++i) {
    parts.push_back(
        Format("{} = {}", fields[i].name,
               DescribeValue(*batch->column(static_cast<int>(i)), row, fields[i].type)));
  }
  if (fields.size() > kMostDescribedColumns) parts.emplace_back("...");
  return Format("({})", Join(parts, ", "));
}

}  // namespace sandur
