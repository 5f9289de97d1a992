#pragma once

#include <vector>

#include "core/partitioning.h"
#include "core/schema.h"
#include "iceberg/json.h"

// Schemas, partition specs and sort orders as table metadata spells them.
namespace sandur::iceberg {

// Throws kUnsupportedTableFeature for a type or initial default that cannot be read.
std::vector<Field> FieldsFromJson(const Json& schema);
std::vector<FieldId> IdentifierFieldsFromJson(const Json& schema);
// Without its `schema-id`. Declared types and column metadata are left out.
Json SchemaToJson(const std::vector<Field>& fields, const std::vector<FieldId>& identifier_fields);
// Whether a field's write default is a nested value, which is kept but cannot be applied.
bool HasNestedWriteDefault(const Field& field);

inline constexpr FieldId kFirstPartitionFieldId = 1000;

PartitionSpec SpecFromJson(const Json& spec);
Json SpecFieldsToJson(const PartitionSpec& spec);

std::vector<SortField> SortFieldsFromJson(const Json& order);
Json SortFieldsToJson(const std::vector<SortField>& order);

}  // namespace sandur::iceberg
