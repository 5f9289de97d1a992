#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "table/row_source.h"

namespace sandur {

using OpenReader = std::function<std::unique_ptr<BatchReader>(size_t index)>;

// A reader whose Next calls `next`.
std::unique_ptr<BatchReader> ReaderOf(std::move_only_function<Batch()> next);
// Readers 0 to count - 1 in turn, each opened when it is reached.
std::unique_ptr<BatchReader> ChainReaders(size_t count, OpenReader open);
ScanPtr ScanOf(size_t split_count, std::optional<int64_t> estimated_rows, OpenReader open);

}  // namespace sandur
