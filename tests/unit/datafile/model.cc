#include "model.h"

#include <arrow/api.h>
#include <arrow/io/api.h>
#include <arrow/json/from_string.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/writer.h>
#include <parquet/page_index.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "core/text.h"
#include "core/uuid.h"
#include "datafile/thrift.h"

namespace sandur::datafile::test {
namespace {

using enum TypeKind;

Cell Filled(Value value) { return {.null = IsNull(value), .value = std::move(value)}; }

Type Widened(const Type& type, bool other_way) {
  switch (type.kind) {
    case kByte:
      return Type::Of(kShort);
    case kShort:
      return other_way ? Type::Decimal(12, 2) : Type::Of(kInt);
    case kInt:
      return Type::Of(other_way ? kDouble : kLong);
    case kLong:
      return Type::Decimal(22, 1);
    case kFloat:
      return Type::Of(kDouble);
    case kDate:
      return Type::Of(kTimestampNtz);
    case kDecimal:
      return type.precision > 33
                 ? type
                 : Type::Decimal(type.precision + 5, type.scale + (other_way ? 2 : 0));
    default:
      return type;
  }
}

Value Widened(const Value& value, const Type& from, const Type& to) {
  if (from.kind == kDecimal) return std::get<Int128>(value) * PowerOfTen(to.scale - from.scale);
  if (from.kind == kDate && to.kind != kDate) return std::get<int64_t>(value) * 86'400'000'000;
  if (from.IsIntegral() && to.kind == kDouble) return static_cast<double>(std::get<int64_t>(value));
  if (to.kind == kDecimal) return std::get<int64_t>(value) * PowerOfTen(to.scale);
  return value;
}

void MigrateStruct(Cell& cell, const std::vector<Field>& from, const std::vector<Field>& to) {
  for (const Field& field : to) {
    const auto old = std::ranges::find(from, field.id, &Field::id);
    Cell& child = cell.fields[field.id];
    if (old == from.end()) {
      child = Filled(field.initial_default);
    } else if (!child.null && field.type.kind == kStruct) {
      MigrateStruct(child, old->type.children, field.type.children);
    } else if (!child.null && field.type.IsNested()) {
      Migrate(child.entries, old->type.children, field.type.children);
    } else if (!child.null) {
      child.value = Widened(child.value, old->type, field.type);
    }
  }
}

using Cells = std::vector<const Cell*>;

Cells ChildrenOf(const Cells& parents, FieldId id) {
  Cells children;
  for (const Cell* parent : parents)
    children.push_back(parent->null ? parent : &parent->fields.at(id));
  return children;
}

Cells PointersTo(const std::vector<Cell>& cells) {
  Cells pointers;
  for (const Cell& cell : cells) pointers.push_back(&cell);
  return pointers;
}

std::shared_ptr<arrow::ArrayData> ToData(const Cells& cells, const Type& type) {
  std::vector<Value> values;
  arrow::TypedBufferBuilder<bool> validity;
  std::vector<int32_t> offsets = {0};
  Cells entries;
  for (const Cell* cell : cells) {
    values.push_back(cell->value);
    Check(validity.Append(!cell->null));
    for (const Cell& entry : cell->entries) entries.push_back(&entry);
    offsets.push_back(static_cast<int32_t>(entries.size()));
  }
  if (!type.IsNested()) return ArrayOf(values, type)->data();
  const auto layout = ToArrow(type);
  arrow::ArrayDataVector children;
  for (const Field& child : type.children)
    children.push_back(
        ToData(ChildrenOf(type.kind == kStruct ? cells : entries, child.id), child.type));
  if (type.kind == kMap)
    children = {arrow::ArrayData::Make(layout->field(0)->type(), std::ssize(entries), {nullptr},
                                       children, 0)};
  const int64_t nulls = validity.false_count();
  arrow::BufferVector buffers = {Unwrap(validity.Finish())};
  if (type.kind != kStruct) buffers.push_back(arrow::Buffer::FromVector(offsets));
  return arrow::ArrayData::Make(layout, std::ssize(cells), buffers, children, nulls);
}

void Count(const Cell& cell, const Field& field, StatsByField& all) {
  if (field.type.IsNested()) {
    const bool is_struct = field.type.kind == kStruct;
    for (const Field& child : field.type.children) {
      if (cell.null || (!is_struct && cell.entries.empty())) Count({}, child, all);
      if (!cell.null && is_struct) Count(cell.fields.at(child.id), child, all);
      for (const Cell& entry : cell.entries) Count(entry.fields.at(child.id), child, all);
    }
    return;
  }
  ColumnStats& stats = all[field.id];
  stats.value_count = stats.value_count.value_or(0) + 1;
  stats.null_count = stats.null_count.value_or(0) + (cell.null ? 1 : 0);
  if (field.type.IsFloating())
    stats.nan_count = stats.nan_count.value_or(0) + (IsNaN(cell.value) ? 1 : 0);
  if (cell.null || IsNaN(cell.value)) return;
  if (!stats.lower || std::is_lt(Compare(cell.value, *stats.lower))) stats.lower = cell.value;
  if (!stats.upper || std::is_gt(Compare(cell.value, *stats.upper))) stats.upper = cell.value;
}

std::string Describe(const std::optional<Value>& bound) {
  if (!bound) return "none";
  // Adding zero makes both zeros print alike.
  if (const auto* number = std::get_if<double>(&*bound)) return Format("{}", *number + 0.0);
  return ::testing::PrintToString(*bound);
}

Batch Joined(const std::vector<Batch>& batches, const std::vector<Field>& fields) {
  return Unwrap(batches.empty() ? arrow::RecordBatch::MakeEmpty(ToArrow(fields))
                                : arrow::ConcatenateRecordBatches(batches));
}

void CheckPageIndexes(parquet::ParquetFileReader& file, const std::string& bytes) {
  for (int group = 0; group < file.metadata()->num_row_groups(); ++group) {
    const auto indexes = file.GetPageIndexReader()->RowGroup(group);
    for (int column = 0; indexes != nullptr && column < file.metadata()->num_columns(); ++column) {
      const auto chunk = file.metadata()->RowGroup(group)->ColumnChunk(column);
      const auto offsets = indexes->GetOffsetIndex(column);
      int64_t next = chunk->data_page_offset();
      for (const parquet::PageLocation& page : offsets->page_locations()) {
        ASSERT_EQ(page.offset, next);
        const auto header = thrift::Struct::Parse(std::string_view(bytes).substr(page.offset));
        EXPECT_EQ(std::ssize(header.Encode()) + header.RequiredInt(3), page.compressed_page_size);
        next += page.compressed_page_size;
      }
      const int64_t start = chunk->has_dictionary_page() ? chunk->dictionary_page_offset()
                                                         : chunk->data_page_offset();
      EXPECT_EQ(next, start + chunk->total_compressed_size());
      if (const auto bounds = indexes->GetColumnIndex(column))
        EXPECT_EQ(bounds->null_pages().size(), offsets->page_locations().size());
    }
  }
}

}  // namespace

Field Random::MakeField(int depth) {
  static const std::vector<Type> kLeaves = {
      Type::Of(kBoolean),   Type::Of(kByte),      Type::Of(kShort),
      Type::Of(kInt),       Type::Of(kLong),      Type::Of(kFloat),
      Type::Of(kDouble),    Type::Of(kString),    Type::Of(kBinary),
      Type::Of(kDate),      Type::Of(kTimestamp), Type::Of(kTimestampNtz),
      Type::Of(kTime),      Type::Of(kUuid),      Type{.kind = kFixed, .length = 3},
      Type::Decimal(7, 2),  Type::Decimal(18, 0), Type::Decimal(19, 4),
      Type::Decimal(38, 10)};
  Field field{.type = kLeaves[Below(std::ssize(kLeaves))], .nullable = !OneIn(3), .id = ++last_id_};
  field.name = Format("f{}", field.id);
  const int64_t shape = depth > 0 ? Below(6) : -1;
  if (shape == 0) field.type = Type::Struct(MakeFields(1 + Below(3), depth - 1));
  if (shape == 1) {
    field.type = {.kind = kArray, .children = MakeFields(1, depth - 1)};
    field.type.children[0].name = "element";
  }
  if (shape == 2) {
    field.type = {.kind = kMap, .children = MakeFields(2, depth - 1)};
    field.type.children[0].name = "key";
    field.type.children[0].nullable = false;
    field.type.children[1].name = "value";
  }
  return field;
}

std::vector<Field> Random::MakeFields(int64_t count, int depth) {
  std::vector<Field> fields(count);
  for (Field& field : fields) field = MakeField(depth);
  return fields;
}

void Random::Evolve(std::vector<Field>& fields) {
  std::erase_if(fields, [this](const Field&) { return OneIn(5); });
  for (Field& field : fields) {
    if (OneIn(3)) field.name += "_renamed";
    EvolveField(field);
  }
  while (fields.empty() || OneIn(3)) {
    Field& added = fields.emplace_back(MakeField(1));
    added.nullable = true;
    if (!added.type.IsNested() && OneIn(2)) added.initial_default = MakeValue(added);
  }
  std::swap(fields.front(), fields[Below(std::ssize(fields))]);
}

void Random::EvolveField(Field& field) {
  if (OneIn(6)) field.nullable = true;
  if (OneIn(3)) field.type = Widened(field.type, OneIn(2));
  if (field.type.kind == kStruct) {
    Evolve(field.type.children);
  } else if (field.type.IsNested()) {
    EvolveField(field.type.children.back());
  }
}

Value Random::MakeValue(const Field& field) {
  // Columns with few values get dictionaries and runs.
  const std::array<int64_t, 3> varieties = {1, 9, 60'001};
  const int64_t variety = varieties[field.id % 3];
  const int64_t number = Below(variety) - variety / 2;
  switch (field.type.kind) {
    case kBoolean:
      return number % 2 == 0;
    case kByte:
      return number % 128;
    case kLong:
      return number * 1'000'000'007;
    case kFloat:
    case kDouble:
      if (OneIn(150)) return std::numeric_limits<double>::quiet_NaN();
      return OneIn(150) ? -std::numeric_limits<double>::infinity()
                        : static_cast<double>(number) / 8;
    case kDecimal:
      return number * PowerOfTen(field.type.precision - 5);
    case kString:
      return OneIn(20) ? "" : Format("{}é{}", std::string(std::abs(number) % 21, 'x'), number);
    case kBinary:
      return std::string(std::abs(number) % 11, static_cast<char>(number));
    case kUuid:
      return UuidFromBytes(std::string(16, static_cast<char>(number)));
    case kFixed:
      return std::string(field.type.length, static_cast<char>(number));
    case kTime:
      return std::abs(number);
    default:
      return number;
  }
}

Cell Random::MakeCell(const Field& field) {
  if (field.nullable && OneIn(field.id % 11 == 0 ? 1 : 2 + field.id % 7)) return {};
  if (!field.type.IsNested()) return Filled(MakeValue(field));
  if (field.type.kind == kStruct) return MakeRows(field.type.children, 1)[0];
  return {.null = false, .entries = MakeRows(field.type.children, Below(4))};
}

std::vector<Cell> Random::MakeRows(const std::vector<Field>& fields, int64_t count) {
  std::vector<Cell> rows(count, {.null = false});
  for (Cell& row : rows) {
    for (const Field& field : fields) row.fields[field.id] = MakeCell(field);
  }
  return rows;
}

void Migrate(std::vector<Cell>& rows, const std::vector<Field>& from,
             const std::vector<Field>& to) {
  for (Cell& row : rows) MigrateStruct(row, from, to);
}

Batch ToBatch(const std::vector<Cell>& rows, const std::vector<Field>& fields) {
  return arrow::RecordBatch::Make(ToArrow(fields), std::ssize(rows),
                                  ToData(PointersTo(rows), Type::Struct(fields))->child_data);
}

std::string Describe(const StatsByField& stats) {
  std::string text;
  for (const auto& [id, column] : stats) {
    text += Format("{}: {} to {}, {} values, {} nulls, {} NaNs\n", id, Describe(column.lower),
                   Describe(column.upper), column.value_count.value_or(-1),
                   column.null_count.value_or(-1), column.nan_count.value_or(-1));
  }
  return text;
}

StatsByField StatsOf(const std::vector<Cell>& rows, const std::vector<Field>& fields) {
  StatsByField stats;
  const Field root{.type = Type::Struct(fields)};
  for (const Cell& row : rows) Count(row, root, stats);
  return stats;
}

Field Column(std::string name, Type type, FieldId id) {
  return {.name = std::move(name), .type = std::move(type), .id = id};
}

Field Column(std::string name, TypeKind kind, FieldId id) {
  return Column(std::move(name), Type::Of(kind), id);
}

std::shared_ptr<arrow::Array> FromJson(const std::shared_ptr<arrow::DataType>& type,
                                       const std::string& values) {
  return Unwrap(arrow::json::ArrayFromJSONString(type, values));
}

Batch FromJson(const std::vector<Field>& fields, const std::string& rows) {
  return Unwrap(arrow::RecordBatch::FromStructArray(FromJson(ToArrow(Type::Struct(fields)), rows)));
}

::testing::AssertionResult SameRows(const Batch& actual, const Batch& expected) {
  if (actual->schema()->Equals(*expected->schema()) &&
      actual->Equals(*expected, arrow::EqualOptions().nans_equal(true))) {
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure() << "got\n"
                                       << actual->ToString() << "instead of\n"
                                       << expected->ToString();
}

WrittenFile FileTest::Write(const FileLayout& layout, const Batch& rows) {
  ParquetWriter writer(context_, NewPath(), layout);
  writer.Write(rows);
  return writer.Finish();
}

std::string FileTest::WriteForeign(const Batch& rows,
                                   parquet::WriterProperties::Builder* properties,
                                   parquet::ArrowWriterProperties::Builder* arrow_properties) {
  const std::string path = NewPath();
  const auto writer = Unwrap(parquet::arrow::FileWriter::Open(
      *rows->schema(), arrow::default_memory_pool(),
      Unwrap(arrow::io::FileOutputStream::Open(path)),
      properties ? properties->build() : parquet::default_writer_properties(),
      arrow_properties ? arrow_properties->build() : parquet::default_arrow_writer_properties()));
  Check(writer->WriteRecordBatch(*rows));
  if (rows->schema()->HasMetadata()) Check(writer->AddKeyValueMetadata(rows->schema()->metadata()));
  Check(writer->Close());
  return path;
}

Batch FileTest::Read(const std::string& path, const std::vector<Field>& fields,
                     const FileConventions& conventions, FileConstants constants) const {
  const ParquetReader reader(context_, path, conventions, std::move(constants));
  std::vector<Batch> batches;
  for (size_t group = 0; group < reader.row_groups().size(); ++group) {
    const auto rows = reader.Read(group, fields);
    while (const Batch batch = rows->Next()) {
      EXPECT_EQ(batch->Validate(), arrow::Status::OK());
      batches.push_back(batch);
    }
  }
  return Joined(batches, fields);
}

Batch FileTest::ReadForeign(const std::string& path, const std::vector<Field>& fields) {
  const std::string bytes = LocalStorage()->ReadAll(path);
  parquet::ReaderProperties properties;
  properties.set_page_checksum_verification(true);
  parquet::arrow::FileReaderBuilder builder;
  Check(builder.OpenFile(path, false, properties));
  const auto reader = Unwrap(builder.Build());
  CheckPageIndexes(*reader->parquet_reader(), bytes);
  const auto table = Unwrap(Unwrap(reader->ReadTable())->CombineChunksToBatch());
  arrow::ArrayVector columns;
  for (size_t i = 0; i < fields.size(); ++i)
    columns.push_back(Conform(table->columns()[i], fields[i].type));
  return arrow::RecordBatch::Make(ToArrow(fields), table->num_rows(), columns);
}

}  // namespace sandur::datafile::test
