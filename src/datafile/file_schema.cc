#include "datafile/file_schema.h"

#include <algorithm>
#include <utility>

#include "core/text.h"
#include "sandur/error.h"

namespace sandur::datafile {
namespace {

using Shape = StoredField::Shape;

// A list or a map takes two levels of groups.
constexpr int kMaxGroupDepth = 2 * kMaxNestingDepth + 2;

Error BadSchema(std::string_view fault) {
  return {errc::kCorruptFile, Format("its schema {}", fault)};
}

// A schema element with its children, as written.
struct Group {
  thrift::Struct element;
  std::vector<Group> children;

  std::string Name() const { return element.Bytes(schema_element::kName).value_or(""); }
  bool IsLeaf() const { return children.empty() && element.Has(schema_element::kType); }
  bool Is(int repetition) const { return element.Int(schema_element::kRepetition) == repetition; }
  bool IsConverted(int type) const { return element.Int(schema_element::kConvertedType) == type; }
  bool IsLogical(int type) const { return element.Child(schema_element::kLogicalType).Has(type); }
  bool WrapsRepeated() const {
    return children.size() == 1 && children[0].Is(repetition::kRepeated);
  }
};

Group TakeGroup(std::span<const std::string_view>& elements, int depth) {
  if (elements.empty()) throw BadSchema("is cut short");
  if (depth > kMaxGroupDepth) throw BadSchema("is nested too deeply");
  Group group{.element = thrift::Struct::Parse(elements.front())};
  elements = elements.subspan(1);
  for (int64_t left = group.element.Int(schema_element::kNumChildren).value_or(0); left > 0;
       --left) {
    group.children.push_back(TakeGroup(elements, depth + 1));
  }
  return group;
}

StoredField Named(const Group& group, const Levels& levels) {
  StoredField field{.name = group.Name(), .levels = levels};
  if (const auto id = group.element.Int(schema_element::kFieldId))
    field.id = static_cast<FieldId>(*id);
  return field;
}

StoredField Interpret(const Group& group, Levels outer);

// The specification's rules for lists older than the three-level form.
bool IsTheElement(const Group& repeated, const Group& list) {
  return repeated.children.size() != 1 || repeated.WrapsRepeated() || repeated.Name() == "array" ||
         repeated.Name() == list.Name() + "_tuple";
}

// One value of `group`, whose own repetition `levels` already counts.
StoredField InterpretValue(const Group& group, const Levels& levels) {
  StoredField field = Named(group, levels);
  if (group.IsLeaf()) {
    field.shape = Shape::kLeaf;
    field.type = LeafType::FromElement(group.element);
  } else if (group.IsLogical(logical_type::kList) || group.IsConverted(converted_type::kList)) {
    if (!group.WrapsRepeated()) throw BadSchema("has an invalid list");
    const Group& repeated = group.children[0];
    field.shape = Shape::kList;
    field.children.push_back(IsTheElement(repeated, group)
                                 ? InterpretValue(repeated, levels.InsideRepeated())
                                 : Interpret(repeated.children[0], levels.InsideRepeated()));
  } else if (group.IsLogical(logical_type::kMap) || group.IsConverted(converted_type::kMap) ||
             (group.IsConverted(converted_type::kMapKeyValue) && group.WrapsRepeated())) {
    const size_t parts = group.WrapsRepeated() ? group.children[0].children.size() : 0;
    if (parts != 1 && parts != 2) throw BadSchema("has an invalid map");
    field.shape = Shape::kMap;
    for (const Group& part : group.children[0].children)
      field.children.push_back(Interpret(part, levels.InsideRepeated()));
  } else {
    field.is_variant = group.IsLogical(logical_type::kVariant);
    for (const Group& child : group.children) field.children.push_back(Interpret(child, levels));
  }
  return field;
}

StoredField Interpret(const Group& group, Levels outer) {
  if (group.Is(repetition::kRepeated)) {
    StoredField list = Named(group, outer);
    list.shape = Shape::kList;
    list.children.push_back(InterpretValue(group, outer.InsideRepeated()));
    list.children[0].id.reset();
    return list;
  }
  const bool optional = group.Is(repetition::kOptional);
  if (optional) ++outer.definition;
  StoredField field = InterpretValue(group, outer);
  field.optional = optional;
  return field;
}

// The names of list and map children vary between writers and mean nothing.
std::string StandardName(const StoredField& parent, size_t child) {
  if (parent.shape == Shape::kStruct) return parent.children[child].name;
  if (parent.shape == Shape::kList) return "element";
  return child == 0 ? "key" : "value";
}

void ApplyMapping(StoredField& parent, const std::vector<MappedName>& mapping) {
  std::map<std::string_view, const MappedName*> by_name;
  for (const MappedName& entry : mapping) {
    for (const std::string& name : entry.names) by_name.emplace(name, &entry);
  }
  for (size_t i = 0; i < parent.children.size(); ++i) {
    StoredField& child = parent.children[i];
    const auto found = by_name.find(child.name);
    if (found == by_name.end()) continue;
    child.id = found->second->id;
    if (child.id) parent.child_by_id.emplace(*child.id, i);
    ApplyMapping(child, found->second->children);
  }
}

}  // namespace

const StoredField* StoredField::FindById(FieldId child) const {
  const auto found = child_by_id.find(child);
  return found == child_by_id.end() ? nullptr : &children[found->second];
}

const StoredField* StoredField::FindByName(const std::string& child) const {
  if (const auto exact = child_by_name.find(child); exact != child_by_name.end())
    return &children[exact->second];
  const auto found = child_by_folded_name.find(FoldCase(child));
  if (found == child_by_folded_name.end()) return nullptr;
  if (const std::optional<size_t> index = found->second) return &children[*index];
  throw Error(errc::kAmbiguousReference,
              Format("several of its columns are named {} when case is ignored", QuoteName(child)));
}

Field StoredField::NaturalField() const {
  Field field{.name = name, .nullable = optional, .id = id.value_or(kNoFieldId)};
  if (shape == Shape::kLeaf || is_variant) {
    field.type = is_variant ? Type::Of(TypeKind::kVariant) : type.NaturalType();
    return field;
  }
  field.type.kind = shape == Shape::kStruct ? TypeKind::kStruct
                    : shape == Shape::kList ? TypeKind::kArray
                                            : TypeKind::kMap;
  for (const StoredField& child : children) field.type.children.push_back(child.NaturalField());
  if (shape == Shape::kMap) {
    field.type.children[0].nullable = false;
    if (children.size() == 1) field.type.children.push_back({.name = "value"});
  }
  return field;
}

Shape ShapeOf(const Type& type) {
  switch (type.kind) {
    case TypeKind::kStruct:
    case TypeKind::kVariant:
      return Shape::kStruct;
    case TypeKind::kArray:
      return Shape::kList;
    case TypeKind::kMap:
      return Shape::kMap;
    default:
      return Shape::kLeaf;
  }
}

FileSchema::FileSchema(std::span<const std::string_view> elements) {
  const Group message = TakeGroup(elements, 0);
  if (!elements.empty()) throw BadSchema("has fields outside its root");
  for (const Group& column : message.children) root_.children.push_back(Interpret(column, {}));
  Index(root_);
}

void FileSchema::Index(StoredField& field) {
  if (field.shape == Shape::kLeaf) {
    field.column = leaves_.size();
    leaves_.push_back(&field);
  }
  for (size_t i = 0; i < field.children.size(); ++i) {
    StoredField& child = field.children[i];
    child.name = StandardName(field, i);
    Index(child);
    if (!field.column) field.column = child.column;
    if (child.id) {
      has_ids_ = true;
      field.child_by_id.emplace(*child.id, i);
    }
    field.child_by_name.emplace(child.name, i);
    const auto [folded, is_first] = field.child_by_folded_name.emplace(FoldCase(child.name), i);
    if (!is_first) folded->second.reset();
  }
}

void FileSchema::AssignIds(const std::vector<MappedName>& mapping) { ApplyMapping(root_, mapping); }

void FileSchema::NumberByPosition() {
  for (size_t i = 0; i < root_.children.size(); ++i)
    root_.child_by_id.emplace(static_cast<FieldId>(i + 1), i);
}

}  // namespace sandur::datafile
