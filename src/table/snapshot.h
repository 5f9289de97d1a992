#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "datafile/file_options.h"
#include "sandur/error.h"
#include "table/data_file.h"
#include "table/definition.h"
#include "table/row_source.h"

namespace sandur {

class Storage;

// What a table is at one version, apart from its files.
struct TableState {
  // "iceberg" or "delta", for display: code above the formats does not branch on it.
  std::string format;
  // Changes when a table is dropped and made again.
  std::string id{};
  std::string location{};
  // Reaches its files: a catalog may have its own endpoint, or credentials for each table.
  std::shared_ptr<Storage> storage{};
  // The metadata file or log entry that makes this version.
  std::string metadata_location{};
  // The Delta version or Iceberg snapshot id, if there is one yet.
  std::optional<int64_t> version{};
  TableDefinition definition{};
  // Every spec that a file may have, by id.
  std::map<int32_t, PartitionSpec> specs{};
  FileConventions conventions{};
  // What Spark lists among the properties though it is not stored there: `format-version`,
  // `current-snapshot-id`, `delta.minReaderVersion`, `delta.feature.*` and so on.
  Properties derived_properties{};
  // A scan may read this many bytes of neighbouring row groups as one split.
  std::optional<int64_t> split_bytes{};

  // For DESCRIBE DETAIL. Iceberg gives its format version as both versions.
  std::optional<int64_t> created_ms{};
  int64_t modified_ms = 0;
  int min_reader_version = 0;
  int min_writer_version = 0;
  std::vector<std::string> features{};
  // Those of `features` that a reader must know.
  std::vector<std::string> reader_features{};
  std::vector<std::string> clustering_columns{};

  // Set by staging when files of the previous version cannot be read under this definition. Field
  // ids are then unchanged, and the commit must replace every file.
  bool needs_rewrite = false;
};

// The hidden columns in which a rewritten file stores each row's id and the version that last
// changed it. Where either is NULL or absent, a row has its file's.
struct RowLineage {
  Field row_id;
  Field row_version;
};

// How rows are to be written at this version.
struct WriteRules {
  ParquetOptions parquet{};
  int64_t target_file_bytes = int64_t{512} << 20;
  // Where a write starts a new file: the target if the table sets one. The default is lower,
  // because changing one row copies its file.
  int64_t written_file_bytes = int64_t{64} << 20;
  // A write gathers each partition's rows into as few files as it can.
  bool optimizes_writes = false;
  // A write is followed by a compaction of the partitions in which small files have piled up.
  bool compacts_after_writes = false;
  // Rows may be added but not changed or removed.
  bool append_only = false;
  // Changed rows must be recorded in a change feed, which only adding or removing whole files does
  // by itself.
  bool records_changes = false;
  // An empty string or binary in a partition column is stored as NULL.
  bool empty_partition_is_null = false;
  // A NULL struct violates NOT NULL on its children.
  bool null_struct_violates_children = false;
  // Statements of these kinds hide old rows and append new ones, instead of copying files.
  struct {
    bool deletes = false;
    bool updates = false;
    bool merges = false;
  } merge_on_read{};
  // A row that is moved to another file must take its row id along. Adding or removing whole files
  // needs nothing.
  bool preserves_row_ids = false;
  // Where the ids go, if they must be preserved. Without it such a table's files cannot be
  // rewritten.
  std::optional<RowLineage> lineage{};
};

enum class StageMode {
  // Fields keep their identity by id; ids that this version lacks are new fields.
  kAlter,
  // A new table in the old one's place and history. The commit must remove every file.
  kReplace,
};

enum class Reach {
  // Data, deletes and metadata needed to read this version.
  kThisVersion,
  // Every file that any retained version reaches, with all metadata.
  kAllVersions,
};

class Snapshot;
using SnapshotPtr = std::shared_ptr<const Snapshot>;

// One immutable version of a table. Safe to share between threads.
class Snapshot {
 public:
  virtual ~Snapshot() = default;

  virtual const TableState& state() const = 0;
  const TableDefinition& definition() const { return state().definition; }
  const Schema& schema() const { return state().definition.schema; }

  // The live files for which MatchFile is not kNone, with the deletes that apply to them, oldest
  // first where the format tells.
  virtual std::vector<DataFile> PlanFiles(const Predicate& filter) const = 0;
  virtual std::vector<std::string> ReachableFiles(Reach reach) const = 0;

  // The version of that job's last committed write, if it made one.
  virtual std::optional<int64_t> AppVersion(const std::string& app_id) const = 0;

  // One of the format's own metadata tables, such as "snapshots". Null if it has none of that name.
  virtual RowSourcePtr MetadataTable(const std::string& /*name*/) const { return nullptr; }

  // Throws, naming the reason, if rows cannot be written correctly to this table.
  virtual WriteRules Rules() const = 0;
  // A fresh location for a data file of the current spec, or of `spec_id`.
  virtual std::string NewDataPath(const Partition& partition, int32_t spec_id) const = 0;
  // The same for a file of the change feed, if the rules say that changes are recorded.
  virtual std::string NewChangePath(const Partition& /*partition*/) const {
    throw Error(errc::kInternalError, "this table has no change feed");
  }

  // An uncommitted successor with the wanted definition, in the form the format can store: new
  // fields may be renumbered and given physical names, and the protocol raised. Throws if the
  // format does not allow the change. Writes nothing. Rows can be written against the result.
  virtual SnapshotPtr Stage(TableDefinition wanted, StageMode mode) const = 0;
};

}  // namespace sandur
