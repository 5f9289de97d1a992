#include "datafile/splicer.h"

#include <arrow/api.h>

#include <algorithm>
#include <deque>
#include <functional>
#include <utility>

#include "datafile/bloom_filter.h"
#include "datafile/bloom_plan.h"
#include "datafile/chunk_encoder.h"
#include "datafile/file_assembler.h"
#include "datafile/page_splicer.h"
#include "datafile/splice_plan.h"
#include "sandur/error.h"

namespace sandur::datafile {
namespace {

// Columns are encoded this much at a time, so that a huge row group is never in memory whole.
constexpr int64_t kWindowBytes = int64_t{32} << 20;
// Of a larger column, an object store is asked only for the pages that change.
constexpr int64_t kMostBytesFetchedWhole = int64_t{2} << 20;
// With more edits than one in so many rows, and than a few, encoding the whole chunk costs no more.
constexpr int64_t kRowsPerEdit = 8;
constexpr int64_t kFewEdits = 64;

// One leaf of one row group of the new file.
struct LeafTask {
  enum class Action : uint8_t {
    kCopy,
    // Copy it, and read its values for the statistics that the source lacks.
    kCopyAndMeasure,
    // Copy the pages that hold no edited row.
    kSplicePages,
    kEncode,
  };

  bool NeedsValues() const {
    return action == Action::kCopyAndMeasure || action == Action::kEncode;
  }

  const LeafColumn* leaf = nullptr;
  // The source's column that stores the same, if any.
  std::optional<size_t> from{};
  Action action = Action::kEncode;
  Chunk chunk{};
};

// One top-level field of one row group, which is read at most once for all its leaves.
struct ColumnTask {
  size_t position = 0;
  ColumnEdits edits{};
  // Whether every row that stays is updated, so that no old value is wanted.
  bool is_replaced = false;
  std::vector<LeafTask> leaves{};
  // In the source.
  int64_t bytes = 0;
  std::vector<size_t> stored_columns{};

  bool NeedsValues() const { return std::ranges::any_of(leaves, &LeafTask::NeedsValues); }
  bool IsCopied() const {
    return std::ranges::all_of(
        leaves, [](const LeafTask& task) { return task.action == LeafTask::Action::kCopy; });
  }
  bool IsFetchedWhole() const {
    return NeedsValues() ? !is_replaced : bytes <= kMostBytesFetchedWhole;
  }
};

// Passes a column's rows on, in runs, without the deleted ones and with the updated ones replaced.
class RowMerger {
 public:
  using Sink = std::function<void(const arrow::ArrayData& values, int64_t first, int64_t count)>;

  RowMerger(const ColumnEdits& edits, Sink sink)
      : deleted_(edits.deleted),
        updated_(edits.updated),
        updates_(edits.values),
        sink_(std::move(sink)) {}

  // The source's next rows.
  void Add(const arrow::ArrayData& values) {
    const int64_t start = row_;
    const int64_t end = start + values.length;
    while (row_ < end) {
      const int64_t next_edit = std::min({end, Next(deleted_), Next(updated_)});
      if (next_edit > row_) sink_(values, row_ - start, next_edit - row_);
      row_ = next_edit;
      PassRun(deleted_, end);
      if (const int64_t count = PassRun(updated_, end); count > 0) {
        sink_(*updates_, updates_used_, count);
        updates_used_ += count;
      }
    }
  }

 private:
  static int64_t Next(std::span<const int64_t> rows) {
    return rows.empty() ? INT64_MAX : rows.front();
  }

  // Moves past the rows that `rows` lists from here on without a gap, and counts them.
  int64_t PassRun(std::span<const int64_t>& rows, int64_t end) {
    const int64_t start = row_;
    for (; row_ < end && Next(rows) == row_; ++row_) rows = rows.subspan(1);
    return row_ - start;
  }

