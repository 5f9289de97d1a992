#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "command/transaction.h"
#include "sandur/contract.h"
#include "sandur/script.h"
#include "sql/parser.h"

namespace sandur::contract {

// What one file says of its table.
struct Contract {
  std::string path;
  // As written, the CREATE TABLE first.
  std::vector<ScriptStatement> statements{};
  sql::CreateTable create{};
  command::Target target{};
  // After the file's ALTERs, and before a format has seen it.
  TableDefinition definition{};
  // By the fields' final paths, the latest name last.
  std::map<ColumnPath, std::vector<std::string>> former_names{};
  // What an UNSET names. Whatever else the file leaves out is left alone.
  std::map<ColumnPath, std::set<std::string>> unset_metadata{};
  std::set<std::string> unset_properties{};
  // Constraints that were given a name only because they must have one.
  std::set<std::string> unnamed_checks{};

  // The error, as a fault of this file.
  Error Blame(const Error& error) const;
};

// Throws, naming the file and the line, unless it is a contract.
Contract ParseContract(const command::Transaction& transaction, const ContractFile& file,
                       const sql::VariableLookup& variables);

}  // namespace sandur::contract
