#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/schema.h"
#include "delta/json.h"
#include "table/definition.h"

namespace sandur::delta {

// Reads a `schemaString`. If `mapped`, struct fields have their recorded ids and physical names;
// every other field is left without an id.
std::vector<Field> ParseSchema(std::string_view text, bool mapped);
// Fields that have a physical name are written with their ids. Throws kUnsupportedDatatype for a
// type that Delta lacks.
std::string FormatSchema(const std::vector<Field>& fields);

// Delta's names for types that are not nested: "integer", "decimal(5,2)".
Type ParseTypeName(const std::string& name);
std::string TypeName(const Type& type);

// The invariants that the fields' metadata holds.
std::vector<CheckConstraint> InvariantsOf(const Schema& schema);

}  // namespace sandur::delta
