#include <algorithm>
#include <ranges>

#include "command/compaction.h"
#include "command/definitions.h"
#include "command/listing.h"
#include "command/procedure.h"
#include "core/text.h"
#include "sql/parser.h"
#include "sql/rewrite_order.h"
#include "table/layout.h"
#include "write/compact_files.h"
#include "write/merge_deletes.h"

namespace sandur::command {
namespace {

using Kind = Procedure::Parameter::Kind;

constexpr int64_t kDefaultMinInputFiles = 5;
constexpr double kDefaultDeleteRatio = 0.3;
constexpr int64_t kDefaultMaxCommits = 10;

// Some only tune Spark's cluster, and change nothing here.
const std::vector<std::string> kDeleteFileOptions = {"max-concurrent-file-group-rewrites",
                                                     "max-file-group-input-files",
                                                     "max-file-group-size-bytes",
                                                     "max-file-size-bytes",
                                                     "max-files-to-rewrite",
                                                     "min-file-size-bytes",
                                                     "min-input-files",
                                                     "partial-progress.enabled",
                                                     "partial-progress.max-commits",
                                                     "rewrite-all",
                                                     "rewrite-job-order",
                                                     "target-file-size-bytes"};
const std::vector<std::string> kMoreDataFileOptions = {"compression-factor",
                                                       "delete-file-threshold",
                                                       "delete-ratio-threshold",
                                                       "max-output-size",
                                                       "output-spec-id",
                                                       "partial-progress.max-failed-commits",
                                                       "remove-dangling-deletes",
                                                       "shuffle-partitions-per-file",
                                                       "use-starting-sequence-number",
                                                       "var-length-contribution"};

Error BadArgument(const Arguments& arguments, std::string message) {
  return Error(errc::kInvalidArgument, std::move(message)).At(arguments.span());
}

Properties OptionsOf(const Arguments& arguments, const std::vector<std::string>& known) {
  Properties options = arguments.Find<Properties>("options").value_or(Properties());
  for (const auto& [key, value] : options) {
    if (std::ranges::contains(known, key)) continue;
    throw BadArgument(arguments, Format("no option named `{}`", key))
        .Suggest(ClosestNames(key, known))
        .Hint(Format("The options are {}.", Join(known, ", ")));
  }
  return options;
}

LoadedTable LoadToWrite(Transaction& transaction, const Arguments& arguments) {
  RequireWritable(transaction.context());
  sql::Name name = arguments.TableName(transaction.workspace());
  if (const auto branch = arguments.Find<std::string>("branch"))
    name.parts.push_back("branch_" + *branch);
  return transaction.LoadToWrite(name);
}

// Runs `read` on SQL that came in an argument, to which its errors then point.
template <typename Read>
auto InText(const std::string& text, const Read& read) {
  try {
    return read();
  } catch (const Error& error) {
    throw error.In(text);
  }
}

std::vector<DataFile> ChosenFiles(const Transaction& transaction, const LoadedTable& table,
                                  const std::string& where) {
  if (where.empty()) return FilesWhere(transaction, table, nullptr);
  return InText(where,
                [&] { return FilesWhere(transaction, table, sql::ParseExpression(where).get()); });
}

void ReadSortOrder(const LoadedTable& table, const std::string& text,
                   write::CompactionOptions& options) {
  const sql::RewriteOrder order = sql::ParseRewriteOrder(text);
  options.zorder = ResolveZOrder(table, order.zorder);
  for (const sql::WriteOrderItem& item : order.items) {
    options.sort_order.push_back(
        {.source_id = ResolveTransform(table.snapshot->schema(), item.term),
         .transform = item.term.transform,
         .descending = item.descending,
         .nulls_first = item.nulls_first});
  }
}

void ReadStrategy(const Arguments& arguments, const LoadedTable& table,
                  write::CompactionOptions& options) {
  const auto order = arguments.Find<std::string>("sort_order");
  const std::string strategy =
      ToLower(arguments.Find<std::string>("strategy").value_or(order ? "sort" : "binpack"));
  if (strategy != "binpack" && strategy != "sort") {
    throw BadArgument(arguments, Format("no strategy named {}", QuoteString(strategy)))
        .Hint("Use 'binpack', or 'sort', whose sort_order may be 'zorder(a, b)'.");
  }
  if (strategy == "binpack") {
    if (order) throw BadArgument(arguments, "a sort_order needs the strategy 'sort'");
  } else if (order) {
    InText(*order, [&] { ReadSortOrder(table, *order, options); });
  } else if (options.sort_order = table.snapshot->definition().sort_order;
             options.sort_order.empty()) {
    throw BadArgument(arguments, Format("{} has no sort order", table.target.Display()))
        .Hint("Give one with sort_order => 'a, b DESC'.");
  }
}

write::CompactionOptions CompactionOptionsOf(const Arguments& arguments, const LoadedTable& table,
                                             const Properties& given) {
  const std::optional<int64_t> asked = GetBytes(given, "target-file-size-bytes");
  auto options = asked ? write::CompactionOptions::Sized(*asked)
                       : write::CompactionOptions::Default(
                             table.target.table->layout()->CompactedFileBytes(*table.snapshot),
                             table.snapshot->Rules());
  const int64_t target = options.target_bytes;
  options.min_bytes = GetInteger(given, "min-file-size-bytes").value_or(options.min_bytes);
  options.max_bytes = GetBytes(given, "max-file-size-bytes")
                          .value_or(target > INT64_MAX / 2 ? INT64_MAX : target * 2 - target / 5);
  if (options.min_bytes > target || options.max_bytes < target) {
    throw BadArgument(arguments, Format("the target file size, {}, must lie between "
                                        "min-file-size-bytes, {}, and max-file-size-bytes, {}",
                                        target, options.min_bytes, options.max_bytes))
        .Hint("Set target-file-size-bytes too.");
  }
  options.min_input_files = GetInteger(given, "min-input-files", 1).value_or(kDefaultMinInputFiles);
  options.hidden_share = GetShare(given, "delete-ratio-threshold").value_or(kDefaultDeleteRatio);
  options.delete_count = GetInteger(given, "delete-file-threshold").value_or(INT64_MAX);
  options.rewrite_all = GetFlag(given, "rewrite-all").value_or(false);
  options.max_group_bytes = GetBytes(given, "max-file-group-size-bytes").value_or(INT64_MAX);
  options.max_group_files = GetInteger(given, "max-file-group-input-files", 1).value_or(INT64_MAX);
  options.max_files = GetInteger(given, "max-files-to-rewrite", 1).value_or(INT64_MAX);
  const int32_t spec_id = table.snapshot->definition().partitioning.id;
  if (GetInteger(given, "output-spec-id").value_or(spec_id) != spec_id) {
    throw Error(errc::kUnsupportedFeature,
                Format("files can be rewritten only into the current partition spec, {}", spec_id))
        .At(arguments.span())
        .Hint("Leave output-spec-id out, or change the table's partitioning first.");
  }
  ReadStrategy(arguments, table, options);
  return options;
}

Field IntColumn(std::string name) { return ColumnOfKind(std::move(name), TypeKind::kInt); }
Field LongColumn(std::string name) { return ColumnOfKind(std::move(name), TypeKind::kLong); }

Replacement DeletesReplaced(const Context& context, const LoadedTable& table, const Change& change,
                            const WriteSummary& summary) {
  if (!summary.committed || !summary.version) return {};
  try {
    return table.target.table->layout()->DeletesReplacedBy(change, *summary.version);
  } catch (const Error& error) {
    context.notice(Format("The rewrite is committed, but its delete files were not counted: {}",
                          error.message()));
    return {};
  }
}

Outcome RewriteDataFiles(Transaction& transaction, const Arguments& arguments) {
  std::vector<std::string> known = kDeleteFileOptions;
  known.append_range(kMoreDataFileOptions);
  const Properties given = OptionsOf(arguments, known);
  const LoadedTable table = LoadToWrite(transaction, arguments);
  const write::CompactionOptions options = CompactionOptionsOf(arguments, table, given);
  const bool partial = GetFlag(given, "partial-progress.enabled").value_or(false);
  const int64_t most_commits =
      partial ? GetInteger(given, "partial-progress.max-commits", 1).value_or(kDefaultMaxCommits)
              : 1;
  int64_t failures_left =
      partial ? GetInteger(given, "partial-progress.max-failed-commits").value_or(most_commits) : 0;
  const Dangling dangling =
      GetFlag(given, "remove-dangling-deletes") == true ? Dangling::kDrop : Dangling::kLeaveIfIdle;
  const std::string where = arguments.Find<std::string>("where").value_or("");
  const std::vector<write::FileGroup> groups = write::PlanCompaction(
      transaction.ContextOf(*table.snapshot), table.snapshot,
      write::GroupByPartition(*table.snapshot, ChosenFiles(transaction, table, where)), options);

  Replacement data;
  int64_t failed_files = 0;
  int64_t removed_deletes = 0;
  WriteSummary total{.version = table.snapshot->state().version};
  const size_t commits = std::clamp<int64_t>(std::ssize(groups), 1, most_commits);
  for (size_t i = 0; i < commits; ++i) {
    const size_t first = i * groups.size() / commits;
    const auto some = std::span(groups).subspan(first, (i + 1) * groups.size() / commits - first);
    Change change = NewCompaction(table, where);
    WriteSummary summary;
    try {
      summary = CommitCompaction(transaction, table.target, change, dangling,
                                 [&](const write::WriteContext& write) {
                                   write::CompactFiles(write, some, options, change);
                                 });
    } catch (const Error& error) {
      if (error.code() != errc::kConcurrentModification || failures_left-- == 0) throw;
      failed_files += std::ssize(change.removed);
      continue;
    }
    if (!summary.committed) continue;
    data.removed += summary.files_removed;
    data.added += summary.files_added;
    for (const DataFile& file : change.removed) data.removed_bytes += file.size_bytes;
    removed_deletes += DeletesReplaced(transaction.context(), table, change, summary).removed;
    total = {.files_added = data.added,
             .files_removed = data.removed,
             .committed = true,
             .version = summary.version};
  }
  Outcome outcome =
      Listing({IntColumn("rewritten_data_files_count"), IntColumn("added_data_files_count"),
               LongColumn("rewritten_bytes_count"), IntColumn("failed_data_files_count"),
               IntColumn("removed_delete_files_count")},
              {{Value(data.removed), Value(data.added), Value(data.removed_bytes),
                Value(failed_files), Value(removed_deletes)}});
  outcome.summary = total;
  return outcome;
}

Outcome RewritePositionDeleteFiles(Transaction& transaction, const Arguments& arguments) {
  const Properties given = OptionsOf(arguments, kDeleteFileOptions);
  const LoadedTable table = LoadToWrite(transaction, arguments);
  const write::DeleteMerging merging{
      .min_input_files = GetInteger(given, "min-input-files", 1).value_or(kDefaultMinInputFiles),
      .rewrite_all = GetFlag(given, "rewrite-all").value_or(false)};
  const std::string where = arguments.Find<std::string>("where").value_or("");
  Change change = NewCompaction(table, where);
  const WriteSummary summary = CommitCompaction(
      transaction, table.target, change, Dangling::kDrop, [&](const write::WriteContext& write) {
        write::MergePositionDeletes(write, ChosenFiles(transaction, table, where), merging, change);
      });
  const Replacement deletes = DeletesReplaced(transaction.context(), table, change, summary);
  Outcome outcome =
      Listing({IntColumn("rewritten_delete_files_count"), IntColumn("added_delete_files_count"),
               LongColumn("rewritten_bytes_count"), LongColumn("added_bytes_count")},
              {{Value(deletes.removed), Value(deletes.added), Value(deletes.removed_bytes),
                Value(deletes.added_bytes)}});
  outcome.summary = summary;
  return outcome;
}

ManifestOrder ManifestOrderOf(const Arguments& arguments, const TableState& table) {
  const PartitionSpec* spec = &table.definition.partitioning;
  if (const auto id = arguments.Find<int64_t>("spec_id"); id && *id != spec->id) {
    const auto found =
        std::ranges::find_if(table.specs, [&](const auto& entry) { return entry.first == *id; });
    if (found == table.specs.end())
      throw BadArgument(arguments, Format("the table has no partition spec {}", *id));
    spec = &found->second;
  }
  std::vector<std::string> names;
  for (const PartitionField& field : spec->fields) names.push_back(field.name);
  ManifestOrder order{.spec_id = spec->id};
  for (const std::string& name :
       arguments.Find<std::vector<std::string>>("sort_by").value_or(names)) {
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) {
      throw BadArgument(arguments, Format("no partition field named `{}`", name))
          .Suggest(ClosestNames(name, names));
    }
    order.fields.push_back(found - names.begin());
  }
  return order;
}

Outcome RewriteManifests(Transaction& transaction, const Arguments& arguments) {
  const LoadedTable table = LoadToWrite(transaction, arguments);
  const Replacement manifests = table.target.table->layout()->RewriteManifests(
      table.snapshot, ManifestOrderOf(arguments, table.snapshot->state()));
  return Listing({IntColumn("rewritten_manifests_count"), IntColumn("added_manifests_count")},
                 {{Value(manifests.removed), Value(manifests.added)}});
}

}  // namespace

std::vector<Procedure> CompactionProcedures() {
  const Procedure::Parameter table{.name = "table", .required = true};
  const Procedure::Parameter options{"options", Kind::kTextMap};
  return {
      {"rewrite_data_files",
       {table, {"strategy"}, {"sort_order"}, options, {"where"}, {"branch"}},
       RewriteDataFiles},
      {"rewrite_position_delete_files", {table, options, {"where"}}, RewritePositionDeleteFiles},
      {"rewrite_manifests",
       {table, {"use_caching", Kind::kFlag}, {"spec_id", Kind::kInteger}, {"sort_by", Kind::kList}},
       RewriteManifests}};
}

}  // namespace sandur::command
