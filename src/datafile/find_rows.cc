#include "datafile/find_rows.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <ranges>

#include "datafile/arrow_bridge.h"
#include "datafile/bloom_filter.h"
#include "datafile/key_scan.h"
#include "datafile/stored_keys.h"
#include "io/location.h"

namespace sandur::datafile {
namespace {

using Op = Predicate::Op;

// More are likely to lie in every page.
constexpr size_t kMostKeys = 1024;
// Less is not worth a thread.
constexpr int64_t kFewestBytesPerTask = int64_t{512} << 10;
// Threads come free at different times.
constexpr int64_t kTasksPerThread = 4;
// Decoding so few rows costs no more than another test would.
constexpr int64_t kFewRows = 64;

RowRanges Intersection(const RowRanges& a, const RowRanges& b) {
  RowRanges both;
  for (auto left = a.begin(), right = b.begin(); left != a.end() && right != b.end();) {
    const int64_t first = std::max(left->first, right->first);
    const int64_t end = std::min(left->end(), right->end());
    if (first < end) Extend(both, {first, end - first});
    ++(left->end() == end ? left : right);
  }
  return both;
}

bool Overlaps(const RowRanges& ranges, RowRange range) {
  const auto next = std::ranges::upper_bound(ranges, range.first, {}, &RowRange::end);
  return next != ranges.end() && next->first < range.end();
}

// One test, on the column that the file stores for its field.
class ColumnTest {
 public:
  ColumnTest(const ParquetReader& reader, const FieldChain& chain, size_t column,
             const Predicate& test)
      : reader_(reader), file_(reader.state().file), chain_(chain), column_(column), test_(test) {
    if (test.op == Op::kIn)
      keys_ = StoredKeys(test.values, test.type, file_.schema().leaves()[column]->type);
  }

  void Narrow(std::vector<RowSelection>& candidates) const {
    if (keys_) {
      const std::vector<size_t> groups(
          std::from_range, candidates | std::views::transform(&RowSelection::row_group));
      const std::vector<bool> admits = BloomFiltersAdmit(file_, groups, column_, *keys_);
      size_t next = 0;
      std::erase_if(candidates, [&](const RowSelection&) { return !admits[next++]; });
    }
    const auto narrow = [&](size_t i) {
      if (IsWorthTesting(candidates[i]))
        candidates[i].rows = Intersection(candidates[i].rows, Find(candidates[i]));
    };
    if (test_.op == Op::kIn) {
      reader_.state().context.workers->ForEach(candidates.size(), narrow);
    } else {
      for (size_t i = 0; i < candidates.size(); ++i) narrow(i);
    }
    std::erase_if(candidates, [](const RowSelection& group) { return group.rows.empty(); });
  }

 private:
  bool IsWorthTesting(const RowSelection& group) const {
    int64_t rows = 0;
    for (const RowRange& range : group.rows) rows += range.count;
    return rows > kFewRows || rows == file_.row_groups()[group.row_group].row_count;
  }

  RowRanges Find(const RowSelection& group) const {
    const std::vector<PageRun> runs = RunsToSearch(group);
    std::vector<RowRanges> found(runs.size());
    if (keys_) {
      const std::shared_ptr<InputFile> prefetched = PrefetchPages(file_, runs);
      reader_.state().context.workers->ForEach(runs.size(), [&](size_t i) {
        found[i] = ScanForKeys(reader_.state(), group.row_group, column_, runs[i], *keys_);
      });
    } else {
      for (size_t i = 0; i < runs.size(); ++i) {
        found[i] = test_.op == Op::kIn ? CompareValues(group.row_group, runs[i].rows)
                                       : RowRanges{runs[i].rows};
      }
    }
    RowRanges rows;
    for (const RowRange& range : found | std::views::join) Extend(rows, range);
    return rows;
  }

