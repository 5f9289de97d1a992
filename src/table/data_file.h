#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/partitioning.h"

namespace sandur {

// Something that hides rows of a data file.
struct DeleteSource {
  enum class Kind {
    // Parquet rows of (file_path, pos); those whose path is the data file's `recorded_path` apply.
    kPositions,
    // Parquet rows of key values.
    kEquality,
    // At `offset`: a big-endian size, that many bytes of magic and 64-bit Roaring bitmap, and a
    // big-endian CRC-32. Both formats frame a vector this way.
    kVector,
    // The magic and bitmap are in `inline_bytes`.
    kInlineVector,
  };

  Kind kind = Kind::kPositions;
  std::string path{};
  int64_t offset = 0;
  std::string inline_bytes{};
  // The rows that a vector hides.
  std::optional<int64_t> cardinality{};
  // For kEquality: top-level fields whose leaves are exactly the keys, dropped since or not.
  std::vector<Field> key_fields{};

  bool operator==(const DeleteSource&) const = default;
};

struct DataFile {
  // Where the file is read from.
  std::string path;
  // How the table's metadata spells it. Empty for a file that is not committed yet.
  std::string recorded_path{};
  int64_t size_bytes = 0;
  // Before deletes.
  std::optional<int64_t> row_count{};
  int32_t spec_id = 0;
  Partition partition{};
  // In the snapshot's types, over all rows, deleted ones too. A planned file may have statistics
  // for only the filter's fields.
  StatsByField stats{};
  std::vector<int64_t> split_offsets{};
  // Whether its rows follow the table's sort order.
  bool sorted = false;
  std::vector<DeleteSource> deletes{};
  // Where the table tracks rows: the id of the row at position 0, and the version of its rows.
  std::optional<int64_t> first_row_id{};
  std::optional<int64_t> row_version{};
};

}  // namespace sandur
