#include "command/listing.h"

#include <algorithm>
#include <utility>

#include "core/text.h"
#include "table/function_scan.h"

namespace sandur::command {
namespace {

bool MatchesChoice(std::string_view name, const std::string& choice) {
  const std::vector<std::string> pieces = Split(Trim(choice), '*');
  if (pieces.size() == 1) return name == pieces.front();
  if (!name.starts_with(pieces.front())) return false;
  name.remove_prefix(pieces.front().size());
  for (size_t i = 1; i + 1 < pieces.size(); ++i) {
    const size_t at = name.find(pieces[i]);
    if (at == std::string_view::npos) return false;
    name.remove_prefix(at + pieces[i].size());
  }
  return name.ends_with(pieces.back());
}

}  // namespace

Field ColumnOfKind(std::string name, TypeKind kind) {
  return {.name = std::move(name), .type = Type::Of(kind)};
}
Field TextColumn(std::string name) { return ColumnOfKind(std::move(name), TypeKind::kString); }

RowSourcePtr SourceOfRows(std::vector<Field> fields, const std::vector<Row>& rows) {
  Batch batch = BatchOfRows(fields, rows);
  return MemorySource(std::move(fields), {std::move(batch)});
}

Outcome Listing(std::vector<Field> fields, const std::vector<Row>& rows) {
  auto reader = ReaderOf(
      [batch = BatchOfRows(fields, rows)]() mutable { return std::exchange(batch, nullptr); });
  return {.fields = std::move(fields), .rows = std::move(reader)};
}

bool MatchesPattern(const std::string& name, const std::optional<std::string>& pattern) {
  return !pattern ||
         std::ranges::any_of(Split(FoldCase(*pattern), '|'), [&](const std::string& choice) {
           return MatchesChoice(FoldCase(name), choice);
         });
}

Outcome NameListing(std::string column, const std::vector<std::string>& names,
                    const std::optional<std::string>& pattern) {
  std::vector<Row> rows;
  for (const std::string& name : names) {
    if (MatchesPattern(name, pattern)) rows.push_back({Value(name)});
  }
  return Listing({TextColumn(std::move(column))}, rows);
}

Outcome PropertyListing(const Properties& properties) {
  std::vector<Row> rows;
  for (const auto& [key, value] : properties) rows.push_back({Value(key), Value(value)});
  return Listing({TextColumn("key"), TextColumn("value")}, rows);
}

}  // namespace sandur::command
