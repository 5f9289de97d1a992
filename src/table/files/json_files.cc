#include <arrow/api.h>

#include <algorithm>

#include "core/text.h"
#include "datafile/arrow_bridge.h"
#include "table/files/file_set.h"
#include "table/files/json_records.h"
#include "table/files/text_values.h"
#include "table/files/type_guess.h"

namespace sandur::files {
namespace {

using Kind = JsonValue::Kind;

constexpr size_t kMaxDetectedFields = 10'000;

// What the values at one place in the records have in common. Where kinds differ it is text.
class Shape {
 public:
  void Add(const JsonValue& value, const std::string& path, size_t& field_count) {
    if (value.kind == Kind::kNull) return;
    kind_ = kind_ == Kind::kNull || kind_ == value.kind ? value.kind : Kind::kString;
    if (kind_ == Kind::kNumber) number_.Add(value.text);
    if (kind_ != Kind::kArray && kind_ != Kind::kObject) return;
    for (const JsonValue& child : value.children) {
      std::unique_ptr<Shape>& shape = children_[child.key];
      if (!shape && ++field_count > kMaxDetectedFields) {
        throw Malformed(path, value.line, Format("more than {} different keys", kMaxDetectedFields))
            .Hint("Declare the columns, with a MAP where the keys are data.");
      }
      if (!shape) shape = std::make_unique<Shape>();
      shape->Add(child, path, field_count);
    }
  }

  // Sorted by name, as in Spark.
  std::vector<Field> Fields() const {
    std::vector<Field> fields;
    fields.reserve(children_.size());
    for (const auto& [name, shape] : children_)
      fields.push_back({.name = name, .type = shape->ToType()});
    return fields;
  }

  // The keys as columns with the types of `known`. Structs in those gain the keys that they lack.
  std::vector<Field> FieldsLike(const std::vector<Field>& known) const {
    std::vector<Field> fields;
    for (const auto& [key, shape] : children_) {
      const Field field = ColumnFor(known, key);
      const size_t index = IndexOfName(fields, field.name).value_or(fields.size());
      if (index == fields.size()) fields.push_back(field);
      shape->Extend(fields[index].type);
    }
    return fields;
  }

 private:
  void Extend(Type& type) const {
    for (const auto& [key, shape] : children_) {
      if (type.kind == TypeKind::kStruct && kind_ == Kind::kObject) {
        const size_t index = FindColumn(type.children, key).value_or(type.children.size());
        if (index == type.children.size()) type.children.push_back(ColumnFor({}, key));
        shape->Extend(type.children[index].type);
      } else if (type.IsNested()) {
        shape->Extend(type.children.back().type);
      }
    }
  }

  Type ToType() const {
    Type text = Type::Of(TypeKind::kString);
    switch (kind_) {
      case Kind::kBoolean:
        return Type::Of(TypeKind::kBoolean);
      case Kind::kNumber:
        return number_.Result().IsIntegral() ? Type::Of(TypeKind::kLong) : number_.Result();
      case Kind::kArray:
        return Type::Array(children_.empty() ? text : children_.begin()->second->ToType());
      case Kind::kObject:
        return children_.empty() ? text : Type::Struct(Fields());
      default:
        return text;
    }
  }

  Kind kind_ = Kind::kNull;
  TypeGuess number_;
  std::map<std::string, std::unique_ptr<Shape>> children_;
};

// A null pointer is NULL.
using JsonColumn = std::vector<const JsonValue*>;

const JsonValue* OrNull(const JsonValue& value) {
  return value.kind == Kind::kNull ? nullptr : &value;
}

class JsonReader final : public BatchReader {
 public:
  JsonReader(const Context& context, const std::string& path, const Properties& options,
             std::vector<Field> fields, const OnBadValue& on_bad_value)
      : records_(context, path, options),
        on_bad_value_(on_bad_value),
        fields_(std::move(fields)),
        values_(options, context.settings->time_zone()) {}

