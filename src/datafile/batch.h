#pragma once

#include <memory>

namespace arrow {
class RecordBatch;
}

namespace sandur {

// Rows in the layout that ToArrow gives for their fields. Arrays may be slices.
using Batch = std::shared_ptr<arrow::RecordBatch>;

// Used from one thread at a time.
class BatchReader {
 public:
  virtual ~BatchReader() = default;
  // Null at the end. A batch may have no rows, or rows and no columns.
  virtual Batch Next() = 0;
};

}  // namespace sandur
