#include <algorithm>
#include <nlohmann/json.hpp>

#include "command/compaction.h"
#include "command/listing.h"
#include "core/text.h"
#include "table/layout.h"
#include "write/compact_files.h"
#include "write/rewrite_files.h"
#include "write/zorder.h"

namespace sandur::command {
namespace {

constexpr const char* kMaxFileSize = "spark.databricks.delta.optimize.maxFileSize";
constexpr const char* kMinFileSize = "spark.databricks.delta.optimize.minFileSize";
constexpr const char* kDeletedRatio = "spark.databricks.delta.optimize.maxDeletedRowsRatio";
constexpr double kDefaultDeletedRatio = 0.05;

write::CompactionOptions OptionsFor(const Context& context, const LoadedTable& table,
                                    const sql::Optimize& statement) {
  const Properties& settings = context.settings->values();
  const std::optional<int64_t> asked = GetBytes(settings, kMaxFileSize);
  auto options = asked ? write::CompactionOptions::Sized(*asked)
                       : write::CompactionOptions::Default(
                             table.target.table->layout()->CompactedFileBytes(*table.snapshot),
                             table.snapshot->Rules());
  options.min_bytes =
      std::min(options.target_bytes, GetBytes(settings, kMinFileSize).value_or(options.min_bytes));
  options.hidden_share = GetShare(settings, kDeletedRatio).value_or(kDefaultDeletedRatio);
  options.clears_equality_deletes = true;
  options.zorder = ResolveZOrder(table, statement.zorder_by);
  options.rewrite_all = !options.zorder.empty();
  if (options.zorder.empty()) options.sort_order = table.snapshot->definition().sort_order;
  return options;
}

void Compact(const write::WriteContext& write, std::vector<DataFile> files,
             const write::CompactionOptions& options, Change& change) {
  std::vector<write::FileGroup> partitions =
      write::GroupByPartition(*write.table, std::move(files));
  if (!options.zorder.empty() && !partitions.empty() && partitions.back().partition) {
    std::erase_if(partitions, [&](const write::FileGroup& group) {
      return write::AreZOrdered(group.files, write.table->schema(), options.zorder,
                                options.target_bytes);
    });
  }
  write::CompactFiles(
      write, write::PlanCompaction(write.context, write.table, std::move(partitions), options),
      options, change);
}

Field StructColumn(std::string name, std::vector<Field> fields) {
  return {.name = std::move(name), .type = Type::Struct(std::move(fields))};
}

Field CountColumn(std::string name) { return ColumnOfKind(std::move(name), TypeKind::kLong); }

Field SizesColumn(std::string name) {
  return StructColumn(std::move(name), {CountColumn("min"), CountColumn("max"),
                                        ColumnOfKind("avg", TypeKind::kDouble),
                                        CountColumn("totalFiles"), CountColumn("totalSize")});
}

Cell SizesOf(const std::vector<DataFile>& files) {
  if (files.empty())
    return Cell::Nested({Value(), Value(), Value(0.0), Value(int64_t{0}), Value(int64_t{0})});
  const auto [least, most] = std::ranges::minmax_element(files, {}, &DataFile::size_bytes);
  int64_t total = 0;
  for (const DataFile& file : files) total += file.size_bytes;
  return Cell::Nested({Value(least->size_bytes), Value(most->size_bytes),
                       Value(static_cast<double>(total) / static_cast<double>(files.size())),
                       Value(std::ssize(files)), Value(total)});
}

// Those of Spark's metrics that do not describe its cluster.
Outcome Report(const Transaction& transaction, const Change& change, int64_t considered) {
  const int64_t partitions = std::ssize(write::GroupByPartition(*change.read, change.removed));
  const std::vector<std::pair<Field, Cell>> metrics = {
      {CountColumn("numFilesAdded"), Value(std::ssize(change.added))},
      {CountColumn("numFilesRemoved"), Value(std::ssize(change.removed))},
      {SizesColumn("filesAdded"), SizesOf(change.added)},
      {SizesColumn("filesRemoved"), SizesOf(change.removed)},
      {CountColumn("partitionsOptimized"), Value(partitions)},
      {CountColumn("numBatches"), Value(std::min<int64_t>(partitions, 1))},
      {CountColumn("totalConsideredFiles"), Value(considered)},
      {CountColumn("totalFilesSkipped"), Value(considered - std::ssize(change.removed))},
      {CountColumn("startTimeMs"), Value(transaction.environment().now_micros / 1000)},
      {CountColumn("endTimeMs"), Value(transaction.context().now_ms())}};
  std::vector<Field> fields;
  std::vector<Cell> values;
  for (const auto& [field, value] : metrics) {
    fields.push_back(field);
    values.push_back(value);
  }
  return Listing({TextColumn("path"), StructColumn("metrics", std::move(fields))},
                 {{Value(change.read->state().location), Cell::Nested(std::move(values))}});
}

}  // namespace

Outcome Run(Transaction& transaction, const sql::Optimize& statement) {
  const LoadedTable table = transaction.LoadToWrite(statement.table);
  std::vector<DataFile> files = FilesWhere(transaction, table, statement.where.get());
  const int64_t considered = std::ssize(files);
  Change change = NewCompaction(table, statement.where_sql);
  if (statement.purge) {
    change.description = "REORG";
    change.parameters["applyPurge"] = "true";
  } else {
    nlohmann::json columns = nlohmann::json::array();
    for (const sql::Name& name : statement.zorder_by) columns.push_back(Join(name.parts, "."));
    change.parameters.insert(
        {{"zOrderBy", columns.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)},
         {"clusterBy", "[]"},
         {"auto", "false"}});
  }
  const WriteSummary summary = CommitCompaction(
      transaction, table.target, change, Dangling::kDrop, [&](const write::WriteContext& write) {
        if (statement.purge) {
          write::RewriteFiles(write, write::FilesToPurge(write, std::move(files)), change);
        } else {
          Compact(write, std::move(files), OptionsFor(write.context, table, statement), change);
        }
      });
  Outcome outcome = Report(transaction, change, considered);
  outcome.summary = summary;
  return outcome;
}

}  // namespace sandur::command