  Batch Next() override {
    std::vector<JsonValue> rows;
    for (size_t bytes = 0; rows.size() < kTextBatchRows && bytes < kTextBatchBytes;
         bytes += records_.bytes()) {
      std::optional<JsonValue> row = records_.Next();
      if (!row) break;
      rows.push_back(std::move(*row));
    }
    if (rows.empty()) return nullptr;
    try {
      return BatchOf(rows);
    } catch (const Error&) {
      if (!on_bad_value_) throw;
    }
    for (size_t row = 0; row < rows.size(); ++row) ClearBadMembers(rows[row], row);
    return BatchOf(rows);
  }

 private:
  Batch BatchOf(const std::vector<JsonValue>& rows) const {
    JsonColumn objects(rows.size());
    std::ranges::transform(rows, objects.begin(), OrNull);
    return arrow::RecordBatch::Make(ToArrow(fields_), std::ssize(rows), Members(objects, fields_));
  }

  Error Mismatch(const JsonValue& value, const Field& field) const {
    return Malformed(records_.path(), value.line,
                     Format("{} is not a valid {} for {}", Excerpt(value.ToJson()),
                            ToString(field.type), QuoteName(field.name)))
        .Hint(value.kind == Kind::kString
                  ? TextValues::Cure(value.text, field.type)
                  : "Read it as STRING, which takes any value, and convert it in SQL.");
  }

  void ClearBadMembers(JsonValue& object, size_t row) const {
    for (JsonValue& member : object.children) {
      const std::optional<size_t> index = FindColumn(fields_, member.key);
      if (!index) continue;
      try {
        Build({OrNull(member)}, fields_[*index]);
      } catch (const Error& error) {
        on_bad_value_(fields_[*index].name, row, error);
        member.kind = Kind::kNull;
      }
    }
  }

  arrow::ArrayVector Members(const JsonColumn& objects, const std::vector<Field>& fields) const {
    std::vector<JsonColumn> columns(fields.size(), JsonColumn(objects.size()));
    std::unordered_map<std::string_view, std::optional<size_t>> indexes;
    for (size_t row = 0; row < objects.size(); ++row) {
      if (objects[row] == nullptr) continue;
      for (const JsonValue& member : objects[row]->children) {
        const auto [entry, is_new] = indexes.try_emplace(member.key);
        std::optional<size_t>& index = entry->second;
        if (is_new) index = FindColumn(fields, member.key);
        if (!index || std::exchange(columns[*index][row], OrNull(member)) == nullptr) continue;
        throw Malformed(records_.path(), member.line,
                        Format("{} and another key mean the same column", Excerpt(member.key)));
      }
    }
    arrow::ArrayVector arrays;
    for (size_t i = 0; i < fields.size(); ++i) arrays.push_back(Build(columns[i], fields[i]));
    return arrays;
  }

  std::shared_ptr<arrow::Array> Build(const JsonColumn& column, const Field& field) const {
    if (!field.type.IsNested()) {
      std::vector<Value> values;
      values.reserve(column.size());
      for (const JsonValue* value : column)
        values.push_back(value != nullptr ? Convert(*value, field) : Value());
      return ArrayOf(values, field.type);
    }
    const Kind expected = field.type.kind == TypeKind::kArray ? Kind::kArray : Kind::kObject;
    arrow::TypedBufferBuilder<bool> valid;
    for (const JsonValue* value : column) {
      if (value != nullptr && value->kind != expected) throw Mismatch(*value, field);
      Check(valid.Append(value != nullptr));
    }
    auto data =
        arrow::ArrayData::Make(ToArrow(field.type), std::ssize(column), {Unwrap(valid.Finish())});
    if (field.type.kind == TypeKind::kStruct) {
      for (const auto& child : Members(column, field.type.children))
        data->child_data.push_back(child->data());
    } else {
      AddEntries(column, field, *data);
    }
    return arrow::MakeArray(data);
  }

