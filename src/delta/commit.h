#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "delta/deletion_vector.h"
#include "delta/delta_snapshot.h"
#include "table/table.h"

namespace sandur::delta {

// One attempt at the version after a base.
struct PreparedCommit {
  int64_t version = 0;
  // The contents of its log file.
  std::string text{};
  // The deletion vectors that it refers to, which must be written first.
  std::vector<VectorFile> vector_files{};
  // The table afterwards. Its totals are not set.
  Summary summary{};
  // How the totals differ from the base's.
  Totals growth{};
  std::string transaction_id{};
  std::optional<int64_t> in_commit_timestamp{};
};

// `base` is null to create the table. Throws kConcurrentModification if the files to remove are
// not as the change found them. Writes nothing.
PreparedCommit PrepareCommit(const Context& context, const DeltaSnapshot* base,
                             const Change& change);

}  // namespace sandur::delta
