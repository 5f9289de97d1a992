#include "datafile/field_reader.h"

#include <arrow/api.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "core/text.h"
#include "datafile/arrow_bridge.h"
#include "datafile/gather.h"
#include "datafile/leaf_conversion.h"
#include "datafile/leaf_decoder.h"
#include "datafile/shredding.h"
#include "sandur/error.h"

namespace sandur::datafile {
namespace {

using Shape = StoredField::Shape;
using DataPtr = std::shared_ptr<arrow::ArrayData>;

// How to produce one field.
struct Projection {
  Type type;
  std::shared_ptr<arrow::DataType> layout;
  // Dotted, for errors.
  std::string path;
  // Null if the field reads as `fill`.
  const StoredField* stored = nullptr;
  Value fill{};
  // The leaf's own column; for a nested field, one below it, whose levels give its shape.
  std::optional<size_t> column{};
  Conversion convert{};
  std::vector<Projection> children;
  // Whether `type` holds the parts of a shredded variant, which are to be joined.
  bool joins_variant = false;
};

// Which slots of a nested field are NULL and, for an array or map, where their entries start.
struct Slots {
  arrow::TypedBufferBuilder<bool> validity;
  arrow::TypedBufferBuilder<int32_t> offsets;
  int32_t entries = 0;
};

Error Misaligned() { return {errc::kCorruptFile, "the parts of a nested column disagree"}; }

void ReadSlots(const LeafRows& leaf, const StoredField& field, Slots& slots) {
  const auto definitions = leaf.definitions;
  const auto repetitions = leaf.repetitions;
  const bool has_entries = field.shape != Shape::kStruct;
  const Levels levels = field.levels;
  if (definitions.size() >= INT32_MAX)
    throw Error(errc::kLimitExceeded, "an array has too many elements");
  const auto most = static_cast<int64_t>(definitions.size());
  Check(slots.validity.Reserve(most));
  if (has_entries) Check(slots.offsets.Reserve(most + 1));
  for (size_t i = 0; i < definitions.size(); ++i) {
    const int definition = definitions[i];
    const int repetition = repetitions.empty() ? 0 : repetitions[i];
    if (repetition <= levels.repetition && definition >= levels.slot_definition) {
      slots.validity.UnsafeAppend(definition >= levels.definition);
      if (has_entries) slots.offsets.UnsafeAppend(slots.entries);
    }
    if (repetition <= levels.repetition + 1 && definition > levels.definition) ++slots.entries;
  }
  if (has_entries) slots.offsets.UnsafeAppend(slots.entries);
}

Error Unreadable(const Projection& field, const StoredField& stored) {
  return Error(errc::kDatatypeMismatch,
               Format("column {} is stored as {}, which cannot be read as {}", field.path,
                      ToString(stored.NaturalField().type), ToString(field.type)))
      .Hint("The file does not match the table's schema. Correct the schema, or rewrite the file.");
}

class ProjectingReader : public FieldReader {
 public:
  ProjectingReader(const SourceFile& file, const Field& field)
      : file_(file),
        field_(Plan(field, file.Locate(file.schema().root(), field, 0), QuoteName(field.name))) {}

  std::vector<size_t> Leaves() const override {
    return std::ranges::to<std::vector>(std::views::keys(leaves_));
  }

  double Open(size_t row_group, std::span<const PageRun> runs) override {
    double bytes_per_row = fill_bytes_;
    for (auto run = runs.begin(); auto& [column, leaf] : leaves_) {
      LeafDecoder::Opened opened = LeafDecoder::Open(file_, row_group, column, *run);
      leaf.decoder = std::move(opened.decoder);
      leaf.next_row = run++->rows.first;
      bytes_per_row += opened.bytes_per_row;
    }
    return bytes_per_row;
  }

  ColumnRows Read(RowRange rows) override {
    for (auto& [column, leaf] : leaves_) {
      leaf.decoder->Skip(rows.first - std::exchange(leaf.next_row, rows.end()));
      leaf.rows = leaf.decoder->Next(rows.count);
    }
    if (field_.convert && field_.column) {
      const LeafRows& leaf = leaves_.at(*field_.column).rows;
      if (!leaf.indices.empty()) {
        if (!dictionary_) dictionary_ = Convert(field_, *leaf.values, leaf.values->length);
        return {dictionary_, leaf.indices, leaf.has_nulls};
      }
    }
    return {AssembleAll({&field_, 1}, rows.count)[0]};
  }

 private:
  struct Leaf {
    std::unique_ptr<LeafDecoder> decoder;
    int64_t next_row = 0;
    LeafRows rows;
  };

