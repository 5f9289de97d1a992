#include "delta/changes.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "core/settings.h"
#include "core/text.h"
#include "delta/column_mapping.h"
#include "delta/deletion_vector.h"
#include "delta/partition_values.h"
#include "delta/paths.h"
#include "delta/properties.h"
#include "delta/replay.h"
#include "delta/stats_reader.h"
#include "delta/table_state.h"
#include "delta/type_widening.h"

namespace sandur::delta {
namespace {

// The actions of one commit that say which rows it changed.
struct CommitActions {
  std::vector<Json> adds;
  std::vector<Json> removes;
  std::vector<Json> change_files;
  std::optional<Protocol> protocol;
  std::optional<Metadata> metadata;
};

// Spark's MERGE may copy files without changing a row, and then writes no change file.
bool IsIdleMerge(const Json& info) {
  const Json& metrics = Member(info, "operationMetrics");
  return Member(info, "operation") == "MERGE" && Member(metrics, "numTargetRowsInserted") == "0" &&
         Member(metrics, "numTargetRowsUpdated") == "0" &&
         Member(metrics, "numTargetRowsDeleted") == "0";
}

CommitActions ReadCommit(const Log& log, int64_t version) {
  CommitActions commit;
  bool idle = false;
  const auto take = [&](std::string_view kind, const Json& body) {
    if (kind == "add" || kind == "remove") {
      if (OptionalFlag(body, "dataChange") == false) return;
      (kind == "add" ? commit.adds : commit.removes).push_back(body);
    } else if (kind == "cdc") {
      commit.change_files.push_back(body);
    } else if (kind == "protocol" && !commit.protocol) {
      commit.protocol = ParseProtocol(body);
    } else if (kind == "metaData" && !commit.metadata) {
      commit.metadata = ParseMetadata(body);
    } else if (kind == "commitInfo") {
      idle = IsIdleMerge(body);
    }
  };
  ReadJsonActions(log.context(), LogPath(log.table(), version, "json"), Scope::kEverything, take);
  if (idle || !commit.change_files.empty()) {
    commit.adds.clear();
    commit.removes.clear();
  }
  return commit;
}

std::vector<ColumnPath> StoredPartitionColumns(const TableDefinition& table) {
  std::vector<ColumnPath> paths;
  paths.reserve(table.partitioning.fields.size());
  for (const PartitionField& field : table.partitioning.fields) {
    paths.push_back(StoredPathOf(table.schema.ChainOf(field.source_id)));
  }
  std::ranges::sort(paths);
  return paths;
}

bool HoldsValuesOf(const Field& now, const Type& then) {
  return then.kind == TypeKind::kNull || WasWidened(now) ||
         (now.type.kind == then.kind && now.type.precision == then.precision &&
          now.type.scale == then.scale);
}

// What keeps files written under `then` from being read under `now`, if anything does.
std::optional<std::string> Obstacle(const TableState& then, const TableState& now, bool mapped) {
  if (then.conventions.match_by != now.conventions.match_by) return "its column mapping changed";
  std::map<ColumnPath, const Field*> fields;
  WalkFields(now.definition.schema.fields,
             [&](const FieldChain& chain) { fields[StoredPathOf(chain)] = chain.back(); });
  std::optional<std::string> obstacle;
  bool any_kept = false;
  WalkFields(then.definition.schema.fields, [&](const FieldChain& chain) {
    const auto found = fields.find(StoredPathOf(chain));
    const bool kept = found != fields.end();
    any_kept |= kept;
    if (kept ? !HoldsValuesOf(*found->second, chain.back()->type) : !mapped) {
      obstacle = Format("its column {} was replaced", QuotePath(PathOf(chain)));
    }
  });
  if (!any_kept) return "its columns were replaced";
  if (StoredPartitionColumns(then.definition) != StoredPartitionColumns(now.definition)) {
    return "its partitioning changed";
  }
  return obstacle;
}

class ChangeReader {
 public:
  ChangeReader(const Log& log, const DeltaSnapshot& last, int64_t first)
      : log_(log),
        last_(last),
        partitions_(last.definition()),
        statistics_(last.schema(), {}),
        summary_(
            Replay(log, std::max(first - 1, log.EarliestVersion()), Scope::kDefinition).summary) {}

