#include "table/files/file_set.h"

#include <algorithm>

#include "core/text.h"

namespace sandur::files {

std::optional<size_t> FindColumn(const std::vector<Field>& fields, std::string_view label) {
  if (const std::optional<size_t> index = IndexOfName(fields, label)) return index;
  std::string name(Trim(label));
  if (const std::optional<size_t> index = IndexOfName(fields, name)) return index;
  std::ranges::replace_if(name, [](char c) { return c == ' ' || c == '-'; }, '_');
  return IndexOfName(fields, name);
}

Field ColumnFor(const std::vector<Field>& fields, std::string_view label) {
  const std::optional<size_t> index = FindColumn(fields, label);
  if (!index) return {.name = std::string(label), .type = Type::Of(TypeKind::kString)};
  return {.name = fields[*index].name, .type = fields[*index].type};
}

}  // namespace sandur::files
