#include "iceberg/schema_json.h"

#include <algorithm>
#include <array>
#include <set>

#include "core/text.h"
#include "iceberg/single_value.h"

namespace sandur::iceberg {
namespace {

constexpr const char* kInitialDefault = "initial-default";
constexpr const char* kWriteDefault = "write-default";

constexpr auto kSimpleTypes = std::to_array<std::pair<std::string_view, TypeKind>>({
    {"unknown", TypeKind::kNull},
    {"boolean", TypeKind::kBoolean},
    {"int", TypeKind::kInt},
    {"long", TypeKind::kLong},
    {"float", TypeKind::kFloat},
    {"double", TypeKind::kDouble},
    {"date", TypeKind::kDate},
    {"time", TypeKind::kTime},
    {"timestamp", TypeKind::kTimestampNtz},
    {"timestamptz", TypeKind::kTimestamp},
    {"timestamp_ns", TypeKind::kTimestampNtzNanos},
    {"timestamptz_ns", TypeKind::kTimestampNanos},
    {"string", TypeKind::kString},
    {"uuid", TypeKind::kUuid},
    {"binary", TypeKind::kBinary},
    {"variant", TypeKind::kVariant},
});

// The numbers in "decimal(9, 2)", with -1 for what is not one. Empty if `text` has another form.
std::vector<int64_t> Parameters(std::string_view text, std::string_view opening, char closing) {
  std::vector<int64_t> numbers;
  if (!text.starts_with(opening) || !text.ends_with(closing)) return numbers;
  for (const auto& part :
       Split(text.substr(opening.size(), text.size() - opening.size() - 1), ',')) {
    numbers.push_back(ParseInteger(Trim(part)).value_or(-1));
  }
  return numbers;
}

Type PrimitiveFromText(const std::string& spelling, const std::string& column) {
  const std::string text = ToLower(spelling);
  for (const auto& [name, kind] : kSimpleTypes) {
    if (name == text) return Type::Of(kind);
  }
  if (const auto size = Parameters(text, "decimal(", ')'); size.size() == 2 && size[0] >= 1 &&
                                                           size[0] <= kMaxDecimalPrecision &&
                                                           size[1] >= 0 && size[1] <= size[0]) {
    return Type::Decimal(static_cast<int>(size[0]), static_cast<int>(size[1]));
  }
  if (const auto size = Parameters(text, "fixed[", ']');
      size.size() == 1 && size[0] >= 0 && size[0] <= INT32_MAX) {
    return {.kind = TypeKind::kFixed, .length = static_cast<int>(size[0])};
  }
  throw Error(errc::kUnsupportedTableFeature,
              Format("column {} has the unsupported Iceberg type {}", QuoteName(column), spelling));
}

Type TypeFromJson(const Json& json, const std::string& column, int depth);

void ReadDefaults(const Json& json, Field& field) {
  const bool scalar = !field.type.IsNested() && field.type.kind != TypeKind::kVariant;
  if (const Json* value = FindMember(json, kInitialDefault)) {
    if (!scalar) {
      throw Error(
          errc::kUnsupportedTableFeature,
          Format("column {} has an initial default of a nested type, which is not supported",
                 QuoteName(field.name)));
    }
    field.initial_default = ValueFromJson(*value, field.type);
  }
  if (const Json* value = FindMember(json, kWriteDefault)) {
    if (scalar) {
      field.write_default = ValueFromJson(*value, field.type);
    } else {
      field.format_extras[kWriteDefault] = DumpJson(*value);
    }
  }
}

Field StructFieldFromJson(const Json& json, int depth) {
  static const std::set<std::string> known = {"id",  "name",          "required",   "type",
                                              "doc", kInitialDefault, kWriteDefault};
  const std::string& name = TextAt(json, "name");
  Field field{.name = name,
              .type = TypeFromJson(Member(json, "type"), name, depth + 1),
              .nullable = !FlagAt(json, "required"),
              .id = IntAt(json, "id"),
              .comment = OptionalTextAt(json, "doc")};
  ReadDefaults(json, field);
  for (const auto& [key, value] : json.get_ref<const Json::object_t&>()) {
    if (!known.contains(key)) field.format_extras[key] = DumpJson(value);
  }
  return field;
}

// `role` is "element", "key" or "value".
Field ChildFromJson(const Json& json, const std::string& role, const std::string& column,
                    int depth) {
  return {.name = role,
          .type = TypeFromJson(Member(json, role.c_str()), column, depth + 1),
          .nullable = role != "key" && !FlagAt(json, (role + "-required").c_str()),
          .id = IntAt(json, (role + "-id").c_str())};
}

Type TypeFromJson(const Json& json, const std::string& column, int depth) {
  if (depth > kMaxNestingDepth) throw Corrupt("its schema is nested too deeply");
  if (json.is_string()) return PrimitiveFromText(AsText(json), column);
  const std::string& kind = TextAt(json, "type");
  Type type;
  if (kind == "struct") {
    type.kind = TypeKind::kStruct;
    for (const Json& field : ListAt(json, "fields")) {
      type.children.push_back(StructFieldFromJson(field, depth));
    }
  } else if (kind == "list") {
    type.kind = TypeKind::kArray;
    type.children.push_back(ChildFromJson(json, "element", column, depth));
  } else if (kind == "map") {
    type.kind = TypeKind::kMap;
    type.children.push_back(ChildFromJson(json, "key", column, depth));
    type.children.push_back(ChildFromJson(json, "value", column, depth));
  } else {
    return PrimitiveFromText(kind, column);
  }
  return type;
}

Json TypeToJson(const Type& type);

Json StructToJson(const std::vector<Field>& fields) {
  Json list = Json::array();
  for (const Field& field : fields) {
    Json json = {{"id", field.id}, {"name", field.name}, {"required", !field.nullable}};
    json["type"] = TypeToJson(field.type);
    for (const auto& [key, text] : field.format_extras) json[key] = ParseJson(text);
    if (field.comment) json["doc"] = *field.comment;
    if (!IsNull(field.initial_default)) {
      json[kInitialDefault] = ValueToJson(field.initial_default, field.type);
    }
    if (!IsNull(field.write_default)) {
      json[kWriteDefault] = ValueToJson(field.write_default, field.type);
    }
    list.push_back(std::move(json));
  }
  return {{"type", "struct"}, {"fields", std::move(list)}};
}

void AddChild(Json& json, const std::string& role, const Field& child) {
  json[role] = TypeToJson(child.type);
  json[role + "-id"] = child.id;
  if (role != "key") json[role + "-required"] = !child.nullable;
}

Json TypeToJson(const Type& type) {
  if (type.kind == TypeKind::kStruct) return StructToJson(type.children);
  if (type.kind == TypeKind::kDecimal) return Format("decimal({}, {})", type.precision, type.scale);
  if (type.kind == TypeKind::kFixed) return Format("fixed[{}]", type.length);
  for (const auto& [name, kind] : kSimpleTypes) {
    if (kind == type.kind) return std::string(name);
  }
  Json json;
  if (type.kind == TypeKind::kArray) {
    json["type"] = "list";
    AddChild(json, "element", type.children[0]);
  } else if (type.kind == TypeKind::kMap) {
    json["type"] = "map";
    AddChild(json, "key", type.children[0]);
    AddChild(json, "value", type.children[1]);
  } else {
    throw Error(errc::kUnsupportedDatatype, Format("Iceberg has no type {}", ToString(type)));
  }
  return json;
}

// A transform of several columns is unknown to us, whatever its name.
std::pair<FieldId, Transform> SourceAndTransform(const Json& field) {
  const std::string& name = TextAt(field, "transform");
  const Json::array_t& sources = ListAt(field, "source-ids");
  const FieldId source = sources.empty() ? IntAt(field, "source-id") : AsInt(sources.front());
  if (sources.size() > 1)
    return {source, {.kind = Transform::Kind::kUnknown, .unknown_name = name}};
  return {source, Transform::Parse(name)};
}

}  // namespace

std::vector<Field> FieldsFromJson(const Json& schema) {
  Type type = TypeFromJson(schema, "", 0);
  if (type.kind != TypeKind::kStruct) throw Corrupt("its schema is not a struct");
  std::set<FieldId> ids;
  EditFields(type.children, [&](const Field& field) {
    if (!ids.insert(field.id).second) throw Corrupt(Format("two fields have the id {}", field.id));
  });
  return std::move(type.children);
}

std::vector<FieldId> IdentifierFieldsFromJson(const Json& schema) {
  std::vector<FieldId> ids;
  for (const Json& id : ListAt(schema, "identifier-field-ids")) ids.push_back(AsInt(id));
  return ids;
}

Json SchemaToJson(const std::vector<Field>& fields, const std::vector<FieldId>& identifier_fields) {
  Json json = StructToJson(fields);
  if (!identifier_fields.empty()) json["identifier-field-ids"] = identifier_fields;
  return json;
}

bool HasNestedWriteDefault(const Field& field) {
  return field.format_extras.contains(kWriteDefault);
}

PartitionSpec SpecFromJson(const Json& spec) {
  PartitionSpec parsed{.id = IntAt(spec, "spec-id")};
  FieldId implied_id = kFirstPartitionFieldId;
  for (const Json& field : ListAt(spec, "fields")) {
    const auto [source, transform] = SourceAndTransform(field);
    parsed.fields.push_back({source, transform,
                             OptionalIntAt(field, "field-id").value_or(implied_id++),
                             TextAt(field, "name")});
  }
  return parsed;
}

Json SpecFieldsToJson(const PartitionSpec& spec) {
  Json list = Json::array();
  for (const PartitionField& field : spec.fields) {
    list.push_back({{"name", field.name},
                    {"transform", field.transform.ToString()},
                    {"source-id", field.source_id},
                    {"field-id", field.field_id}});
  }
  return list;
}

std::vector<SortField> SortFieldsFromJson(const Json& order) {
  std::vector<SortField> fields;
  for (const Json& field : ListAt(order, "fields")) {
    const auto [source, transform] = SourceAndTransform(field);
    fields.push_back({source, transform, ToLower(TextAt(field, "direction")) == "desc",
                      ToLower(TextAt(field, "null-order")) == "nulls-first"});
  }
  return fields;
}

Json SortFieldsToJson(const std::vector<SortField>& order) {
  Json list = Json::array();
  for (const SortField& field : order) {
    list.push_back({{"transform", field.transform.ToString()},
                    {"source-id", field.source_id},
                    {"direction", field.descending ? "desc" : "asc"},
                    {"null-order", field.nulls_first ? "nulls-first" : "nulls-last"}});
  }
  return list;
}

}  // namespace sandur::iceberg
