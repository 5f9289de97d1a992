#pragma once

#include <memory>
#include <vector>

#include "analyzer/merge.h"
#include "write/write_context.h"

// A MERGE on an executor: every task gets the whole source, and some of the target's files.
namespace sandur::write {

// Rows that travel with a plan. Their last column numbers them from 0.
class BroadcastRows final : public RowSource {
 public:
  BroadcastRows(std::vector<Field> fields, std::vector<Batch> batches)
      : batches_(std::move(batches)), rows_(MemorySource(std::move(fields), batches_)) {}

  const std::vector<Batch>& batches() const { return batches_; }
  const Schema& schema() const override { return rows_->schema(); }
  ScanPtr Plan(const ScanRequest& request) const override { return rows_->Plan(request); }

 private:
  std::vector<Batch> batches_;
  RowSourcePtr rows_;
};

bool IsBroadcast(const analyzer::ScanBinding& scan);
int64_t MostBroadcastBytes(const Settings& settings);

// `source` as BroadcastRows, if the session has an executor and the rows are few enough.
RowSourcePtr BroadcastIfSmall(const Context& context, RowSourcePtr source);

// A query of the rows that the MERGE inserts. Where tasks can find the matches, they have, and it
// does not read the target.
analyzer::Query RowsToInsert(const WriteContext& write, const analyzer::MergeQueries& queries);

}  // namespace sandur::write
