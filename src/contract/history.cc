#include "contract/history.h"

#include "contract/difference.h"
#include "core/text.h"
#include "core/value_text.h"

namespace sandur::contract {
namespace {

ContractChange FirstSchema(const Schema& schema) {
  std::vector<std::string> columns;
  for (const Field& field : schema.fields)
    columns.push_back(Format("{} {}", QuoteName(field.name), ToString(field.type)));
  return ChangeOf(rule::kCreateTable, "the oldest schema on record has " + Join(columns, ", "));
}

std::vector<ContractChange> Changes(const SchemaVersion& before, const SchemaVersion& after) {
  const Intent everything{
      .removes_metadata = [](const ColumnPath&, const std::string&) { return true; },
      .respells_name = [](const ColumnPath&) { return true; }};
  const Matches matches = MatchVersions(before.schema, after.schema, after.has_stable_ids);
  std::vector<ContractChange> changes;
  for (const Difference& difference :
       CompareColumns(before.schema, after.schema, matches, everything))
    changes.push_back(difference.ToChange());
  return changes;
}

}  // namespace

std::vector<SchemaRevision> History(command::Transaction& transaction, const sql::Name& table) {
  const std::vector<SchemaVersion> schemas = transaction.Load(table).target.table->SchemaHistory();
  const auto time_text = [&](int64_t ms) {
    return FormatValue(ms * 1000, Type::Of(TypeKind::kTimestamp),
                       transaction.context().settings->time_zone());
  };
  std::vector<SchemaRevision> history;
  for (size_t i = 0; i < schemas.size(); ++i) {
    SchemaRevision revision{.version = schemas[i].version,
                            .time = schemas[i].timestamp_ms.transform(time_text),
                            .changes = i == 0 ? std::vector{FirstSchema(schemas[0].schema)}
                                              : Changes(schemas[i - 1], schemas[i])};
    if (!revision.changes.empty()) history.push_back(std::move(revision));
  }
  return history;
}

}  // namespace sandur::contract
