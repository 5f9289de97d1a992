#include "write/write_context.h"

#include <numeric>

#include "core/text.h"

namespace sandur::write {

size_t ColumnHolding(const Schema& schema, FieldId id) {
  const FieldChain chain = schema.ChainOf(id);
  if (chain.empty()) {
    throw Error(
        errc::kCorruptMetadata,
        Format("the table is partitioned or sorted by field {}, which its schema lacks", id))
        .Hint("Drop that partition field, or set another write order.");
  }
  return chain.front() - schema.fields.data();
}

std::vector<size_t> AllColumns(const Schema& schema) {
  std::vector<size_t> columns(schema.fields.size());
  std::iota(columns.begin(), columns.end(), size_t{0});
  return columns;
}

std::vector<Field> FieldsAt(const Schema& schema, const std::vector<size_t>& columns) {
  std::vector<Field> fields;
  fields.reserve(columns.size());
  for (const size_t column : columns) fields.push_back(schema.fields.at(column));
  return fields;
}

}  // namespace sandur::write
