#include "contract/contract.h"

#include <algorithm>

#include "command/alter_actions.h"
#include "command/create_table.h"
#include "command/definitions.h"
#include "core/text.h"
#include "sql/lexer.h"

namespace sandur::contract {
namespace {

Error NotAContract(std::string message) {
  return Error(errc::kInvalidContract, std::move(message))
      .Hint("A contract is one CREATE TABLE with its columns, perhaps followed by ALTERs of it.");
}

Error InFile(const Error& error, const std::string& path, const ScriptStatement& statement) {
  Error named = Error(error.code(), Format("{}: {}", path, error.message())).Hint(error.hint());
  if (!error.span()) return named;
  // Empty lines stand in for those above, so that the error shows the file's line number.
  const size_t above = statement.line - 1;
  return named.At({error.span()->begin + above, error.span()->end + above})
      .In(std::string(above, '\n') + statement.text);
}

class ContractReader {
 public:
  ContractReader(const command::Transaction& transaction, Contract& contract)
      : transaction_(transaction), contract_(contract), definition_(contract.definition) {}

  void Read(const ScriptStatement& source) {
    const sql::Statement statement = sql::ParseDeclaration(source.text);
    const bool first = contract_.statements.empty();
    contract_.statements.push_back(source);
    const auto* create = std::get_if<sql::CreateTable>(&statement);
    const auto* alter = std::get_if<sql::AlterTable>(&statement);
    if (first && create != nullptr && !create->columns.empty()) {
      ReadCreate(*create);
    } else if (!first && alter != nullptr) {
      ReadAlter(*alter);
    } else {
      throw NotAContract("this statement has no place here")
          .At(sql::Tokenize(source.text).front().span());
    }
  }

  void Finish() {
    if (contract_.statements.empty()) throw NotAContract("it holds no statement");
    WalkFields(definition_.schema.fields, [&](const FieldChain& chain) {
      if (auto names = former_names_.extract(chain.back()->id))
        contract_.former_names[PathOf(chain)] = std::move(names.mapped());
      if (auto keys = unset_metadata_.extract(chain.back()->id))
        contract_.unset_metadata[PathOf(chain)] = std::move(keys.mapped());
    });
    std::erase_if(contract_.unset_properties,
                  [&](const std::string& key) { return definition_.properties.contains(key); });
    for (const CheckConstraint& check : definition_.checks) {
      if (!check_names_.contains(check.name)) contract_.unnamed_checks.insert(check.name);
    }
    CheckRenames();
  }

 private:
  void ReadCreate(sql::CreateTable create) {
    // Spark's SHOW CREATE TABLE writes these among the properties.
    constexpr std::string_view kConstraintPrefix = "delta.constraints.";
    std::erase_if(create.properties, [&](const auto& property) {
      const auto& [key, value] = property;
      if (key == "comment") create.comment = value;
      if (!key.starts_with(kConstraintPrefix)) return key == "comment";
      create.checks.push_back({.name = key.substr(kConstraintPrefix.size()), .sql = value});
      return true;
    });
    if (create.provider && !IsTableFormat(create.provider->text)) {
      throw Error(errc::kInvalidContract, "a contract is for an Iceberg or a Delta table")
          .At(create.provider->span);
    }
    contract_.target = command::FindTarget(transaction_.workspace(), create.table);
    definition_ = command::Define(transaction_, create);
    for (const sql::RenamedFrom& rename : create.renames)
      former_names_[definition_.schema.Resolve(rename.column).id] = {rename.old_name};
    for (const sql::CheckDefinition& check : create.checks)
      check_names_.insert(FoldCase(check.name));
    contract_.create = std::move(create);
  }

  void ReadAlter(const sql::AlterTable& alter) {
    const std::string table = command::FindTarget(transaction_.workspace(), alter.table).Display();
    if (!EqualsIgnoreCase(table, contract_.target.Display()))
      throw NotAContract("this alters another table").At(alter.table.span);
    for (const sql::AlterAction& action : alter.actions) {
      const auto* change = std::get_if<sql::ChangeSchema>(&action);
      const bool renames =
          change != nullptr && std::holds_alternative<RenameColumn>(change->change);
      const Schema before = renames ? definition_.schema : Schema();
      command::ApplyAction(transaction_, definition_, action);
      if (renames) NoteRenames(before);
      NoteMentions(action);
    }
  }

  void NoteRenames(const Schema& before) {
    for (const FieldDifference& difference : DiffSchemas(before, definition_.schema)) {
      if (difference.Renamed())
        former_names_[difference.after->id].push_back(difference.before->name);
    }
  }

  void NoteMentions(const sql::AlterAction& action) {
    if (const auto* unset = std::get_if<sql::UnsetProperties>(&action)) {
      for (const std::string& key : unset->keys)
        contract_.unset_properties.insert(command::StoredKey(key));
    }
    if (const auto* unset = std::get_if<sql::UnsetColumnMetadata>(&action))
      unset_metadata_[definition_.schema.Resolve(unset->column.parts).id].insert_range(unset->keys);
    if (const auto* add = std::get_if<sql::AddConstraint>(&action))
      check_names_.insert(FoldCase(add->check.name));
  }

  // Names alone must tell whether a rename has been applied, and to which column.
  void CheckRenames() const {
    std::map<std::string, std::string> successors;
    for (const auto& [path, names] : contract_.former_names) {
      const std::string renamed = FoldCase(QuotePath(path));
      for (const std::string& name : names) {
        ColumnPath old_path = path;
        old_path.back() = name;
        const std::string old = FoldCase(QuotePath(old_path));
        if (old == renamed || successors.try_emplace(old, renamed).first->second == renamed)
          continue;
        throw Error(errc::kInvalidContract, Format("two columns are renamed from `{}`", name))
            .Hint("Remove the rename that every table has already had.");
      }
    }
    for (const auto& [start, first] : successors) {
      auto next = successors.find(first);
      for (size_t steps = 0; next != successors.end() && steps < successors.size(); ++steps) {
        if (next->first == start) {
          throw Error(errc::kInvalidContract,
                      Format("`{}` and `{}` trade names, so applying twice would trade them back",
                             start, first))
              .Hint("Go through a third name, in two versions of the contract.");
        }
        next = successors.find(next->second);
      }
    }
  }

  const command::Transaction& transaction_;
  Contract& contract_;
  TableDefinition& definition_;
  std::map<FieldId, std::vector<std::string>> former_names_;
  std::map<FieldId, std::set<std::string>> unset_metadata_;
  std::set<std::string> check_names_;
};

}  // namespace

Error Contract::Blame(const Error& error) const { return InFile(error, path, statements.front()); }

Contract ParseContract(const command::Transaction& transaction, const ContractFile& file,
                       const sql::VariableLookup& variables) {
  ScriptSplitter splitter;
  std::vector<ScriptStatement> statements = splitter.Feed(file.bytes);
  statements.append_range(splitter.Finish());
  Contract contract{.path = file.path};
  ContractReader reader(transaction, contract);
  ScriptStatement current;
  try {
    for (const ScriptStatement& statement : statements) {
      current = statement;
      current.text = sql::SubstituteVariables(statement.text, variables);
      reader.Read(current);
    }
    reader.Finish();
  } catch (const Error& error) {
    throw InFile(error, file.path, current);
  }
  return contract;
}

}  // namespace sandur::contract
