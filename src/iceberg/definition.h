#pragma once

#include "iceberg/metadata.h"
#include "table/definition.h"

// What Iceberg has no place for is kept in table properties, by field id, so that it outlives
// changes made by engines that know nothing of it:
//   sandur.column.<id>.type            a declared type, such as varchar(5)
//   sandur.column.<id>.metadata.<key>  a user's annotation
//   sandur.constraint.<name>           a CHECK, as a JSON list of SQL pieces and columns
namespace sandur::iceberg {

// The table's definition under one of its schemas.
TableDefinition DefinitionOf(const TableMetadata& metadata, int32_t schema_id);

// The properties to store for `after`. Throws kColumnInUse if it keeps a constraint of `before` and
// drops one of that constraint's columns.
Properties StoredProperties(const TableDefinition& before, const TableDefinition& after);

}  // namespace sandur::iceberg
