#include "delta/schema_json.h"

#include <algorithm>
#include <array>

#include "core/text.h"

namespace sandur::delta {
namespace {

constexpr const char* kComment = "comment";
constexpr const char* kDeclaredType = "__CHAR_VARCHAR_TYPE_STRING";
constexpr const char* kDefault = "CURRENT_DEFAULT";
constexpr const char* kGenerated = "delta.generationExpression";
constexpr const char* kIdentityExplicit = "delta.identity.allowExplicitInsert";
constexpr const char* kIdentityMark = "delta.identity.highWaterMark";
constexpr const char* kIdentityStart = "delta.identity.start";
constexpr const char* kIdentityStep = "delta.identity.step";
constexpr const char* kInvariants = "delta.invariants";
constexpr const char* kMappingId = "delta.columnMapping.id";
constexpr const char* kPhysicalName = "delta.columnMapping.physicalName";

// The keys of a field's metadata that have a member in Field.
constexpr auto kModelledKeys = std::to_array<std::string_view>(
    {kComment, kDeclaredType, kDefault, kGenerated, kIdentityExplicit, kIdentityMark,
     kIdentityStart, kIdentityStep, kMappingId, kPhysicalName});

constexpr auto kTypeNames = std::to_array<std::pair<std::string_view, TypeKind>>({
    {"void", TypeKind::kNull},
    {"boolean", TypeKind::kBoolean},
    {"byte", TypeKind::kByte},
    {"short", TypeKind::kShort},
    {"integer", TypeKind::kInt},
    {"long", TypeKind::kLong},
    {"float", TypeKind::kFloat},
    {"double", TypeKind::kDouble},
    {"string", TypeKind::kString},
    {"binary", TypeKind::kBinary},
    {"date", TypeKind::kDate},
    {"timestamp", TypeKind::kTimestamp},
    {"timestamp_ntz", TypeKind::kTimestampNtz},
    {"variant", TypeKind::kVariant},
});

bool IsReservedKey(std::string_view key) {
  return key.starts_with("delta.") || key == "EXISTS_DEFAULT" ||
         std::ranges::contains(kModelledKeys, key);
}

// The numbers in "function(1, 2)"; empty for any other text.
std::vector<int> Arguments(std::string_view text, std::string_view function) {
  if (!text.starts_with(function) || !text.ends_with(')')) return {};
  text.remove_prefix(function.size());
  if (!text.starts_with('(')) return {};
  std::vector<int> numbers;
  for (const std::string& part : Split(text.substr(1, text.size() - 2), ',')) {
    const auto number = ParseInteger(Trim(part));
    if (!number || *number < 0 || *number > INT32_MAX) return {};
    numbers.push_back(static_cast<int>(*number));
  }
  return numbers;
}

std::optional<Type> ParseTextType(std::string_view name) {
  if (name == "string") return Type::Of(TypeKind::kString);
  if (const auto n = Arguments(name, "char"); n.size() == 1)
    return Type::Text(Declared::kChar, n[0]);
  if (const auto n = Arguments(name, "varchar"); n.size() == 1) {
    return Type::Text(Declared::kVarchar, n[0]);
  }
  return std::nullopt;
}

// The string, char and varchar types in text like "struct<a:char(2),b:array<string>>", in order.
std::vector<Type> TextTypesIn(std::string_view text) {
  std::vector<Type> types;
  size_t start = 0;
  bool quoted = false;
  for (size_t i = 0; i <= text.size(); ++i) {
    const char c = i < text.size() ? text[i] : ',';
    if (c == '`') quoted = !quoted;
    if (quoted || !std::string_view("<>,:").contains(c)) continue;
    const auto type = ParseTextType(Trim(text.substr(start, i - start)));
    if (type && c != ':') types.push_back(*type);
    start = i + 1;
  }
  return types;
}

void CollectStrings(Type& type, std::vector<Type*>& strings) {
  if (type.kind == TypeKind::kString) strings.push_back(&type);
  for (Field& child : type.children) CollectStrings(child.type, strings);
}

// Matches by position, since Spark neither quotes the names in `declared` nor keeps them current.
void ApplyDeclaredType(std::string_view declared, Type& type) {
  std::vector<Type*> strings;
  CollectStrings(type, strings);
  const std::vector<Type> types = TextTypesIn(declared);
  if (types.size() != strings.size()) return;
  for (size_t i = 0; i < types.size(); ++i) {
    if (types[i].declared != Declared::kNone) *strings[i] = types[i];
  }
}

bool HasDeclaredLength(const Type& type) {
  return (type.kind == TypeKind::kString && type.declared != Declared::kNone) ||
         std::ranges::any_of(type.children,
                             [](const Field& child) { return HasDeclaredLength(child.type); });
}

std::string DeclaredTypeText(const Type& type) {
  if (type.children.empty()) return ToString(type);
  const bool named = type.kind == TypeKind::kStruct;
  std::vector<std::string> parts;
  parts.reserve(type.children.size());
  for (const Field& child : type.children) {
    parts.push_back((named ? QuoteName(child.name) + ":" : "") + DeclaredTypeText(child.type));
  }
  const std::string_view container = type.kind == TypeKind::kArray ? "array" : "map";
  return Format("{}<{}>", named ? "struct" : container, Join(parts, ","));
}

void ReadMapping(const Json& metadata, Field& field) {
  const auto id = OptionalInteger(metadata, kMappingId);
  field.physical_name = OptionalText(metadata, kPhysicalName).value_or("");
  if (!id || *id < 0 || *id > INT32_MAX || field.physical_name.empty()) {
    throw Corrupt(
        Format("column mapping is on, but the column `{}` has no id or physical name", field.name));
  }
  field.id = static_cast<FieldId>(*id);
}

void ReadMetadata(const Json& metadata, Field& field) {
  if (!metadata.is_object()) return;
  if (Member(metadata, kComment).is_string()) field.comment = OptionalText(metadata, kComment);
  field.default_sql = OptionalText(metadata, kDefault);
  field.generated_sql = OptionalText(metadata, kGenerated);
  if (const auto declared = OptionalText(metadata, kDeclaredType)) {
    ApplyDeclaredType(*declared, field.type);
  }
  if (const auto start = OptionalInteger(metadata, kIdentityStart)) {
    field.identity = Identity{*start, RequiredInteger(metadata, kIdentityStep),
                              OptionalInteger(metadata, kIdentityMark),
                              OptionalFlag(metadata, kIdentityExplicit).value_or(false)};
  }
  for (auto entry = metadata.begin(); entry != metadata.end(); ++entry) {
    if (std::ranges::contains(kModelledKeys, entry.key())) continue;
    if (entry->is_string() && !IsReservedKey(entry.key())) {
      field.metadata[entry.key()] = entry->get<std::string>();
    } else {
      field.format_extras[entry.key()] = Dump(*entry);
    }
  }
}

Type ParseType(const Json& json, bool mapped, int depth);

std::vector<Field> ParseFields(const Json& json, bool mapped, int depth) {
  const Json& list = Member(json, "fields");
  if (!list.is_array()) throw Corrupt("a struct in the schema has no `fields`");
  std::vector<Field> fields;
  for (const Json& entry : list) {
    Field field{RequiredText(entry, "name"), ParseType(Member(entry, "type"), mapped, depth + 1),
                OptionalFlag(entry, "nullable").value_or(true)};
    ReadMetadata(Member(entry, "metadata"), field);
    if (mapped) ReadMapping(Member(entry, "metadata"), field);
    fields.push_back(std::move(field));
  }
  return fields;
}

Type ParseType(const Json& json, bool mapped, int depth) {
  if (depth > kMaxNestingDepth) throw Corrupt("the schema is nested too deeply");
  if (json.is_string()) return ParseTypeName(json.get<std::string>());
  const auto child = [&](const char* key) {
    return ParseType(Member(json, key), mapped, depth + 1);
  };
  const std::string kind = RequiredText(json, "type");
  if (kind == "struct") return Type::Struct(ParseFields(json, mapped, depth));
  if (kind == "array") {
    return Type::Array(child("elementType"), OptionalFlag(json, "containsNull").value_or(true));
  }
  if (kind == "map") {
    return Type::Map(child("keyType"), child("valueType"),
                     OptionalFlag(json, "valueContainsNull").value_or(true));
  }
  return ParseTypeName(kind);
}

Json MetadataJson(const Field& field, bool top_level) {
  Json json = Json::object();
  for (const auto& [key, text] : field.format_extras) json[key] = ParseJson(text);
  for (const auto& [key, value] : field.metadata) {
    if (IsReservedKey(key)) {
      throw Error(
          errc::kInvalidProperty,
          Format("the metadata key `{}` of the column `{}` is reserved by Delta", key, field.name));
    }
    json[key] = value;
  }
  if (field.comment) json[kComment] = *field.comment;
  if (field.default_sql) json[kDefault] = *field.default_sql;
  if (field.generated_sql) json[kGenerated] = *field.generated_sql;
  if (top_level && HasDeclaredLength(field.type))
    json[kDeclaredType] = DeclaredTypeText(field.type);
  if (const auto& identity = field.identity) {
    json[kIdentityStart] = identity->start;
    json[kIdentityStep] = identity->step;
    json[kIdentityExplicit] = identity->allow_explicit;
    if (identity->high_water_mark) json[kIdentityMark] = *identity->high_water_mark;
  }
  if (!field.physical_name.empty()) {
    json[kMappingId] = field.id;
    json[kPhysicalName] = field.physical_name;
  }
  return json;
}

std::string TypeText(const Type& type);

// Built as text to keep the order of members that Spark writes.
std::string StructText(const std::vector<Field>& fields, bool top_level) {
  std::vector<std::string> entries;
  entries.reserve(fields.size());
  for (const Field& field : fields) {
    entries.push_back(Format(R"({{"name":{},"type":{},"nullable":{},"metadata":{}}})",
                             Dump(field.name), TypeText(field.type), field.nullable,
                             Dump(MetadataJson(field, top_level))));
  }
  return Format(R"({{"type":"struct","fields":[{}]}})", Join(entries, ","));
}

std::string TypeText(const Type& type) {
  const std::vector<Field>& children = type.children;
  switch (type.kind) {
    case TypeKind::kStruct:
      return StructText(children, /*top_level=*/false);
    case TypeKind::kArray:
      return Format(R"({{"type":"array","elementType":{},"containsNull":{}}})",
                    TypeText(children[0].type), children[0].nullable);
    case TypeKind::kMap:
      return Format(R"({{"type":"map","keyType":{},"valueType":{},"valueContainsNull":{}}})",
                    TypeText(children[0].type), TypeText(children[1].type), children[1].nullable);
    default:
      return Dump(TypeName(type));
  }
}

}  // namespace

std::vector<Field> ParseSchema(std::string_view text, bool mapped) {
  return ParseFields(ParseJson(text), mapped, 0);
}

std::string FormatSchema(const std::vector<Field>& fields) {
  return StructText(fields, /*top_level=*/true);
}

Type ParseTypeName(const std::string& name) {
  for (const auto& [known, kind] : kTypeNames) {
    if (known == name) return Type::Of(kind);
  }
  if (auto text = ParseTextType(name)) return *std::move(text);
  if (name == "decimal") return Type::Decimal(10, 0);
  const std::vector<int> size = Arguments(name, "decimal");
  if (size.size() == 2 && size[0] >= 1 && size[0] <= kMaxDecimalPrecision && size[1] <= size[0]) {
    return Type::Decimal(size[0], size[1]);
  }
  throw Error(errc::kUnsupportedTableFeature,
              Format("Sandur does not support the Delta column type `{}`", name));
}

std::string TypeName(const Type& type) {
  if (type.kind == TypeKind::kDecimal) return Format("decimal({},{})", type.precision, type.scale);
  for (const auto& [name, kind] : kTypeNames) {
    if (kind == type.kind) return std::string(name);
  }
  throw Error(errc::kUnsupportedDatatype,
              Format("a Delta table cannot have a column of type {}", ToString(type)))
      .Hint("Cast the column to another type.");
}

std::vector<CheckConstraint> InvariantsOf(const Schema& schema) {
  std::vector<CheckConstraint> checks;
  WalkFields(schema.fields, [&](const FieldChain& chain) {
    const auto found = chain.back()->format_extras.find(kInvariants);
    if (found == chain.back()->format_extras.end()) return;
    Json rule = ParseJson(found->second);
    if (rule.is_string()) rule = ParseJson(rule.get<std::string>());
    checks.push_back({QuotePath(PathOf(chain)),
                      RequiredText(Member(rule, "expression"), "expression"),
                      /*is_invariant=*/true});
  });
  return checks;
}

}  // namespace sandur::delta
