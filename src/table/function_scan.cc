#include "table/function_scan.h"

namespace sandur {
namespace {

class FunctionReader final : public BatchReader {
 public:
  explicit FunctionReader(std::move_only_function<Batch()> next) : next_(std::move(next)) {}
  Batch Next() override { return next_(); }

 private:
  std::move_only_function<Batch()> next_;
};

class FunctionScan final : public Scan {
 public:
  FunctionScan(size_t split_count, std::optional<int64_t> estimated_rows, OpenReader open)
      : split_count_(split_count), estimated_rows_(estimated_rows), open_(std::move(open)) {}

  size_t split_count() const override { return split_count_; }
  std::optional<int64_t> EstimatedRows() const override { return estimated_rows_; }
  std::unique_ptr<BatchReader> Open(size_t split) const override { return open_(split); }

 private:
  size_t split_count_;
  std::optional<int64_t> estimated_rows_;
  OpenReader open_;
};

}  // namespace

std::unique_ptr<BatchReader> ReaderOf(std::move_only_function<Batch()> next) {
  return std::make_unique<FunctionReader>(std::move(next));
}

std::unique_ptr<BatchReader> ChainReaders(size_t count, OpenReader open) {
  return ReaderOf([count, open = std::move(open), index = size_t{0},
                   current = std::unique_ptr<BatchReader>()]() mutable -> Batch {
    while (current || index < count) {
      if (!current) current = open(index++);
      if (Batch batch = current->Next()) return batch;
      current.reset();
    }
    return nullptr;
  });
}

ScanPtr ScanOf(size_t split_count, std::optional<int64_t> estimated_rows, OpenReader open) {
  return std::make_shared<FunctionScan>(split_count, estimated_rows, std::move(open));
}

}  // namespace sandur
