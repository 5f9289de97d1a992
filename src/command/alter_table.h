#pragma once

#include <span>
#include <string>

#include "command/command.h"

namespace sandur::command {

struct Alteration {
  // With the field ids of the table before.
  TableDefinition wanted;
  SnapshotPtr after;
  // For the history.
  std::string description;
};

// What the statements would make of the table, if its rows allow. Reads and writes no file.
Alteration StageAlteration(const Transaction& transaction, const LoadedTable& table,
                           std::span<const sql::AlterTable> statements);
// Staging may turn a request into a change that the definition does not show, such as a version.
bool ChangesAnything(const TableState& before, const TableState& after);

// Runs the statements in order, as one commit.
WriteSummary AlterTable(const Transaction& transaction, const LoadedTable& table,
                        std::span<const sql::AlterTable> statements);

}  // namespace sandur::command