  // Call for each version in turn.
  void Read(CommitChanges& changes) {
    const int64_t version = changes.version;
    CommitActions commit = ReadCommit(log_, version);
    const Summary before = summary_;
    if (commit.protocol) summary_.protocol = *std::move(commit.protocol);
    if (commit.metadata) summary_.metadata = *std::move(commit.metadata);
    CheckReadable(summary_.protocol, log_.table());
    CheckRecorded(version);
    if (!commit.removes.empty()) CheckCompatible(before, version);
    if (!commit.adds.empty() || !commit.change_files.empty()) CheckCompatible(summary_, version);

    CompleteRemoves(commit.removes, version);
    changes.added = Describe(commit.adds);
    changes.removed = Describe(commit.removes);
    changes.change_files = Describe(commit.change_files);
  }

 private:
  void CheckRecorded(int64_t version) const {
    if (RecordsChanges(summary_.metadata.configuration)) return;
    throw Error(errc::kChangesNotRecorded,
                Format("the Delta table at {} did not record the changes of version {}",
                       log_.table(), version))
        .Hint(Format("Ask for versions at which the property {} was true.",
                     property::kChangeDataFeed));
  }

  void CheckCompatible(const Summary& written_under, int64_t version) {
    if (written_under.metadata.body == compatible_) return;
    const auto obstacle = Obstacle(DescribeTable(log_.table(), written_under), last_.state(),
                                   IsMapped(last_.summary()));
    if (obstacle) {
      throw Error(errc::kChangesNotRecorded,
                  Format("the changes of version {} of the Delta table at {} cannot be read in the "
                         "schema of version {}: {}",
                         version, log_.table(), last_.version(), *obstacle))
          .Hint("Ask separately for the versions before and after the table was rewritten.");
    }
    compatible_ = written_under.metadata.body;
  }

  // Only the add that it cancels is sure to have a removed file's size and partition.
  void CompleteRemoves(std::vector<Json>& removes, int64_t version) const {
    std::unordered_map<std::string, Json*> partial;
    for (Json& remove : removes) {
      if (Member(remove, "size").is_null() || Member(remove, "partitionValues").is_null()) {
        partial[FileKey(RequiredText(remove, "path"), Member(remove, "deletionVector"))] = &remove;
      }
    }
    if (partial.empty()) return;
    for (const auto& add : Replay(log_, version - 1, Scope::kLiveFiles).files) {
      const auto found = partial.find(FileKey(add->path, add->deletion_vector));
      if (found != partial.end()) *found->second = AddAction(*add, /*data_change=*/true);
    }
    // What is still partial removed a file that was not in the table.
    std::erase_if(removes, [](const Json& remove) {
      return Member(remove, "size").is_null() || Member(remove, "partitionValues").is_null();
    });
  }

  std::vector<DataFile> Describe(const std::vector<Json>& last_first) const {
    std::vector<DataFile> files;
    for (const Json& action : std::views::reverse(last_first)) {
      const AddFile add = ParseAddFile(action);
      DataFile& file = files.emplace_back(DataFile{
          .path = ResolvePath(log_.table(), add.path),
          .recorded_path = add.path,
          .size_bytes = add.size,
          .partition =
              partitions_.Parse(add.partition_values, log_.context().settings->time_zone()),
          .deletes = LocateDeletes(log_.table(), add.deletion_vector)});
      statistics_.Read(add, file);
    }
    return files;
  }

  const Log& log_;
  const DeltaSnapshot& last_;
  PartitionCodec partitions_;
  StatsReader statistics_;
  // The table before the next commit to be read.
  Summary summary_;
  // The metadata that was last found compatible.
  Json compatible_;
};

}  // namespace

std::vector<CommitChanges> ReadChanges(const Log& log, const CommitTimes& times, int64_t first,
                                       const DeltaSnapshot::Ptr& last) {
  for (int64_t version = first; version <= last->version(); ++version) {
    if (log.commits().contains(version)) continue;
    throw Error(errc::kVersionNotFound,
                Format("the log of the Delta table at {} no longer has the commit of version {}",
                       log.table(), version))
        .Hint("Ask for the changes from a later version.");
  }
  ChangeReader reader(log, *last, first);
  std::vector<CommitChanges> commits;
  for (int64_t version = first; version <= last->version(); ++version) {
    reader.Read(commits.emplace_back(version, times.Of(version), last));
  }
  return commits;
}

}  // namespace sandur::delta
