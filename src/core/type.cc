#include "core/type.h"

#include <algorithm>

#include "core/text.h"

namespace sandur {
namespace {

std::string ScalarName(const Type& type) {
  switch (type.declared) {
    case Declared::kChar:
      return Format("char({})", type.length);
    case Declared::kVarchar:
      return Format("varchar({})", type.length);
    case Declared::kTinyint:
      return "tinyint";
    case Declared::kSmallint:
      return "smallint";
    case Declared::kNone:
      break;
  }
  switch (type.kind) {
    case TypeKind::kBoolean:
      return "boolean";
    case TypeKind::kByte:
      return "tinyint";
    case TypeKind::kShort:
      return "smallint";
    case TypeKind::kInt:
      return "int";
    case TypeKind::kLong:
      return "bigint";
    case TypeKind::kFloat:
      return "float";
    case TypeKind::kDouble:
      return "double";
    case TypeKind::kDecimal:
      return Format("decimal({},{})", type.precision, type.scale);
    case TypeKind::kString:
      return "string";
    case TypeKind::kBinary:
      return "binary";
    case TypeKind::kDate:
      return "date";
    case TypeKind::kTimestamp:
      return "timestamp";
    case TypeKind::kTimestampNtz:
      return "timestamp_ntz";
    case TypeKind::kYearMonthInterval:
      return "interval year to month";
    case TypeKind::kDayTimeInterval:
      return "interval day to second";
    case TypeKind::kUuid:
      return "uuid";
    case TypeKind::kFixed:
      return Format("fixed({})", type.length);
    case TypeKind::kTime:
      return "time";
    case TypeKind::kTimestampNanos:
      return "timestamptz_ns";
    case TypeKind::kTimestampNtzNanos:
      return "timestamp_ns";
    case TypeKind::kVariant:
      return "variant";
    default:
      return "void";
  }
}

}  // namespace

Type Type::Of(TypeKind kind) { return {.kind = kind}; }

Type Type::Decimal(int precision, int scale) {
  return {.kind = TypeKind::kDecimal, .precision = precision, .scale = scale};
}

Type Type::Text(Declared declared, int length) {
  return {.kind = TypeKind::kString, .length = length, .declared = declared};
}

Type Type::Struct(std::vector<Field> fields) {
  return {.kind = TypeKind::kStruct, .children = std::move(fields)};
}

Type Type::Array(Type element, bool contains_null) {
  Type array = Of(TypeKind::kArray);
  array.children.push_back(
      {.name = "element", .type = std::move(element), .nullable = contains_null});
  return array;
}

Type Type::Map(Type key, Type value, bool value_contains_null) {
  Type map = Of(TypeKind::kMap);
  map.children.push_back({.name = "key", .type = std::move(key), .nullable = false});
  map.children.push_back(
      {.name = "value", .type = std::move(value), .nullable = value_contains_null});
  return map;
}

bool Type::IsNested() const {
  return kind == TypeKind::kStruct || kind == TypeKind::kArray || kind == TypeKind::kMap;
}
bool Type::IsIntegral() const { return kind >= TypeKind::kByte && kind <= TypeKind::kLong; }
bool Type::IsFloating() const { return kind == TypeKind::kFloat || kind == TypeKind::kDouble; }
bool Type::IsNumeric() const { return IsIntegral() || IsFloating() || kind == TypeKind::kDecimal; }

bool Type::operator==(const Type& other) const = default;

bool SameType(const Type& a, const Type& b) {
  return a.kind == b.kind && a.precision == b.precision && a.scale == b.scale &&
         std::ranges::equal(a.children, b.children, [](const Field& x, const Field& y) {
           return EqualsIgnoreCase(x.name, y.name) && SameType(x.type, y.type);
         });
}

std::string ToString(const Type& type) {
  if (!type.IsNested()) return ScalarName(type);
  const bool is_struct = type.kind == TypeKind::kStruct;
  std::vector<std::string> parts;
  parts.reserve(type.children.size());
  for (const Field& child : type.children) {
    parts.push_back((is_struct ? child.name + ":" : "") + ToString(child.type));
  }
  return Format("{}<{}>",
                is_struct                     ? "struct"
                : type.kind == TypeKind::kMap ? "map"
                                              : "array",
                Join(parts, ","));
}

std::string ToSql(const Type& type) {
  if (!type.IsNested()) return ToUpper(ScalarName(type));
  if (type.kind == TypeKind::kArray) return Format("ARRAY<{}>", ToSql(type.children[0].type));
  if (type.kind == TypeKind::kMap) {
    return Format("MAP<{}, {}>", ToSql(type.children[0].type), ToSql(type.children[1].type));
  }
  std::vector<std::string> parts;
  parts.reserve(type.children.size());
  for (const Field& child : type.children) {
    parts.push_back(Format("{}: {}{}{}", QuoteName(child.name), ToSql(child.type),
                           child.nullable ? "" : " NOT NULL",
                           child.comment ? " COMMENT " + QuoteString(*child.comment) : ""));
  }
  return Format("STRUCT<{}>", Join(parts, ", "));
}

}  // namespace sandur
