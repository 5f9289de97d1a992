#pragma once

#include <arrow/type_fwd.h>

#include <cstddef>
#include <string>
#include <vector>

#include "datafile/file_schema.h"
#include "datafile/parquet_writer.h"
#include "datafile/thrift.h"

namespace sandur::datafile {

// One field on the way from the top of a schema to a leaf.
struct Step {
  // Among its siblings.
  size_t position = 0;
  TypeKind kind = TypeKind::kNull;
  bool optional = false;
  Levels levels{};
  // Dotted, for errors.
  std::string name{};
};

// A column of a file being written.
struct LeafColumn {
  // None for the parts of a variant.
  FieldId id = kNoFieldId;
  Type type;
  LeafType stored;
  std::vector<Step> steps;
  std::vector<std::string> path_in_schema;

  size_t top_level_position() const { return steps.front().position; }
  const Levels& levels() const { return steps.back().levels; }
  const std::string& name() const { return steps.back().name; }
};

// How a layout's fields are stored.
struct WriteSchema {
  // Throws kUnsupportedDatatype for what Parquet cannot hold.
  explicit WriteSchema(const FileLayout& layout);

  thrift::List elements{thrift::Wire::kStruct};
  std::vector<LeafColumn> leaves;
};

// The fields inside a type as they are stored, which gives a variant two.
const std::vector<Field>& StoredChildren(const Type& type);

// Throws unless the arrays' buffers can be read as those of ToArrow(type). Names do not matter.
void CheckLayout(const arrow::DataType& layout, const Field& field);

}  // namespace sandur::datafile
