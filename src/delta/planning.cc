#include "delta/planning.h"

#include <algorithm>
#include <span>

#include "core/text.h"
#include "delta/deletion_vector.h"
#include "delta/partition_values.h"
#include "delta/paths.h"
#include "delta/stats_reader.h"
#include "io/file_cache.h"
#include "table/pruning.h"

namespace sandur::delta {
namespace {

constexpr size_t kFilesPerRun = 1024;

using Run = std::span<const std::shared_ptr<const AddFile>>;

// Versions share their AddFiles, so a run's index holds for as long as it has the same ones.
struct IndexedRun {
  std::vector<std::weak_ptr<const AddFile>> files;
  PruningIndex index;

  bool Covers(Run run) const {
    return std::ranges::equal(files, run, [](const auto& indexed, const auto& file) {
      return !indexed.owner_before(file) && !file.owner_before(indexed);
    });
  }
};

struct TableIndex {
  // These decide how statistics and partition values are read.
  Protocol protocol;
  Json metadata;
  std::vector<std::shared_ptr<const IndexedRun>> runs;
};

// A partition value says more of its column than statistics could.
std::vector<FieldId> WithoutPartitioning(std::vector<FieldId> fields, const PartitionSpec& spec) {
  std::erase_if(fields, [&](FieldId id) {
    return std::ranges::contains(spec.fields, id, &PartitionField::source_id);
  });
  return fields;
}

class Planner {
 public:
  Planner(const DeltaSnapshot& snapshot, const Predicate& filter)
      : table_(snapshot.state()),
        filter_(filter),
        zone_(snapshot.log().context().settings->time_zone()),
        fields_(WithoutPartitioning(filter.Fields(), table_.definition.partitioning)),
        partitions_(table_.definition),
        statistics_(snapshot.schema(), fields_) {}

  std::string IndexKey() const {
    std::string key = zone_.name();
    for (const FieldId id : fields_) key += Format(" {}", id);
    return key + " " + table_.location;
  }

  void Plan(Run run, std::vector<DataFile>& planned) const {
    for (const auto& add : run) Keep(*add, Describe(*add), planned);
  }

  std::shared_ptr<const IndexedRun> PlanAndIndex(Run run, std::vector<DataFile>& planned) const {
    IndexedRun indexed{{run.begin(), run.end()}, PruningIndex(fields_)};
    indexed.index.Reserve(run.size());
    for (const auto& add : run) {
      DataFile file = Describe(*add);
      indexed.index.Add(file);
      Keep(*add, std::move(file), planned);
    }
    return std::make_shared<const IndexedRun>(std::move(indexed));
  }

  void PlanByIndex(Run run, const PruningIndex& index, std::vector<DataFile>& planned) const {
    for (size_t i = 0; i < run.size(); ++i) {
      if (index.MayMatch(filter_, table_, i)) Plan(run.subspan(i, 1), planned);
    }
  }

 private:
  // As far as pruning needs.
  DataFile Describe(const AddFile& add) const {
    DataFile file{.partition = partitions_.Parse(add.partition_values, zone_)};
    statistics_.Read(add, file);
    return file;
  }

  void Keep(const AddFile& add, DataFile&& file, std::vector<DataFile>& planned) const {
    if (MatchFile(filter_, table_, file) == Match::kNone) return;
    file.path = ResolvePath(table_.location, add.path);
    file.recorded_path = add.path;
    file.size_bytes = add.size;
    file.first_row_id = add.base_row_id;
    file.row_version = add.default_row_commit_version;
    file.deletes = LocateDeletes(table_.location, add.deletion_vector);
    planned.push_back(std::move(file));
  }

  const TableState& table_;
  const Predicate& filter_;
  const TimeZone& zone_;
  std::vector<FieldId> fields_;
  PartitionCodec partitions_;
  StatsReader statistics_;
};

}  // namespace

std::vector<DataFile> PlanFiles(const DeltaSnapshot& snapshot, const Predicate& filter) {
  const Context& context = snapshot.log().context();
  const Summary& summary = snapshot.summary();
  const Planner planner(snapshot, filter);
  const std::shared_ptr<const AddFiles> adds = snapshot.Files();
  const size_t runs = (adds->size() + kFilesPerRun - 1) / kFilesPerRun;

  // A staged version's field ids need not be those that its metadata will give.
  const bool indexes = snapshot.version() >= 0 && !filter.Fields().empty();
  FileCache& cache = CacheOf(*context.storage);
  TableIndex index{summary.protocol, summary.metadata.body, {}};
  if (const auto known = indexes ? cache.Find<TableIndex>(planner.IndexKey()) : nullptr;
      known && known->protocol == index.protocol && known->metadata == index.metadata) {
    index.runs = known->runs;
  }
  index.runs.resize(runs);

  std::vector<std::vector<DataFile>> results(runs);
  std::atomic<size_t> index_bytes = 0;
  context.workers->ForEach(runs, [&](size_t i) {
    context.cancellation->Check();
    const size_t first = i * kFilesPerRun;
    const Run run = Run(*adds).subspan(first, std::min(kFilesPerRun, adds->size() - first));
    std::shared_ptr<const IndexedRun>& indexed = index.runs[i];
    if (indexed && indexed->Covers(run)) {
      planner.PlanByIndex(run, indexed->index, results[i]);
    } else if (indexes && index_bytes <= cache.capacity_bytes()) {
      indexed = planner.PlanAndIndex(run, results[i]);
    } else {
      planner.Plan(run, results[i]);
    }
    if (indexed) index_bytes += indexed->index.memory_bytes();
  });
  if (indexes) {
    cache.Keep(planner.IndexKey(), std::make_shared<const TableIndex>(std::move(index)),
               index_bytes);
  }
  std::vector<DataFile> files;
  for (auto& result : results) std::ranges::move(result, std::back_inserter(files));
  return files;
}

}  // namespace sandur::delta
