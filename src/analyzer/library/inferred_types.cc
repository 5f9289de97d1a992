#include "analyzer/library/inferred_types.h"

#include <algorithm>

#include "analyzer/types.h"
#include "core/text.h"

namespace sandur::analyzer {
namespace {

using enum TypeKind;

Type MergeNumbers(const Type& a, const Type& b) {
  if (a.kind == b.kind && a.kind != kDecimal) return a;
  if (a.IsFloating() || b.IsFloating()) {
    return Type::Of(a.IsIntegral() || b.IsIntegral() ? std::max(a.kind, b.kind) : kDouble);
  }
  const Type x = AsDecimal(a);
  const Type y = AsDecimal(b);
  const int scale = std::max(x.scale, y.scale);
  const int precision = std::max(x.precision - x.scale, y.precision - y.scale) + scale;
  return precision > kMaxDecimalPrecision ? Type::Of(kDouble) : Type::Decimal(precision, scale);
}

}  // namespace

Type MergeInferred(const Type& a, const Type& b, TypeKind fallback) {
  if (a.kind == kNull || b.kind == kNull) return a.kind == kNull ? b : a;
  if (a.IsNumeric() && b.IsNumeric()) return MergeNumbers(a, b);
  if (IsDatetime(a) && IsDatetime(b)) return CommonType(a, b).value_or(a);
  if (a.kind != b.kind) return Type::Of(fallback);
  Type merged = Type::Of(a.kind);
  std::ranges::merge(a.children, b.children, std::back_inserter(merged.children), {}, &Field::name,
                     &Field::name);
  std::vector<Field> distinct;
  for (Field& field : merged.children) {
    if (distinct.empty() || distinct.back().name != field.name) {
      distinct.push_back(std::move(field));
    } else {
      distinct.back().type = MergeInferred(distinct.back().type, field.type, fallback);
    }
  }
  merged.children = std::move(distinct);
  return merged;
}

std::string InferredName(const Type& type, const char* struct_word) {
  if (type.kind == kArray) return "ARRAY<" + InferredName(type.children[0].type, struct_word) + ">";
  if (type.kind != kStruct) return ToUpper(TypeName(type));
  std::vector<std::string> fields;
  fields.reserve(type.children.size());
  for (const Field& field : type.children) {
    const bool plain =
        !field.name.empty() && std::isdigit(static_cast<uint8_t>(field.name[0])) == 0 &&
        std::ranges::all_of(field.name, [](uint8_t c) { return std::isalnum(c) != 0 || c == '_'; });
    const std::string name = plain ? field.name : "`" + Join(Split(field.name, '`'), "``") + "`";
    fields.push_back(name + ": " + InferredName(field.type, struct_word));
  }
  return Format("{}<{}>", struct_word, Join(fields, ", "));
}

}  // namespace sandur::analyzer
