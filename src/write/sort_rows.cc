#include "write/sort_rows.h"

#include <arrow/record_batch.h>

#include "core/text.h"
#include "datafile/arrow_bridge.h"
#include "sql/parser.h"
#include "table/function_scan.h"
#include "write/row_writer.h"

namespace sandur::write {
namespace {

std::vector<SortField> KeysOf(const TableDefinition& definition) {
  std::vector<SortField> keys;
  for (const PartitionField& field : definition.partitioning.fields) {
    if (field.transform.kind != Transform::Kind::kVoid)
      keys.push_back({.source_id = field.source_id, .transform = field.transform});
  }
  keys.insert(keys.end(), definition.sort_order.begin(), definition.sort_order.end());
  return keys;
}

}  // namespace

bool WantsSortedRows(const TableDefinition& definition) {
  const std::string mode =
      ToLower(GetText(definition.properties, "write.distribution-mode").value_or("none"));
  return !definition.sort_order.empty() || (mode != "none" && !KeysOf(definition).empty());
}

std::unique_ptr<BatchReader> SortRows(const WriteContext& write,
                                      std::unique_ptr<BatchReader> rows) {
  const Schema& schema = write.table->schema();
  const std::vector<SortField> keys = KeysOf(write.table->definition());

  // The keys travel as extra columns, so that transforms need no SQL form.
  std::vector<Field> fields;
  std::vector<std::string> selected;
  std::vector<std::string> ordering;
  for (const Field& field : schema.fields) {
    selected.push_back(Format("c{}", fields.size()));
    fields.push_back({.name = selected.back(), .type = field.type});
  }
  for (const SortField& key : keys) {
    ColumnHolding(schema, key.source_id);
    fields.push_back({.name = Format("c{}", fields.size()),
                      .type = key.transform.ResultType(schema.Find(key.source_id)->type)});
    ordering.push_back(Format("{} {} NULLS {}", fields.back().name, key.descending ? "DESC" : "ASC",
                              key.nulls_first ? "FIRST" : "LAST"));
  }
  const RowSourcePtr keyed = StreamSource(
      fields, ReaderOf([rows = std::move(rows), table = write.table, keys, fields]() -> Batch {
        const Batch batch = rows->Next();
        if (!batch) return nullptr;
        arrow::ArrayVector columns = batch->columns();
        for (const SortField& key : keys) {
          columns.push_back(
              ArrayOf(TransformColumn(batch, table->schema(), key.source_id, key.transform),
                      fields[columns.size()].type));
        }
        return arrow::RecordBatch::Make(ToArrow(fields), batch->num_rows(), std::move(columns));
      }));

  analyzer::Environment environment = write.environment;
  environment.find_relation = [&](const auto&, const auto&) {
    return analyzer::Relation{.source = keyed, .qualifier = {"keyed"}};
  };
  const sql::Statement statement = sql::ParseStatement(
      Format("SELECT {} FROM keyed ORDER BY {}", Join(selected, ", "), Join(ordering, ", ")));
  auto sorted = write.engine.Run(
      analyzer::AnalyzeQuery(environment, *std::get<sql::QueryStatement>(statement).query));
  return ReaderOf([sorted = std::move(sorted), names = ToArrow(schema.fields)]() -> Batch {
    const Batch batch = sorted->Next();
    return batch ? arrow::RecordBatch::Make(names, batch->num_rows(), batch->columns()) : nullptr;
  });
}

}  // namespace sandur::write
