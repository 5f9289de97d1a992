#include "delta/commit_info.h"

#include "core/text.h"
#include "core/version.h"

namespace sandur::delta {
namespace {

struct Amount {
  int64_t files = 0;
  int64_t bytes = 0;
  int64_t rows = 0;
  int64_t vectors = 0;
};

Amount Measure(const std::vector<DataFile>& files) {
  Amount amount{std::ssize(files)};
  for (const DataFile& file : files) {
    amount.bytes += file.size_bytes;
    amount.rows += file.row_count.value_or(0);
    amount.vectors += std::ssize(file.deletes);
  }
  return amount;
}

bool RemovesMapping(const Change& change) {
  return change.staged && change.staged->state().needs_rewrite;
}

std::string OperationName(const Change& change) {
  if (RemovesMapping(change)) return "REMOVE COLUMN MAPPING";
  if (!change.description.empty()) return change.description;
  const std::string as_select = change.added.empty() ? "" : " AS SELECT";
  switch (change.operation) {
    case Operation::kCreate:
      return "CREATE TABLE" + as_select;
    case Operation::kReplace:
      return "CREATE OR REPLACE TABLE" + as_select;
    case Operation::kAlter:
      return "UPDATE SCHEMA";
    case Operation::kAppend:
    case Operation::kOverwrite:
      return "WRITE";
    case Operation::kUpdate:
      return "UPDATE";
    case Operation::kDelete:
      return "DELETE";
    case Operation::kRewrite:
      return "OPTIMIZE";
  }
  return "";
}

// Values are text, which for lists and maps is JSON.
Properties Parameters(const Change& change) {
  const TableDefinition& table = (change.staged ? change.staged : change.read)->definition();
  Json partition_columns = Json::array();
  for (const PartitionField& field : table.partitioning.fields)
    partition_columns.push_back(field.name);

  Properties parameters = change.parameters;
  if (const auto given = parameters.find("predicate");
      given != parameters.end() && !given->second.starts_with('[')) {
    given->second = Dump(Json::array({given->second}));
  }
  const Operation operation = change.operation;
  if (operation == Operation::kCreate || operation == Operation::kReplace) {
    parameters.try_emplace("partitionBy", Dump(partition_columns));
    parameters.try_emplace("clusterBy", "[]");
    parameters.try_emplace("properties", Dump(table.properties));
    if (table.comment) parameters.try_emplace("description", *table.comment);
  } else if (operation == Operation::kAppend || operation == Operation::kOverwrite) {
    parameters.try_emplace("mode", operation == Operation::kAppend ? "Append" : "Overwrite");
    parameters.try_emplace("partitionBy", Dump(partition_columns));
  } else if (operation == Operation::kUpdate || operation == Operation::kDelete) {
    parameters.try_emplace("predicate", "[]");
  }
  return parameters;
}

Properties Metrics(const Change& change) {
  const Amount added = Measure(change.added);
  const Amount removed = Measure(change.removed);
  const Operation operation = change.operation;
  Properties metrics;
  const auto set = [&](const char* name, int64_t value) { metrics[name] = std::to_string(value); };

  if (RemovesMapping(change)) {
    set("numRewrittenFiles", removed.files);
    set("numOutputBytes", added.bytes);
    set("numRemovedBytes", removed.bytes);
    set("numCopiedRows", added.rows);
    set("numDeletionVectorsRemoved", removed.vectors);
    return metrics;
  }
  const bool edits = operation == Operation::kUpdate || operation == Operation::kDelete;
  if (edits || operation == Operation::kRewrite) {
    set("numAddedFiles", added.files);
    set("numAddedBytes", added.bytes);
    set("numDeletionVectorsRemoved", removed.vectors);
  } else if (added.files > 0 || operation == Operation::kAppend ||
             operation == Operation::kOverwrite) {
    set("numFiles", added.files);
    set("numOutputRows", added.rows);
    set("numOutputBytes", added.bytes);
  }
  if (edits || removed.files > 0) {
    set("numRemovedFiles", removed.files);
    set("numRemovedBytes", removed.bytes);
  }
  if (edits) {
    const bool updates = operation == Operation::kUpdate;
    set(updates ? "numUpdatedRows" : "numDeletedRows",
        updates ? change.counts.rows_updated : change.counts.rows_deleted);
    set("numCopiedRows", added.rows - change.counts.rows_updated);
    set("numAddedChangeFiles", std::ssize(change.change_files));
    set("numDeletionVectorsAdded", 0);
    set("numDeletionVectorsUpdated", 0);
  }
  return metrics;
}

}  // namespace

Json DescribeOperation(const Change& change) {
  Json info;
  info["operation"] = OperationName(change);
  info["operationParameters"] = Parameters(change);
  info["operationMetrics"] = Metrics(change);
  if (change.read && change.read->state().version)
    info["readVersion"] = *change.read->state().version;
  info["isolationLevel"] =
      change.operation == Operation::kRewrite ? "SnapshotIsolation" : "Serializable";
  info["isBlindAppend"] = !change.read_filter && change.removed.empty();
  info["engineInfo"] = Format("Sandur/{}", EngineVersion());
  return info;
}

}  // namespace sandur::delta
