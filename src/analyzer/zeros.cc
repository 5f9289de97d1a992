#include "analyzer/zeros.h"

#include <algorithm>

namespace sandur::analyzer {
namespace {

bool HasFloating(const Type& type) {
  return type.IsFloating() || std::ranges::any_of(type.children, HasFloating, &Field::type);
}

void DropSigns(Datum& datum) {
  if (auto* real = std::get_if<double>(&datum.value); real != nullptr && *real == 0) *real = 0;
  std::ranges::for_each(datum.items, DropSigns);
}

Datum WithoutSigns(const Arguments& args) {
  Datum datum = args[0];
  DropSigns(datum);
  return datum;
}

}  // namespace

ExprPtr WithoutNegativeZeros(ExprPtr expr) {
  if (!HasFloating(expr->type)) return expr;
  Type type = expr->type;
  const char* sql = type.IsFloating() ? "$0 + 0" : "";
  return Share(
      {.type = std::move(type), .args = {std::move(expr)}, .sql = sql, .kernel = WithoutSigns});
}

}  // namespace sandur::analyzer