  // The pages that may hold a match among the candidates, cut into shares for the threads.
  std::vector<PageRun> RunsToSearch(const RowSelection& group) const {
    const auto prefetched = PrefetchPageIndexes(file_, group.row_group, column_);
    const ChunkPages pages(file_, group.row_group, column_);
    std::vector<bool> wanted =
        PagesThatMayMatch(file_, group.row_group, column_, pages.size(), test_);
    for (size_t page = 0; page < pages.size(); ++page)
      wanted[page] = wanted[page] && Overlaps(group.rows, pages.Run(page, page + 1).rows);
    const int64_t share = BytesPerTask(group.row_group, pages);
    std::vector<PageRun> runs;
    for (size_t first = 0; first < pages.size(); ++first) {
      if (!wanted[first]) continue;
      size_t end = first + 1;
      while (end < pages.size() && wanted[end] && pages.Run(first, end).data.length < share) ++end;
      runs.push_back(pages.Run(first, end));
      first = end - 1;
    }
    return runs;
  }

  // In stored bytes. Every task decodes the dictionary again.
  int64_t BytesPerTask(size_t row_group, const ChunkPages& pages) const {
    const StoredChunk chunk = file_.Chunk(row_group, column_);
    const int64_t tasks = std::clamp<int64_t>(
        chunk.metadata.RequiredInt(column_metadata::kUncompressedSize) / kFewestBytesPerTask, 1,
        kTasksPerThread * reader_.state().context.settings->threads());
    const int64_t dictionary = pages.Run(pages.size() - 1, pages.size()).dictionary.length;
    return std::max(chunk.size / tasks, 4 * dictionary);
  }

  // For keys that are not known as stored.
  RowRanges CompareValues(size_t row_group, RowRange rows) const {
    // Of a struct, only the way to the key is read.
    Field field = *chain_.back();
    for (const Field* parent : chain_ | std::views::reverse | std::views::drop(1)) {
      Field only_child = std::exchange(field, *parent);
      field.type.children = {std::move(only_child)};
    }
    const auto values = reader_.Read(row_group, {field}, {rows});
    const auto less = [](const Value& a, const Value& b) { return Compare(a, b) < 0; };
    KeyRows found(rows);
    int64_t row = rows.first;
    while (const Batch batch = values->Next()) {
      std::shared_ptr<arrow::Array> column = batch->column(0);
      for (size_t depth = 1; depth < chain_.size(); ++depth)
        column = Unwrap(static_cast<const arrow::StructArray&>(*column).GetFlattenedField(0));
      for (int64_t i = 0; i < column->length(); ++i, ++row) {
        if (std::ranges::binary_search(test_.values, ValueAt(*column, i), less) && !found.Add(row))
          return std::move(found).Finish();
      }
    }
    return std::move(found).Finish();
  }

  const ParquetReader& reader_;
  const SourceFile& file_;
  const FieldChain& chain_;
  size_t column_;
  const Predicate& test_;
  std::optional<std::vector<std::string>> keys_;
};

// Empty unless the file stores the field as a leaf with a value or NULL for each row.
std::optional<size_t> ColumnOf(const SourceFile& file, const FieldChain& chain) {
  const StoredField* stored = &file.schema().root();
  for (const Field* field : chain) {
    if (stored->shape != StoredField::Shape::kStruct) return std::nullopt;
    stored = file.Locate(*stored, *field, 0);
    if (stored == nullptr) return std::nullopt;
  }
  return stored->shape == StoredField::Shape::kLeaf && stored->levels.repetition == 0
             ? stored->column
             : std::nullopt;
}

}  // namespace

void NarrowRows(const ParquetReader& reader, const Schema& schema, const Predicate& filter,
                std::vector<RowSelection>& candidates) {
  const SourceFile& file = reader.state().file;
  const auto tests = filter.op == Op::kAnd ? std::span(filter.children) : std::span(&filter, 1);
  const auto apply = [&](const Predicate& test) {
    if (candidates.empty()) return;
    const FieldChain chain = schema.ChainOf(test.field);
    if (const std::optional<size_t> column = ColumnOf(file, chain))
      ColumnTest(reader, chain, *column, test).Narrow(candidates);
  };
  for (const Predicate& test : tests) {
    if (test.op == Op::kIn && test.values.size() <= kMostKeys &&
        test.type.kind != TypeKind::kBoolean) {
      apply(test);
    }
  }
  // Most columns are not sorted, and finding that out is not worth a round trip.
  if (IsRemote(file.input()->path())) return;
  for (const Predicate& test : tests) {
    if (test.op >= Op::kLess && test.op <= Op::kStartsWith) apply(test);
  }
}

}  // namespace sandur::datafile
