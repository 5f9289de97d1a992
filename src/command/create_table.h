#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "command/command.h"

namespace sandur::command {

using AnalyzeRows = std::function<analyzer::Query(const analyzer::InsertTarget&)>;

// Absolute, from LOCATION or the option `path`.
std::optional<std::string> LocationOf(const sql::CreateTable& statement);
// `existing` is the table that has the name, or null.
std::string ChooseFormat(const Transaction& transaction, const sql::CreateTable& statement,
                         const Target& target, const SnapshotPtr& existing);
// What the statement's clauses say, before a format has seen it.
TableDefinition Define(const Transaction& transaction, const sql::CreateTable& statement);

// Runs a CREATE TABLE whose columns are in `statement`. If there is a `rows`, the same commit
// fills the table. The table starts out as `then` would leave it.
std::optional<WriteSummary> CreateTable(Transaction& transaction, const sql::CreateTable& statement,
                                        const AnalyzeRows& rows,
                                        std::span<const sql::AlterTable> then = {});

}  // namespace sandur::command
