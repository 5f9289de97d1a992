#include "table/listed_rows.h"

#include <arrow/array.h>
#include <arrow/buffer_builder.h>
#include <arrow/record_batch.h>

#include "core/text.h"
#include "core/value_text.h"
#include "datafile/arrow_bridge.h"

namespace sandur {
namespace {

constexpr size_t kMostDescribedColumns = 8;
constexpr size_t kMostDescribedCharacters = 40;

const Cell& NullCell() {
  static const Cell kNull;
  return kNull;
}

std::shared_ptr<arrow::Array> ColumnOf(const std::vector<const Cell*>& cells, const Type& type) {
  if (!type.IsNested()) {
    std::vector<Value> values(cells.size());
    std::ranges::transform(cells, values.begin(), &Cell::scalar);
    return ArrayOf(values, type);
  }
  const size_t width = type.children.size();
  std::vector<std::vector<const Cell*>> parts(width);
  std::vector<int32_t> offsets = {0};
  arrow::TypedBufferBuilder<bool> validity;
  for (const Cell* cell : cells) {
    Check(validity.Append(cell->parts.has_value()));
    if (cell->parts) {
      for (size_t i = 0; i < cell->parts->size(); ++i)
        parts[i % width].push_back(&(*cell->parts)[i]);
    } else if (type.kind == TypeKind::kStruct) {
      for (auto& child : parts) child.push_back(&NullCell());
    }
    offsets.push_back(width == 0 ? 0 : static_cast<int32_t>(parts[0].size()));
  }
  arrow::ArrayDataVector children;
  for (size_t i = 0; i < width; ++i)
    children.push_back(ColumnOf(parts[i], type.children[i].type)->data());

  const std::shared_ptr<arrow::DataType> layout = ToArrow(type);
  if (type.kind == TypeKind::kMap) {
    children = {
        arrow::ArrayData::Make(layout->field(0)->type(), offsets.back(), {nullptr}, children, 0)};
  }
  arrow::BufferVector buffers = {Unwrap(validity.Finish())};
  if (type.kind != TypeKind::kStruct)
    buffers.push_back(arrow::Buffer::FromVector(std::move(offsets)));
  return arrow::MakeArray(
      arrow::ArrayData::Make(layout, std::ssize(cells), std::move(buffers), std::move(children)));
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

Cell::Cell(Value value) : scalar(std::move(value)) {}

Cell::Cell(const std::vector<std::string>& strings) : parts(std::in_place) {
  for (const std::string& text : strings) parts->emplace_back(Value(text));
}

Cell::Cell(const Properties& string_map) : parts(std::in_place) {
  for (const auto& [key, value] : string_map)
    parts->insert(parts->end(), {Value(key), Value(value)});
}

Cell Cell::Nested(std::vector<Cell> parts) {
  Cell cell;
  cell.parts = std::move(parts);
  return cell;
}

Batch BatchOfRows(const std::vector<Field>& fields, const std::vector<Row>& rows) {
  arrow::ArrayVector columns;
  std::vector<const Cell*> cells(rows.size());
  for (size_t i = 0; i < fields.size(); ++i) {
    std::ranges::transform(rows, cells.begin(), [&](const Row& row) { return &row.at(i); });
    columns.push_back(ColumnOf(cells, fields[i].type));
  }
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
