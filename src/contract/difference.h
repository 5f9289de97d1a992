#pragma once

#include <functional>
#include <string>
#include <vector>

#include "contract/contract.h"
#include "contract/matching.h"
#include "contract/rules.h"

// What differs between two definitions, as ALTER TABLE actions. No format has had its say yet.
namespace sandur::contract {

// In an order in which each action finds what it needs.
enum class Phase {
  kProperties,
  // Removes what holds a column's name or type fixed.
  kRelease,
  kRename,
  kAlter,
  kAdd,
  kLayout,
  kDrop,
  kDefault,
  kTighten,
  kIdentify,
};

struct Difference {
  Phase phase;
  Rule rule;
  std::string message;
  // Each follows "ALTER TABLE t". Empty if no statement can make the change.
  std::vector<std::string> actions{};
  ColumnPath column{};
  // A constraint's name or a property's key.
  std::string item{};

  ContractChange ToChange() const;
};

// What is only a difference if a contract says so.
struct Intent {
  std::function<bool(const ColumnPath&, const std::string& key)> removes_metadata;
  std::function<bool(const ColumnPath&)> respells_name;
};

std::vector<Difference> CompareColumns(const Schema& before, const Schema& after,
                                       const Matches& matches, const Intent& intent);
// Everything but columns. `wanted` is the contract's definition as the table's format stores it.
std::vector<Difference> CompareTables(const TableState& table, const TableDefinition& wanted,
                                      const Matches& matches, const Contract& contract);
Difference SetProperty(const std::string& key, const std::string& value);

// Ignores spaces, comments, the case and quoting of names, and parentheses around the whole.
bool SameExpression(const std::optional<std::string>& a, const std::optional<std::string>& b);

}  // namespace sandur::contract