  std::span<const int64_t> deleted_;
  std::span<const int64_t> updated_;
  const arrow::ArrayData* updates_;
  Sink sink_;
  int64_t row_ = 0;
  int64_t updates_used_ = 0;
};

void AddColumnsOf(const StoredField& field, std::vector<size_t>& columns) {
  if (field.shape == StoredField::Shape::kLeaf && field.column) columns.push_back(*field.column);
  for (const StoredField& child : field.children) AddColumnsOf(child, columns);
}

void AddColumnsFor(const SourceFile& source, const StoredField& parent,
                   const std::vector<Field>& fields, std::vector<size_t>& columns) {
  for (size_t i = 0; i < fields.size(); ++i) {
    const StoredField* stored = source.Locate(parent, fields[i], i);
    if (stored == nullptr) continue;
    if (fields[i].type.children.empty()) {
      AddColumnsOf(*stored, columns);
    } else {
      AddColumnsFor(source, *stored, fields[i].type.children, columns);
    }
  }
}

void CheckEdits(const RowEdits& edits, int64_t rows) {
  std::vector<int64_t> edited(edits.deleted.size() + edits.updated.size());
  std::ranges::merge(edits.deleted, edits.updated, edited.begin());
  const bool rows_fit = std::ranges::adjacent_find(edited, std::greater_equal()) == edited.end() &&
                        (edited.empty() || (edited.front() >= 0 && edited.back() < rows));
  const bool values_fit =
      edits.updated.empty() || edits.columns.empty() ||
      (edits.values != nullptr && edits.values->num_rows() == std::ssize(edits.updated) &&
       edits.values->num_columns() == std::ssize(edits.columns));
  if (!rows_fit || !values_fit)
    throw Error(errc::kInternalError, "edits do not fit their row group");
}

}  // namespace

struct Splicer::State {
  const SourceFile& input() const { return source.state().file; }
  void Prepare();
  void KeepRowGroupsBefore(size_t end);
  void WriteRowGroup(const RowEdits& edits);
  std::vector<const arrow::ArrayData*> UpdatesByPosition(const RowEdits& edits) const;
  std::vector<ColumnTask> Plan(const RowEdits& edits) const;
  LeafTask PlanLeaf(size_t leaf, const ColumnTask& column) const;
  void WriteColumns(std::span<ColumnTask> columns);
  void Run(ColumnTask& column) const;
  void EncodeOrMeasure(ColumnTask& column) const;

