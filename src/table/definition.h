#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/partitioning.h"
#include "core/schema.h"

namespace sandur {

// A condition that must be TRUE for every row.
struct CheckConstraint {
  std::string name;
  std::string sql;
  // A Delta invariant, which belongs to a field and cannot be dropped by name.
  bool is_invariant = false;
  bool operator==(const CheckConstraint&) const = default;
};

// Everything that DDL can set.
struct TableDefinition {
  Schema schema{};
  PartitionSpec partitioning{};
  std::vector<SortField> sort_order{};
  std::vector<FieldId> identifier_fields{};
  std::vector<CheckConstraint> checks{};
  std::optional<std::string> comment{};
  // Without those that only encode the members above. When staging, it may also hold instructions
  // that are never stored, such as `format-version` and `delta.minReaderVersion`.
  Properties properties{};

  bool operator==(const TableDefinition&) const = default;
};

}  // namespace sandur