  // The offsets and contents of an array or map column.
  void AddEntries(const JsonColumn& column, const Field& field, arrow::ArrayData& data) const {
    const bool is_map = field.type.kind == TypeKind::kMap;
    std::vector<int32_t> offsets = {0};
    JsonColumn items;
    std::vector<Value> keys;
    for (const JsonValue* value : column) {
      for (size_t i = 0; value != nullptr && i < value->children.size(); ++i) {
        items.push_back(OrNull(value->children[i]));
        if (is_map) keys.emplace_back(value->children[i].key);
      }
      offsets.push_back(static_cast<int32_t>(items.size()));
    }
    data.buffers.push_back(arrow::Buffer::FromVector(std::move(offsets)));
    auto entries =
        Build(items, {.name = field.name, .type = field.type.children.back().type})->data();
    if (is_map) {
      entries =
          arrow::ArrayData::Make(data.type->field(0)->type(), std::ssize(items), {nullptr},
                                 {ArrayOf(keys, Type::Of(TypeKind::kString))->data(), entries}, 0);
    }
    data.child_data.push_back(std::move(entries));
  }

  Value Convert(const JsonValue& value, const Field& field) const {
    const Type& type = field.type;
    if (type.kind == TypeKind::kString)
      return value.kind == Kind::kString ? value.text : value.ToJson();
    const bool is_literal = (value.kind == Kind::kNumber && type.IsNumeric()) ||
                            (value.kind == Kind::kBoolean && type.kind == TypeKind::kBoolean);
    std::optional<Value> parsed;
    if (is_literal) parsed = literals_.Parse(value.text, type);
    if (value.kind == Kind::kString) parsed = values_.Parse(value.text, type);
    if (!parsed) throw Mismatch(value, field);
    return std::move(*parsed);
  }

  JsonRecords records_;
  const OnBadValue& on_bad_value_;
  std::vector<Field> fields_;
  TextValues values_;
  TextValues literals_{{}, {}};
};

void CheckDeclaredTypes(const std::vector<Field>& fields) {
  WalkFields(fields, [](const FieldChain& chain) {
    const Type& type = chain.back()->type;
    const bool bad_key =
        type.kind == TypeKind::kMap && type.children[0].type.kind != TypeKind::kString;
    if (!bad_key && type.kind != TypeKind::kBinary) return;
    throw Error(errc::kUnsupportedDatatype,
                Format("cannot read {} from JSON as {}", QuotePath(PathOf(chain)), ToString(type)))
        .Hint("Declare binary values and map keys as STRING, and convert them in SQL.");
  });
}

class JsonFiles final : public FileSet {
 public:
  JsonFiles(Context context, FileSetSpec spec)
      : context_(std::move(context)),
        paths_(std::move(spec.paths)),
        options_(std::move(spec.options)),
        on_bad_value_(std::move(spec.on_bad_value)) {
    if (spec.match_by_name) {
      fields_ = Survey().FieldsLike(*spec.fields);
    } else {
      fields_ = spec.fields ? std::move(*spec.fields) : Survey().Fields();
    }
    CheckDeclaredTypes(fields_);
  }

  const std::vector<Field>& fields() const override { return fields_; }

  std::unique_ptr<BatchReader> Read(const Piece& piece,
                                    const std::vector<Field>& fields) const override {
    return std::make_unique<JsonReader>(context_, paths_[piece.file], options_, fields,
                                        on_bad_value_);
  }

 private:
  Shape Survey() const {
    Shape shape;
    size_t field_count = 0;
    for (const std::string& path : paths_) {
      JsonRecords records(context_, path, options_);
      while (const std::optional<JsonValue> record = records.Next())
        shape.Add(*record, path, field_count);
    }
    return shape;
  }

  Context context_;
  std::vector<std::string> paths_;
  Properties options_;
  OnBadValue on_bad_value_;
  std::vector<Field> fields_;
};

}  // namespace

std::unique_ptr<FileSet> OpenJsonFiles(const Context& context, FileSetSpec spec) {
  return std::make_unique<JsonFiles>(context, std::move(spec));
}

}  // namespace sandur::files
