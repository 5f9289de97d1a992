#include "datafile/row_group_reader.h"

#include <arrow/api.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "core/text.h"
#include "datafile/arrow_bridge.h"
#include "datafile/leaf_conversion.h"
#include "datafile/leaf_decoder.h"
#include "datafile/shredding.h"
#include "sandur/error.h"

namespace sandur::datafile {
namespace {

using Shape = StoredField::Shape;
using DataPtr = std::shared_ptr<arrow::ArrayData>;

constexpr double kBatchRows = 16 * 1024;
// Far enough below what 32-bit offsets can address to allow for uneven rows.
constexpr double kBatchBytes = 32 << 20;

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

class RowGroupReader : public BatchReader {
 public:
  RowGroupReader(std::shared_ptr<const ParquetReader::State> state, size_t row_group,
                 const std::vector<Field>& fields, RowRange rows)
      : state_(std::move(state)),
        file_(state_->file),
        schema_(ToArrow(fields)),
        rows_left_(rows.count) {
    for (const Field& field : fields) {
      columns_.push_back(
          Plan(field, file_.Locate(file_.schema().root(), field, 0), QuoteName(field.name)));
    }
    if (rows_left_ == 0) return;
    const std::vector<PageRun> runs = PagesHolding(
        file_, row_group, std::ranges::to<std::vector>(std::views::keys(leaves_)), rows);
    prefetched_ = PrefetchPages(file_, runs);
    double bytes_per_row = 1;
    for (auto run = runs.begin(); auto& [column, leaf] : leaves_) {
      LeafDecoder::Opened opened = LeafDecoder::Open(file_, row_group, column, *run);
      leaf.decoder = std::move(opened.decoder);
      leaf.decoder->Skip(rows.first - run++->rows.first);
      bytes_per_row += opened.bytes_per_row;
    }
    bytes_per_row += fill_bytes_;
    batch_rows_ = static_cast<int64_t>(std::clamp(kBatchBytes / bytes_per_row, 1.0, kBatchRows));
  }

  Batch Next() override {
    if (rows_left_ == 0) return nullptr;
    state_->context.cancellation->Check();
    const int64_t rows = std::min(rows_left_, batch_rows_);
    arrow::ArrayDataVector arrays;
    NamingFile(file_.input()->path(), [&] {
      for (auto& [column, leaf] : leaves_) leaf.rows = leaf.decoder->Next(rows);
      arrays = AssembleAll(columns_, rows);
    });
    rows_left_ -= rows;
    return arrow::RecordBatch::Make(schema_, rows, std::move(arrays));
  }

 private:
  struct Leaf {
    std::unique_ptr<LeafDecoder> decoder;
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

  arrow::ArrayDataVector AssembleAll(const std::vector<Projection>& fields, int64_t length) const {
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
    if (field.convert) return Convert(field, *leaf.values, length);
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

  std::shared_ptr<const ParquetReader::State> state_;
  const SourceFile& file_;
  std::shared_ptr<arrow::Schema> schema_;
  std::vector<Projection> columns_;
  // By column.
  std::map<size_t, Leaf> leaves_;
  std::shared_ptr<InputFile> prefetched_;
  double fill_bytes_ = 0;
  int64_t rows_left_;
  int64_t batch_rows_ = 0;
};

}  // namespace

std::unique_ptr<BatchReader> ReadRowGroup(std::shared_ptr<const ParquetReader::State> state,
                                          size_t row_group, const std::vector<Field>& fields,
                                          RowRange rows) {
  return std::make_unique<RowGroupReader>(std::move(state), row_group, fields, rows);
}

}  // namespace sandur::datafile
