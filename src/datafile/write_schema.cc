#include "datafile/write_schema.h"

#include <arrow/api.h>

#include <algorithm>

#include "core/text.h"
#include "datafile/arrow_bridge.h"
#include "sandur/error.h"

namespace sandur::datafile {
namespace {

using thrift::Struct;
using WriteIds = FileConventions::WriteIds;

Struct GroupElement(TypeKind kind, int64_t children) {
  Struct element;
  const auto annotate = [&](int member, const Struct& detail) {
    element.SetChild(schema_element::kLogicalType, Struct().SetChild(member, detail));
  };
  if (kind == TypeKind::kVariant)
    annotate(logical_type::kVariant, Struct().SetI8(variant_type::kVersion, 1));
  if (kind == TypeKind::kArray || kind == TypeKind::kMap) {
    const bool is_map = kind == TypeKind::kMap;
    annotate(is_map ? logical_type::kMap : logical_type::kList, {});
    element.SetI32(schema_element::kConvertedType,
                   is_map ? converted_type::kMap : converted_type::kList);
    children = 1;
  }
  return element.SetI32(schema_element::kNumChildren, children);
}

class SchemaWriter {
 public:
  SchemaWriter(WriteSchema& schema, WriteIds ids) : schema_(schema), ids_(ids) {}

  void AddRoot(const std::vector<Field>& fields) {
    const int64_t count = CountStored(fields, TypeKind::kStruct);
    schema_.elements.AddStruct(
        GroupElement(TypeKind::kStruct, count).SetBytes(schema_element::kName, "table"));
    AddChildren(fields, TypeKind::kStruct, {});
  }

 private:
  // Iceberg, the format that gives every field an id, leaves a field of unknown type out.
  bool IsStored(const Field& field, TypeKind parent) const {
    return field.type.kind != TypeKind::kNull || parent != TypeKind::kStruct ||
           ids_ != WriteIds::kAll;
  }

  int64_t CountStored(const std::vector<Field>& fields, TypeKind parent) const {
    const int64_t count =
        std::ranges::count_if(fields, [&](const Field& field) { return IsStored(field, parent); });
    if (count > 0) return count;
    throw Error(errc::kUnsupportedDatatype,
                steps_.empty() ? "a Parquet file needs at least one column"
                               : Format("Parquet cannot store {}, a struct without fields",
                                        steps_.back().name))
        .Hint("Add a field that has a type.");
  }

  void AddChildren(const std::vector<Field>& fields, TypeKind parent, const Levels& levels) {
    for (size_t i = 0; i < fields.size(); ++i) {
      if (IsStored(fields[i], parent)) AddField(fields[i], parent, i, levels);
    }
  }

  void AddField(const Field& field, TypeKind parent, size_t position, Levels levels) {
    const bool is_key = parent == TypeKind::kMap && position == 0;
    const bool optional = (field.nullable || field.type.kind == TypeKind::kNull) && !is_key;
    if (optional) ++levels.definition;
    path_.push_back(parent == TypeKind::kArray ? "element"
                    : is_key                   ? "key"
                    : parent == TypeKind::kMap ? "value"
                                               : field.StoredName());
    steps_.push_back(
        {.position = position,
         .kind = field.type.kind,
         .optional = optional,
         .levels = levels,
         .name = (steps_.empty() ? "" : steps_.back().name + ".") + QuoteName(field.name)});

    const auto& children = StoredChildren(field.type);
    const bool is_leaf = children.empty() && field.type.kind != TypeKind::kStruct;
    Struct element = is_leaf
                         ? AddLeaf(field)
                         : GroupElement(field.type.kind, CountStored(children, field.type.kind));
    element.SetBytes(schema_element::kName, path_.back())
        .SetI32(schema_element::kRepetition,
                optional ? repetition::kOptional : repetition::kRequired);
    const bool has_id =
        ids_ == WriteIds::kAll || (ids_ == WriteIds::kStructFields && parent == TypeKind::kStruct);
    if (has_id && field.id != kNoFieldId) element.SetI32(schema_element::kFieldId, field.id);
    schema_.elements.AddStruct(element);

    if (field.type.kind == TypeKind::kArray || field.type.kind == TypeKind::kMap) {
      AddEntries(field.type, levels);
    } else {
      AddChildren(children, field.type.kind, levels);
    }
    steps_.pop_back();
    path_.pop_back();
  }

  Struct AddLeaf(const Field& field) {
    schema_.leaves.push_back({.id = field.id,
                              .type = field.type,
                              .stored = LeafType::ForWriting(field.type),
                              .steps = steps_,
                              .path_in_schema = path_});
    return schema_.leaves.back().stored.ToElement();
  }

  void AddEntries(const Type& type, const Levels& levels) {
    path_.emplace_back(type.kind == TypeKind::kMap ? "key_value" : "list");
    schema_.elements.AddStruct(GroupElement(TypeKind::kStruct, std::ssize(type.children))
                                   .SetBytes(schema_element::kName, path_.back())
                                   .SetI32(schema_element::kRepetition, repetition::kRepeated));
    AddChildren(type.children, type.kind, levels.InsideRepeated());
    path_.pop_back();
  }

  WriteSchema& schema_;
  WriteIds ids_;
  std::vector<Step> steps_;
  std::vector<std::string> path_;
};

bool SameBuffers(const arrow::DataType& a, const arrow::DataType& b) {
  if (a.id() != b.id() || a.num_fields() != b.num_fields()) return false;
  if (a.id() == arrow::Type::TIMESTAMP) {
    return static_cast<const arrow::TimestampType&>(a).unit() ==
           static_cast<const arrow::TimestampType&>(b).unit();
  }
  if (!arrow::is_nested(a.id())) return a.Equals(b);
  return std::ranges::equal(a.fields(), b.fields(), [](const auto& x, const auto& y) {
    return SameBuffers(*x->type(), *y->type());
  });
}

}  // namespace

WriteSchema::WriteSchema(const FileLayout& layout) {
  SchemaWriter(*this, layout.conventions.write_ids).AddRoot(layout.fields);
}

const std::vector<Field>& StoredChildren(const Type& type) {
  static const std::vector<Field> kVariantParts = {
      {.name = "metadata", .type = Type::Of(TypeKind::kBinary), .nullable = false},
      {.name = "value", .type = Type::Of(TypeKind::kBinary), .nullable = false}};
  return type.kind == TypeKind::kVariant ? kVariantParts : type.children;
}

void CheckLayout(const arrow::DataType& layout, const Field& field) {
  if (SameBuffers(layout, *ToArrow(field.type))) return;
  throw Error(errc::kInternalError,
              Format("column {} of type {} was given values of type {}", QuoteName(field.name),
                     ToString(field.type), layout.ToString()));
}

}  // namespace sandur::datafile
