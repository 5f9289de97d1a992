#include "table/row_source.h"

#include <arrow/record_batch.h>

#include <mutex>
#include <utility>

#include "datafile/arrow_bridge.h"
#include "sandur/error.h"
#include "table/function_scan.h"

namespace sandur {
namespace {

Batch Project(const Batch& batch, const std::vector<size_t>& columns) {
  if (!batch) return nullptr;
  return Unwrap(batch->SelectColumns(std::vector<int>(columns.begin(), columns.end())));
}

class MemoryRows final : public RowSource {
 public:
  MemoryRows(std::vector<Field> fields, std::vector<Batch> batches)
      : schema_(Schema::Numbered(std::move(fields))),
        batches_(std::make_shared<const std::vector<Batch>>(std::move(batches))) {
    for (const Batch& batch : *batches_) rows_ += batch->num_rows();
  }

  const Schema& schema() const override { return schema_; }

  ScanPtr Plan(const ScanRequest& request) const override {
    return ScanOf(batches_->size(), rows_,
                  [batches = batches_, columns = request.columns](size_t split) {
                    return ReaderOf([batch = Project(batches->at(split), columns)]() mutable {
                      return std::exchange(batch, nullptr);
                    });
                  });
  }

 private:
  Schema schema_;
  std::shared_ptr<const std::vector<Batch>> batches_;
  int64_t rows_ = 0;
};

class StreamRows final : public RowSource {
 public:
  StreamRows(std::vector<Field> fields, std::unique_ptr<BatchReader> rows)
      : schema_(Schema::Numbered(std::move(fields))), unread_(std::make_shared<Unread>()) {
    unread_->rows = std::move(rows);
  }

  const Schema& schema() const override { return schema_; }

  ScanPtr Plan(const ScanRequest& request) const override {
    return ScanOf(1, std::nullopt, [unread = unread_, columns = request.columns](size_t) {
      const std::scoped_lock lock(unread->mutex);
      if (!unread->rows) {
        throw Error(errc::kInvalidArgument, "a stream can be read only once")
            .Hint("To use its rows again, or retry after a conflict, read them into memory first.");
      }
      return ReaderOf(
          [rows = std::move(unread->rows), columns] { return Project(rows->Next(), columns); });
    });
  }

 private:
  struct Unread {
    std::mutex mutex;
    std::unique_ptr<BatchReader> rows;
  };

  Schema schema_;
  std::shared_ptr<Unread> unread_;
};

}  // namespace

RowSourcePtr MemorySource(std::vector<Field> fields, std::vector<Batch> batches) {
  return std::make_shared<MemoryRows>(std::move(fields), std::move(batches));
}

RowSourcePtr StreamSource(std::vector<Field> fields, std::unique_ptr<BatchReader> rows) {
  return std::make_shared<StreamRows>(std::move(fields), std::move(rows));
}

ScanPtr SliceScan(ScanPtr scan, size_t begin, size_t end) {
  return ScanOf(1, std::nullopt, [scan = std::move(scan), begin, end](size_t) {
    return ChainReaders(end - begin,
                        [scan, begin](size_t index) { return scan->Open(begin + index); });
  });
}

}  // namespace sandur
