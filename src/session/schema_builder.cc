#include "sandur/schema_builder.h"

#include <algorithm>

#include "core/schema.h"
#include "session/streams.h"
#include "sql/parser.h"
#include "table/function_scan.h"

namespace sandur {
namespace {

Field AsField(const Column& column) {
  try {
    return {.name = column.name,
            .type = sql::ParseType(column.type),
            .nullable = column.nullable,
            .comment = column.comment,
            .metadata = column.metadata};
  } catch (const Error& error) {
    throw error.In(column.type);
  }
}

}  // namespace

SchemaBuilder& SchemaBuilder::Add(Column column) {
  std::vector<Field> fields = {AsField(column)};
  for (const Column& other : columns_) fields.push_back({.name = other.name});
  CheckUniqueNames(fields);
  columns_.push_back(std::move(column));
  return *this;
}

ArrowStream SchemaBuilder::EmptyStream() const {
  std::vector<Field> fields(columns_.size());
  std::ranges::transform(columns_, fields.begin(), AsField);
  return ExportRows(fields, ReaderOf([] { return Batch(); }), true);
}

}  // namespace sandur
