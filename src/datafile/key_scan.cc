#include "datafile/key_scan.h"

#include <parquet/column_reader.h>

#include <algorithm>
#include <array>
#include <bit>
#include <bitset>
#include <cstring>

#include "datafile/page_source.h"
#include "sandur/error.h"

namespace sandur::datafile {
namespace {

constexpr int64_t kStep = 1024;
// Beyond the first few matches, one in so many rows is as good as all of them.
constexpr int64_t kFewMatches = 128;
constexpr int64_t kRowsPerMatch = 64;

template <typename T>
uint64_t Load(const char* at) {
  T word = 0;
  std::memcpy(&word, at, sizeof word);
  return word;
}

// Rules most values out by their two ends.
class KeySet {
 public:
  explicit KeySet(const std::vector<std::string>& sorted) : sorted_(sorted) {
    for (const std::string& key : sorted) marks_[MarkOf(key)] = true;
  }

  [[gnu::always_inline]] bool MayContain(std::string_view value) const {
    return marks_[MarkOf(value)];
  }
  bool Contains(std::string_view value) const {
    return std::ranges::binary_search(sorted_, value, std::less());
  }

 private:
  static constexpr int kMarkBits = 15;

  [[gnu::always_inline]] static size_t MarkOf(std::string_view value) {
    constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
    const char* const first = value.data();
    const size_t size = value.size();
    uint64_t ends = 0;
    if (size >= 8) {
      ends = Load<uint64_t>(first) * kGoldenRatio + Load<uint64_t>(first + size - 8);
    } else if (size >= 4) {
      ends = Load<uint32_t>(first) << 32 | Load<uint32_t>(first + size - 4);
    } else if (size > 0) {
      ends = Load<uint8_t>(first) << 8 | Load<uint8_t>(first + size - 1);
    }
    return (ends ^ ends >> 32) * kGoldenRatio >> (64 - kMarkBits);
  }

  const std::vector<std::string>& sorted_;
  std::bitset<size_t{1} << kMarkBits> marks_;
};

template <typename T>
std::string_view View(const T& value, size_t width) {
  if constexpr (std::is_same_v<T, parquet::ByteArray>) {
    return {reinterpret_cast<const char*>(value.ptr), value.len};
  } else if constexpr (std::is_same_v<T, parquet::FixedLenByteArray>) {
    return {reinterpret_cast<const char*>(value.ptr), width};
  } else {
    return {reinterpret_cast<const char*>(&value), sizeof value};
  }
}

template <typename Stored>
RowRanges Scan(parquet::ColumnReader& column, RowRange rows, const KeySet& keys,
               const Cancellation& cancellation) {
  auto& reader = static_cast<parquet::TypedColumnReader<Stored>&>(column);
  const int16_t present = column.descr()->max_definition_level();
  const auto width = static_cast<size_t>(column.descr()->type_length());
  // All 0 for a required leaf, whose reader leaves them alone.
  std::array<int16_t, kStep> definitions{};
  std::array<typename Stored::c_type, kStep> values{};
  KeyRows found(rows);
  for (int64_t row = rows.first; row < rows.end();) {
    cancellation.Check();
    int64_t count = 0;
    const int64_t read = reader.ReadBatch(std::min(kStep, rows.end() - row), definitions.data(),
                                          nullptr, values.data(), &count);
    if (read == 0) throw Error(errc::kCorruptFile, "a column has fewer rows than its row group");
    // The levels are walked only as far as a match.
    int64_t level = 0;
    int64_t passed = 0;
    for (int64_t i = 0; i < count; ++i) {
      const std::string_view value = View(values[i], width);
      if (!keys.MayContain(value) || !keys.Contains(value)) continue;
      for (; level < read && passed <= i; ++level) passed += definitions[level] == present ? 1 : 0;
      if (passed <= i) throw Error(errc::kCorruptFile, "a column has more values than rows");
      if (!found.Add(row + level - 1)) return std::move(found).Finish();
    }
    row += read;
  }
  return std::move(found).Finish();
}

}  // namespace

bool KeyRows::Add(int64_t row) {
  const bool sparse = ++count_ <= kFewMatches + (row - searched_.first) / kRowsPerMatch;
  if (sparse) {
    Extend(found_, {row, 1});
  } else {
    const int64_t first = found_.front().first;
    found_ = {{first, searched_.end() - first}};
  }
  return sparse;
}

RowRanges ScanForKeys(const ParquetReader::State& state, size_t row_group, size_t column,
                      const PageRun& run, const std::vector<std::string>& keys) {
  const SourceFile& file = state.file;
  const StoredField& leaf = *file.schema().leaves()[column];
  const auto descriptor = DescribeLeaf(leaf);
  const auto reader = parquet::ColumnReader::Make(
      descriptor.get(),
      std::make_unique<PageSource>(file, file.Chunk(row_group, column), *descriptor, run));
  const auto scan = [&]<typename Stored>(Stored) {
    return Scan<Stored>(*reader, run.rows, KeySet(keys), *state.context.cancellation);
  };
  switch (leaf.type.physical) {
    case Physical::kInt32:
      return scan(parquet::Int32Type());
    case Physical::kInt64:
      return scan(parquet::Int64Type());
    case Physical::kFloat:
      return scan(parquet::FloatType());
    case Physical::kDouble:
      return scan(parquet::DoubleType());
    case Physical::kByteArray:
      return scan(parquet::ByteArrayType());
    case Physical::kFixed:
      return scan(parquet::FLBAType());
    default:
      return {run.rows};
  }
}

}  // namespace sandur::datafile
