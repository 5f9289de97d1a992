#include "datafile/shredding.h"

#include <arrow/api.h>

#include <algorithm>
#include <unordered_map>

#include "datafile/arrow_bridge.h"
#include "datafile/variant_encoding.h"
#include "sandur/error.h"

namespace sandur::datafile {
namespace {

using ArrayPtr = std::shared_ptr<arrow::Array>;

constexpr const char* kMetadata = "metadata";
constexpr const char* kValue = "value";
constexpr const char* kTypedValue = "typed_value";

Error Invalid() { return {errc::kCorruptFile, "the parts of a shredded variant do not fit"}; }

// Null if the struct has no such child.
std::shared_ptr<arrow::BinaryArray> BytesOf(const arrow::Array& group, const char* name) {
  const ArrayPtr child = static_cast<const arrow::StructArray&>(group).GetFieldByName(name);
  if (child && child->type_id() != arrow::Type::BINARY) throw Invalid();
  return std::static_pointer_cast<arrow::BinaryArray>(child);
}

// The columns of one variant, array element or object field.
struct Shreds {
  Shreds(const ArrayPtr& array, const Type& type, std::string_view field_name)
      : name(field_name), group(array) {
    if (type.kind != TypeKind::kStruct) throw Invalid();
    encoded = BytesOf(*array, kValue);
    const auto found = std::ranges::find(type.children, kTypedValue, &Field::name);
    if (found == type.children.end()) return;
    typed_type = &found->type;
    typed = ChildOf(*array, found - type.children.begin());
    for (int64_t i = 0; const Field& child : typed_type->children) {
      children.emplace_back(ChildOf(*typed, i++), child.type, child.name);
    }
  }

  static ArrayPtr ChildOf(const arrow::Array& array, int64_t index) {
    return arrow::MakeArray(array.data()->child_data[index]);
  }

  bool HasEncoded(int64_t row) const {
    return encoded && group->IsValid(row) && encoded->IsValid(row);
  }
  bool HasTyped(int64_t row) const { return typed && group->IsValid(row) && typed->IsValid(row); }

  std::string_view name;
  ArrayPtr group;
  // A file may lack either.
  std::shared_ptr<arrow::BinaryArray> encoded;
  ArrayPtr typed;
  const Type* typed_type = nullptr;
  // Where `typed` is an array, its element; where it is an object, its fields.
  std::vector<Shreds> children;
};

class Joiner {
 public:
  std::string Join(const Shreds& shreds, int64_t row, std::string_view metadata) {
    if (metadata != metadata_) ids_.clear();
    metadata_ = metadata;
    std::string value;
    Append(shreds, row, value);
    return value;
  }

 private:
  void Append(const Shreds& shreds, int64_t row, std::string& out) {
    if (!shreds.HasTyped(row)) {
      if (!shreds.HasEncoded(row)) return variant::AppendPrimitive({}, {}, out);
      out += shreds.encoded->GetView(row);
    } else if (shreds.typed_type->kind == TypeKind::kStruct) {
      AppendObject(shreds, row, out);
    } else if (shreds.HasEncoded(row)) {
      throw Invalid();
    } else if (shreds.typed_type->kind == TypeKind::kArray) {
      AppendArray(shreds, row, out);
    } else {
      variant::AppendPrimitive(ValueAt(*shreds.typed, row), *shreds.typed_type, out);
    }
  }

  void AppendArray(const Shreds& shreds, int64_t row, std::string& out) {
    const auto& lists = static_cast<const arrow::ListArray&>(*shreds.typed);
    std::vector<size_t> offsets;
    std::string values;
    for (int64_t i = lists.value_offset(row); i < lists.value_offset(row + 1); ++i) {
      offsets.push_back(values.size());
      Append(shreds.children[0], i, values);
    }
    variant::AppendArray(offsets, values, out);
  }

  // The shredded fields join those that stayed encoded.
  void AppendObject(const Shreds& shreds, int64_t row, std::string& out) {
    variant::Object object;
    if (shreds.HasEncoded(row)) object = variant::ParseObject(shreds.encoded->GetView(row));
    ReadNames();
    for (const Shreds& field : shreds.children) {
      if (!field.HasTyped(row) && !field.HasEncoded(row)) continue;
      const auto id = ids_.find(field.name);
      if (id == ids_.end()) throw Invalid();
      object.members.push_back({id->second, object.values.size()});
      Append(field, row, object.values);
    }
    const auto name_of = [&](const variant::Member& member) {
      if (member.name_id >= names_.size()) throw Invalid();
      return names_[member.name_id];
    };
    std::ranges::sort(object.members, {}, name_of);
    if (std::ranges::adjacent_find(object.members, {}, name_of) != object.members.end()) {
      throw Invalid();
    }
    variant::AppendObject(object, out);
  }

  void ReadNames() {
    if (!ids_.empty()) return;
    names_ = variant::ParseNames(metadata_);
    for (uint32_t id = 0; const std::string_view name : names_) ids_.emplace(name, id++);
  }

  std::string_view metadata_;
  // Read when first needed, and kept while rows have the same metadata.
  std::vector<std::string_view> names_;
  std::unordered_map<std::string_view, uint32_t> ids_;
};

}  // namespace

bool IsShredded(const StoredField& variant) {
  const StoredField* value = variant.FindByName(kValue);
  return variant.FindByName(kTypedValue) != nullptr || (value != nullptr && value->optional);
}

Type PartsType(const StoredField& stored) {
  if (stored.shape == StoredField::Shape::kLeaf) {
    const LeafType& leaf = stored.type;
    const bool nanos = leaf.annotation == Annotation::kTimestamp && leaf.unit == TimeUnit::kNanos &&
                       leaf.physical != Physical::kInt96;
    if (!nanos) return leaf.NaturalType();
    return Type::Of(leaf.utc ? TypeKind::kTimestampNanos : TypeKind::kTimestampNtzNanos);
  }
  if (stored.shape == StoredField::Shape::kMap) throw Invalid();
  if (stored.shape == StoredField::Shape::kList) return Type::Array(PartsType(stored.children[0]));
  std::vector<Field> fields;
  fields.reserve(stored.children.size());
  for (const StoredField& child : stored.children) fields.push_back({child.name, PartsType(child)});
  return Type::Struct(std::move(fields));
}

std::shared_ptr<arrow::ArrayData> Unshred(const std::shared_ptr<arrow::ArrayData>& parts,
                                          const Type& type) {
  const Shreds shreds(arrow::MakeArray(parts), type, "");
  const auto metadata = BytesOf(*shreds.group, kMetadata);
  if (!metadata) throw Invalid();
  Joiner joiner;
  arrow::BinaryBuilder values;
  for (int64_t row = 0; row < parts->length; ++row) {
    if (shreds.group->IsNull(row)) {
      Check(values.AppendNull());
      continue;
    }
    if (metadata->IsNull(row)) throw Invalid();
    Check(values.Append(joiner.Join(shreds, row, metadata->GetView(row))));
  }
  return arrow::ArrayData::Make(ToArrow(Type::Of(TypeKind::kVariant)), parts->length,
                                parts->buffers, {metadata->data(), Unwrap(values.Finish())->data()},
                                parts->null_count);
}

}  // namespace sandur::datafile
