#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sandur/arrow_stream.h"

namespace sandur {

struct Column {
  std::string name;
  // In Spark SQL's spelling: "bigint", "decimal(10,2)", "struct<x: double NOT NULL>".
  std::string type;
  bool nullable = true;
  std::optional<std::string> comment{};
  std::map<std::string, std::string> metadata{};
};

class SchemaBuilder {
 public:
  // Throws if the type does not parse or the name is taken.
  SchemaBuilder& Add(Column column);

  // A stream with this schema and no rows. Session::Write makes a table of it that keeps the
  // nullability, comments and metadata.
  ArrowStream EmptyStream() const;

 private:
  std::vector<Column> columns_;
};

}  // namespace sandur