  // With `as_stored`, the field has exactly the stored children.
  Projection Plan(const Field& field, const StoredField* stored, std::string path,
                  bool as_stored = false) {
    Projection plan{.type = field.type, .layout = ToArrow(field.type), .path = std::move(path)};
    if (stored == nullptr) {
      plan.fill = file_.Fill(field);
      if (const auto* text = std::get_if<std::string>(&plan.fill))
        fill_bytes_ += static_cast<double>(text->size());
      return plan;
    }
    if (field.type.kind == TypeKind::kNull || stored->type.annotation == Annotation::kNull)
      return plan;
    if (stored->shape != ShapeOf(field.type)) throw Unreadable(plan, *stored);
    if (field.type.kind == TypeKind::kVariant && IsShredded(*stored)) {
      plan = Plan({.type = PartsType(*stored)}, stored, plan.path, /*as_stored=*/true);
      plan.joins_variant = true;
      return plan;
    }
    plan.stored = stored;
    if (stored->shape == Shape::kLeaf) {
      plan.convert = FindConversion(stored->type, field.type);
      if (!plan.convert) throw Unreadable(plan, *stored);
    } else if (field.type.kind == TypeKind::kVariant) {
      PlanVariant(plan);
    } else {
      for (size_t i = 0; i < field.type.children.size(); ++i) {
        const Field& child = field.type.children[i];
        const StoredField* found =
            as_stored ? &stored->children[i] : file_.Locate(*stored, child, i);
        plan.children.push_back(
            Plan(child, found, plan.path + "." + QuoteName(child.name), as_stored));
      }
    }
    const auto read = std::ranges::find_if(
        plan.children, [](const Projection& child) { return child.column.has_value(); });
    plan.column = read == plan.children.end() ? stored->column : read->column;
    if (plan.column) leaves_.try_emplace(*plan.column);
    return plan;
  }

  void PlanVariant(Projection& plan) {
    for (const char* name : {"metadata", "value"}) {
      const StoredField* part = plan.stored->FindByName(name);
      if (part == nullptr) throw Unreadable(plan, *plan.stored);
      plan.children.push_back(
          Plan({.name = name, .type = Type::Of(TypeKind::kBinary)}, part, plan.path));
    }
  }

  arrow::ArrayDataVector AssembleAll(std::span<const Projection> fields, int64_t length) const {
    arrow::ArrayDataVector arrays;
    arrays.reserve(fields.size());
    for (const Projection& field : fields) {
      const DataPtr data = Assemble(field, length);
      arrays.push_back(field.joins_variant ? Unshred(data, field.type) : data);
    }
    return arrays;
  }

  DataPtr Assemble(const Projection& field, int64_t length) const {
    if (!field.column) return Repeat(field.fill, field.type, length)->data();
    const LeafRows& leaf = leaves_.at(*field.column).rows;
    if (field.convert) {
      const DataPtr values =
          leaf.indices.empty() ? leaf.values : Gather(leaf.values, leaf.indices, leaf.has_nulls);
      return Convert(field, *values, length);
    }
    const StoredField& stored = *field.stored;
    if (stored.shape == Shape::kStruct &&
        stored.levels.definition == stored.levels.slot_definition) {
      return arrow::ArrayData::Make(field.layout, length, {nullptr},
                                    AssembleAll(field.children, length), 0);
    }

    Slots slots;
    ReadSlots(leaf, stored, slots);
    if (slots.validity.length() != length) throw Misaligned();
    const int64_t nulls = slots.validity.false_count();
    const auto validity = nulls > 0 ? Unwrap(slots.validity.Finish()) : nullptr;
    if (stored.shape == Shape::kStruct) {
      return arrow::ArrayData::Make(field.layout, length, {validity},
                                    AssembleAll(field.children, length), nulls);
    }
    auto children = AssembleAll(field.children, slots.entries);
    if (stored.shape == Shape::kMap) {
      if (children[0]->GetNullCount() > 0)
        throw Error(errc::kCorruptFile, Format("map {} has a NULL key", field.path));
      children = {arrow::ArrayData::Make(field.layout->field(0)->type(), slots.entries, {nullptr},
                                         children, 0)};
    }
    return arrow::ArrayData::Make(field.layout, length, {validity, Unwrap(slots.offsets.Finish())},
                                  children, nulls);
  }

  static DataPtr Convert(const Projection& field, const arrow::ArrayData& values, int64_t length) {
    if (values.length != length) throw Misaligned();
    try {
      return field.convert(values);
    } catch (const Error& error) {
      throw Error(error.code(),
                  Format("{} (column {}, {})", error.message(), field.path, ToString(field.type)))
          .Hint(error.hint());
    }
  }

  const SourceFile& file_;
  // By column. Plan adds to both of these.
  std::map<size_t, Leaf> leaves_;
  double fill_bytes_ = 0;
  Projection field_;
  // Of a top-level leaf, converted.
  DataPtr dictionary_;
};

}  // namespace

std::unique_ptr<FieldReader> FieldReader::Make(const SourceFile& file, const Field& field) {
  return std::make_unique<ProjectingReader>(file, field);
}

}  // namespace sandur::datafile
