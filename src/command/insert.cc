#include "command/insert.h"

#include <algorithm>

#include "command/definitions.h"
#include "command/row_change.h"
#include "command/schema_merge.h"
#include "core/text.h"
#include "write/edit_rows.h"
#include "write/insert_rows.h"

namespace sandur::command {
namespace {

using Evolve = Insertion::Evolve;

// A definition with the source's columns, keeping the partitioning of those that remain.
TableDefinition Overwritten(const Transaction& transaction, const TableDefinition& old,
                            const std::vector<Field>& source) {
  TableDefinition wanted{.schema = Schema::Numbered(AsNewColumns(source, false)),
                         .checks = old.checks,
                         .comment = old.comment,
                         .properties = old.properties};
  for (const PartitionField& field : old.partitioning.fields) {
    if (const Field* kept = wanted.schema.Find(PathOf(old.schema.ChainOf(field.source_id)));
        kept != nullptr && field.transform.kind != Transform::Kind::kVoid) {
      wanted.partitioning.fields.push_back({.source_id = kept->id, .transform = field.transform});
    }
  }
  std::vector<std::string> dropped = NamesOf(old.schema.fields);
  std::erase_if(dropped,
                [&](const std::string& name) { return IndexOfName(source, name).has_value(); });
  if (!dropped.empty())
    transaction.context().notice(
        Format("overwriteSchema drops the columns `{}`.", Join(dropped, "`, `")));
  return wanted;
}

// Null if the schema stays as it is.
SnapshotPtr StageEvolution(const Transaction& transaction, const LoadedTable& table,
                           const Insertion& insertion) {
  const TableDefinition& old = table.snapshot->definition();
  const std::optional<bool> table_allows = GetFlag(old.properties, "sandur.schema.autoMerge");
  const bool setting_asks = GetFlag(transaction.context().settings->values(),
                                    "spark.databricks.delta.schema.autoMerge.enabled") == true;
  if (insertion.evolve == Evolve::kIfTableAsks && !table_allows.value_or(setting_asks))
    return nullptr;

  const std::vector<Field> source = insertion.source_fields();
  const bool overwrite = insertion.evolve == Evolve::kOverwriteSchema;
  TableDefinition wanted = old;
  if (!overwrite) wanted.schema = MergeSchema(old.schema, source);
  if (overwrite ? SameType(Type::Struct(source), Type::Struct(old.schema.fields))
                : wanted.schema == old.schema)
    return nullptr;
  if (table_allows == false) {
    throw Error(
        errc::kInvalidSchemaChange,
        Format("the write would change the schema of {}, whose delta.schema.autoMerge is false",
               table.target.Display()))
        .Hint("Change the schema with ALTER TABLE first.");
  }
  CheckStorable({.schema = {.fields = source}});
  if (overwrite)
    return transaction.Stage(table, Overwritten(transaction, old, source), StageMode::kReplace);
  return transaction.Stage(table, std::move(wanted), StageMode::kAlter);
}

// The source's columns under the names of the columns that they fill.
std::vector<Field> AsFilled(std::vector<Field> source, const sql::Insert& statement,
                            const Schema& schema) {
  for (size_t i = 0; i < source.size() && !statement.by_name; ++i) {
    if (i < statement.columns.size()) {
      source[i].name = statement.columns[i].parts.front();
    } else if (statement.columns.empty() && i < schema.fields.size()) {
      source[i] = schema.fields[i];
    }
  }
  return source;
}

}  // namespace

WriteSummary Insert(Transaction& transaction, const LoadedTable& table,
                    const Insertion& insertion) {
  Change change{.operation = insertion.overwrite ? Operation::kOverwrite : Operation::kAppend,
                .read = table.snapshot};
  change.staged = StageEvolution(transaction, table, insertion);
  StagedFiles staged(transaction.context(), table.snapshot->state().location);
  const write::WriteContext write =
      transaction.BeginWrite(table.target, change.staged ? change.staged : table.snapshot, staged);
  if (insertion.overwrite) RequireMutableRows(write);

  write::Inserted inserted =
      write::InsertRows(write, insertion.rows({.table = write.table_name,
                                               .fields = write.table->schema().fields,
                                               .policy = transaction.PolicyFor(*write.table)}));
  if (inserted.definition)
    change.staged = write.table->Stage(std::move(*inserted.definition), StageMode::kAlter);
  if (insertion.overwrite) write::RemoveAllFiles(transaction.context(), change);
  change.added = std::move(inserted.files);
  change.counts.rows_inserted = inserted.row_count;
  return transaction.Commit(*table.target.table, std::move(change), staged);
}

Outcome Run(Transaction& transaction, const sql::Insert& statement) {
  const LoadedTable table = transaction.Load(statement.table);
  const std::string mode =
      GetText(transaction.context().settings->values(), "spark.sql.sources.partitionOverwriteMode")
          .value_or("static");
  const bool partitioned = !table.snapshot->definition().partitioning.fields.empty();
  if (statement.replace_where ||
      (statement.overwrite && partitioned &&
       (!statement.static_partitions.empty() || ToLower(mode) != "static"))) {
    throw Error(errc::kUnsupportedFeature,
                "overwriting only some rows or partitions is not supported")
        .Hint("DELETE those rows and then INSERT, or overwrite the whole table.");
  }
  for (const sql::Assignment& constant : statement.static_partitions) {
    const FieldId id = ResolveColumn(table.snapshot->schema(), constant.column).id;
    if (!std::ranges::contains(table.snapshot->definition().partitioning.fields, id,
                               &PartitionField::source_id)) {
      throw Error(errc::kInvalidPartitioning,
                  Format("`{}` is not a partition column", Join(constant.column.parts, ".")))
          .At(constant.column.span);
    }
  }
  const analyzer::Environment& environment = transaction.environment();
  const Insertion insertion{
      .rows =
          [&](analyzer::InsertTarget target) {
            target.columns = statement.columns.empty() ? nullptr : &statement.columns;
            target.by_name = statement.by_name;
            target.constants =
                statement.static_partitions.empty() ? nullptr : &statement.static_partitions;
            return analyzer::AnalyzeInsert(environment, *statement.source, target);
          },
      .source_fields =
          [&] {
            return AsFilled(analyzer::AnalyzeQuery(environment, *statement.source).output,
                            statement, table.snapshot->schema());
          },
      .overwrite = statement.overwrite,
      .evolve = statement.schema_evolution ? Evolve::kMergeSchema : Evolve::kIfTableAsks};
  return {.summary = Insert(transaction, table, insertion)};
}

}  // namespace sandur::command
