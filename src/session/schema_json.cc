#include "session/schema_json.h"

#include <nlohmann/json.hpp>

namespace sandur {
namespace {

using nlohmann::json;

json JsonOf(const Type& type);

json FieldJson(const Field& field) {
  json metadata = field.metadata;
  if (field.comment) metadata["comment"] = *field.comment;
  return {{"name", field.name},
          {"type", JsonOf(field.type)},
          {"nullable", field.nullable},
          {"metadata", metadata}};
}

json JsonOf(const Type& type) {
  const std::vector<Field>& children = type.children;
  switch (type.kind) {
    case TypeKind::kByte:
      return "byte";
    case TypeKind::kShort:
      return "short";
    case TypeKind::kInt:
      return "integer";
    case TypeKind::kLong:
      return "long";
    case TypeKind::kArray:
      return {{"type", "array"},
              {"elementType", JsonOf(children[0].type)},
              {"containsNull", children[0].nullable}};
    case TypeKind::kMap:
      return {{"type", "map"},
              {"keyType", JsonOf(children[0].type)},
              {"valueType", JsonOf(children[1].type)},
              {"valueContainsNull", children[1].nullable}};
    case TypeKind::kStruct: {
      json fields = json::array();
      for (const Field& field : children) fields.push_back(FieldJson(field));
      return {{"type", "struct"}, {"fields", fields}};
    }
    default:
      return ToString(type);
  }
}

}  // namespace

std::string SparkJson(const Type& type) {
  return JsonOf(type).dump(-1, ' ', false, json::error_handler_t::replace);
}

}  // namespace sandur
