#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "analyzer/row_change.h"
#include "table/source_files.h"
#include "write/audit.h"
#include "write/compaction_plan.h"
#include "write/erase_rows.h"
#include "write/insert_rows.h"

// Each kind of work is a plain value that can run on any share of its items, here or in another
// process. Its Run is defined beside the function that plans it.
namespace sandur::write {

struct FileChanges {
  std::vector<DataFile> added{};
  std::vector<DataFile> change_files{};
  std::vector<DataFile> removed{};
  std::vector<ThinnedFile> thinned{};
  int64_t rows_updated = 0;
  int64_t rows_deleted = 0;
};

void Absorb(std::vector<FileChanges> results, Change& change);

struct EditWork {
  using Item = DataFile;
  static constexpr const char* kName = "Changing rows of";
  FileChanges Run(const WriteContext& write, std::span<const Item> files) const;

  analyzer::RowChangeQuery edits;
  bool merge_on_read = false;
};

struct InsertWork {
  using Item = SourcePart;
  static constexpr const char* kName = "Writing to";
  FileChanges Run(const WriteContext& write, std::span<const Item> parts) const;

  analyzer::Query rows;
  InsertOptions options;
  SourceOrigin origin;
};

// Gives the numbers of the source rows that match a row of the files.
struct MatchWork {
  using Item = DataFile;
  static constexpr const char* kName = "Matching rows of";
  std::shared_ptr<roaring::Roaring64Map> Run(const WriteContext& write,
                                             std::span<const Item> files) const;

  analyzer::Query matches;
};

struct RewriteWork {
  using Item = DataFile;
  static constexpr const char* kName = "Rewriting";
  FileChanges Run(const WriteContext& write, std::span<const Item> files) const;

  SnapshotPtr read;
};

struct CompactWork {
  using Item = FileGroup;
  static constexpr const char* kName = "Compacting";
  FileChanges Run(const WriteContext& write, std::span<const Item> groups) const;

  CompactionOptions options;
  // Goes into the files' names.
  std::string tag;
};

// Tells of each file what ERASE would have to take out of it.
struct InspectWork {
  struct Item {
    DataFile file;
    // Whether statistics allow a match, and what is yet to be looked at.
    bool is_candidate = false;
    bool reads_rows = false;
    bool reads_footer = false;
  };
  struct Verdict {
    bool is_tainted = false;
    std::shared_ptr<roaring::Roaring64Map> matching{};
    int64_t hidden_rows = 0;
  };
  static constexpr const char* kName = "Searching";
  std::vector<Verdict> Run(const WriteContext& write, std::span<const Item> files) const;

  analyzer::RowChangeQuery rows;
};

struct EraseWork {
  using Item = TaintedFile;
  static constexpr const char* kName = "Erasing from";
  static FileChanges Run(const WriteContext& write, std::span<const Item> files);
};

struct AuditWork {
  using Item = SourcePart;
  struct Tally {
    int64_t rows = 0;
    // Every rule, broken or not, in an order that the members below decide.
    std::vector<BrokenRule> rules{};
  };
  static constexpr const char* kName = "Checking data for";
  Tally Run(const WriteContext& write, std::span<const Item> parts) const;

  std::vector<Field> given;
  analyzer::AssignmentPolicy policy = analyzer::AssignmentPolicy::kAnsi;
  SourceOrigin origin;
};

template <typename Work>
using ResultsOf = std::vector<decltype(std::declval<Work>().Run(std::declval<WriteContext>(), {}))>;

// Gives a result for each share of the items, in their order. There is one share, run here, unless
// the session has an executor. New files are staged in `write`.
template <typename Work>
ResultsOf<Work> RunWork(const WriteContext& write, const Work& work,
                        std::span<const typename Work::Item> items);

// The worker's side of that. `context` has the worker's own threads, memory and cancellation, and
// `current_error` converts the exception in flight.
std::string RunTask(Context context, std::string_view plan, std::string_view task,
                    const std::function<Error()>& current_error);

}  // namespace sandur::write