  Context context;
  ParquetReader source;
  std::vector<Field> source_fields;
  FileLayout layout;
  FileAssembler& file;
  // For each leaf of the new file, the source's column that can be copied for it.
  std::vector<std::optional<size_t>> copyable{};
  bool encodes_everything = false;
  // The source's row group that is written next.
  size_t row_group = 0;
  std::shared_ptr<InputFile> prefetched_indexes{};
  // Kept until the next are fetched, since their last pages may still wait to be copied.
  std::shared_ptr<InputFile> prefetched_columns{};
  // Null if `file` is another's.
  std::unique_ptr<FileAssembler> own_file{};
};

void Splicer::State::Prepare() {
  file.CopyFrom(input().input());
  for (const LeafColumn& leaf : file.leaves())
    copyable.push_back(FindCopyable(leaf, input(), source_fields));
  NamingFile(input().input()->path(), [&] { prefetched_indexes = input().PrefetchIndexes(); });
}

void Splicer::State::KeepRowGroupsBefore(size_t end) {
  for (; row_group < end; ++row_group) WriteRowGroup({});
}

void Splicer::State::WriteRowGroup(const RowEdits& edits) {
  context.cancellation->Check();
  const int64_t rows = source.row_groups()[row_group].row_count - std::ssize(edits.deleted);
  if (rows == 0) return;
  std::vector<ColumnTask> columns = Plan(edits);
  file.BeginRowGroup(rows);
  for (auto first = columns.begin(); first != columns.end();) {
    auto last = first;
    for (int64_t bytes = 0; last != columns.end() && bytes < kWindowBytes; ++last)
      bytes += last->bytes;
    WriteColumns({first, last});
    first = last;
  }
}

std::vector<const arrow::ArrayData*> Splicer::State::UpdatesByPosition(
    const RowEdits& edits) const {
  std::vector<const arrow::ArrayData*> updates(layout.fields.size());
  if (edits.updated.empty()) return updates;
  for (size_t i = 0; i < edits.columns.size(); ++i) {
    // The file may leave a column out, as Delta's do with partition columns.
    const auto field = std::ranges::find(layout.fields, edits.columns[i], &Field::id);
    if (field == layout.fields.end()) continue;
    const arrow::ArrayData& values = *edits.values->column_data()[i];
    CheckLayout(*values.type, *field);
    updates[field - layout.fields.begin()] = &values;
  }
  return updates;
}

std::vector<ColumnTask> Splicer::State::Plan(const RowEdits& edits) const {
  const auto updates = UpdatesByPosition(edits);
  const int64_t rows = source.row_groups()[row_group].row_count - std::ssize(edits.deleted);
  std::vector<ColumnTask> columns;
  NamingFile(input().input()->path(), [&] {
    for (size_t leaf = 0; leaf < file.leaves().size(); ++leaf) {
      const size_t position = file.leaves()[leaf].top_level_position();
      if (columns.empty() || columns.back().position != position) {
        ColumnEdits own{.deleted = edits.deleted, .values = updates[position]};
        if (own.values != nullptr) own.updated = edits.updated;
        columns.push_back(
            {.position = position, .edits = own, .is_replaced = std::ssize(own.updated) == rows});
      }
      columns.back().leaves.push_back(PlanLeaf(leaf, columns.back()));
    }
    for (ColumnTask& column : columns) {
      const StoredField* stored =
          input().Locate(input().schema().root(), source_fields[column.position], 0);
      if (stored == nullptr || column.IsCopied()) continue;
      column.bytes = input().StoredBytes(row_group, *stored);
      AddColumnsOf(*stored, column.stored_columns);
    }
  });
  return columns;
}

LeafTask Splicer::State::PlanLeaf(size_t leaf, const ColumnTask& column) const {
  using enum LeafTask::Action;
  LeafTask task{.leaf = &file.leaves()[leaf], .from = copyable[leaf]};
  if (!task.from || column.is_replaced || encodes_everything) return task;
  const int64_t edited = std::ssize(column.edits.deleted) + std::ssize(column.edits.updated);
  if (edited == 0) {
    task.chunk = ChunkToCopy(input(), row_group, *task.from);
    const bool complete = IsComplete(task.chunk.stats.As(task.leaf->type, task.leaf->stored));
    task.action = complete ? kCopy : kCopyAndMeasure;
  } else if (edited <=
             std::max(kFewEdits, source.row_groups()[row_group].row_count / kRowsPerEdit)) {
    task.action = kSplicePages;
  }
  return task;
}

void Splicer::State::WriteColumns(std::span<ColumnTask> columns) {
  std::vector<ColumnTask*> to_run;
  std::vector<size_t> to_read;
  for (ColumnTask& column : columns) {
    if (!column.IsCopied()) to_run.push_back(&column);
    if (column.IsFetchedWhole()) to_read.append_range(column.stored_columns);
  }
  if (!to_run.empty()) {
    const auto earlier = std::exchange(prefetched_columns, input().Prefetch(row_group, to_read));
    // The largest start first, so that the threads end together. Meanwhile, earlier chunks are
    // copied.
    std::ranges::stable_sort(to_run, std::greater(), &ColumnTask::bytes);
    context.workers->ForEach(to_run.size() + 1, [&](size_t i) {
      if (i == 0) {
        file.CopyPending();
      } else {
        Run(*to_run[i - 1]);
      }
    });
  }
  for (ColumnTask& column : columns) {
    for (LeafTask& task : column.leaves) file.Add(std::move(task.chunk));
  }
}

void Splicer::State::Run(ColumnTask& column) const {
  for (LeafTask& task : column.leaves) {
    if (task.action != LeafTask::Action::kSplicePages) continue;
    if (auto chunk = SplicePages(context, {input(), row_group, task.from.value()}, *task.leaf,
                                 layout.options, column.edits)) {
      task.chunk = std::move(*chunk);
    } else {
      task.action = LeafTask::Action::kEncode;
    }
  }
  if (column.NeedsValues()) EncodeOrMeasure(column);
}

void Splicer::State::EncodeOrMeasure(ColumnTask& column) const {
  using enum LeafTask::Action;
  std::deque<ChunkEncoder> encoders;
  for (const LeafTask& task : column.leaves) {
    if (!task.NeedsValues()) continue;
    encoders.emplace_back(*task.leaf, layout.options,
                          task.action == kEncode ? ChunkEncoder::Output::kPages
                                                 : ChunkEncoder::Output::kOnlyStatistics);
    if (task.action != kEncode) continue;
    const int64_t filter_bytes = task.from ? BloomFilterBytes(input(), row_group, *task.from) : 0;
    encoders.back().KeepBloomFilter(PlanBloomFilter(*task.leaf, layout.options, filter_bytes));
  }
  const auto append = [&](const arrow::ArrayData& values, int64_t first, int64_t count) {
    for (ChunkEncoder& encoder : encoders) encoder.Append(values, first, count);
  };
  if (column.is_replaced) {
    append(*column.edits.values, 0, std::ssize(column.edits.updated));
  } else {
    RowMerger merger(column.edits, append);
    const auto reader = source.Read(row_group, {source_fields[column.position]});
    while (const Batch batch = reader->Next()) merger.Add(*batch->column_data(0));
  }

  for (LeafTask& task : column.leaves) {
    if (!task.NeedsValues()) continue;
    Chunk result = encoders.front().Finish();
    encoders.pop_front();
    if (task.action == kEncode) {
      task.chunk = std::move(result);
      continue;
    }
    if (result.stats.nan_count > 0) task.chunk.column_index.clear();
    task.chunk.stats = std::move(result.stats);
  }
}

Splicer::Splicer(const Context& context, ParquetReader source, std::vector<Field> source_fields,
                 std::string location, FileLayout layout, const std::vector<FieldId>& unchanged) {
  MakeCompressor(layout.options);  // Refuses bad options before any row is read.
  const SourceFile& input = source.state().file;
  NamingFile(input.input()->path(), [&] {
    layout = KeepingNullability(std::move(layout), input, source_fields, unchanged);
  });
  auto file = std::make_unique<FileAssembler>(context, std::move(location), layout);
  state_ = std::make_unique<State>(context, std::move(source), std::move(source_fields),
                                   std::move(layout), *file);
  state_->own_file = std::move(file);
  state_->Prepare();
}

void Splicer::SpliceInto(FileAssembler& file, const Context& context, const FileLayout& layout,
                         const ParquetReader& source, size_t row_group, const RowEdits& edits) {
  CheckEdits(edits, source.row_groups().at(row_group).row_count);
  State state{context, source, layout.fields, layout, file};
  state.Prepare();
  state.row_group = row_group;
  state.WriteRowGroup(edits);
}

Splicer::~Splicer() = default;

void Splicer::EncodeEverything() { state_->encodes_everything = true; }

void Splicer::Apply(size_t row_group, const RowEdits& edits) {
  State& state = *state_;
  if (row_group < state.row_group || row_group >= state.source.row_groups().size()) {
    throw Error(errc::kInternalError, "row groups were edited out of order");
  }
  CheckEdits(edits, state.source.row_groups()[row_group].row_count);
  state.KeepRowGroupsBefore(row_group);
  state.WriteRowGroup(edits);
  ++state.row_group;
}

std::optional<WrittenFile> Splicer::Finish() {
  State& state = *state_;
  state.KeepRowGroupsBefore(state.source.row_groups().size());
  if (state.file.row_count() == 0) return std::nullopt;
  return state.file.Finish();
}

bool StoresOtherColumns(const ParquetReader& source, const std::vector<Field>& fields) {
  const SourceFile& file = source.state().file;
  std::vector<size_t> columns;
  NamingFile(file.input()->path(),
             [&] { AddColumnsFor(file, file.schema().root(), fields, columns); });
  return columns.size() < file.schema().leaves().size();
}

}  // namespace sandur::datafile
