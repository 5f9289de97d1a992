#include "query/lookup.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <atomic>
#include <utility>

#include "datafile/arrow_bridge.h"
#include "query/direct.h"
#include "query/row_filter.h"
#include "table/function_scan.h"

namespace sandur::query {
namespace {

using analyzer::Node;
using analyzer::NodePtr;

// Threads search split after split until one of them has rows to show.
class MatchingRows : public BatchReader {
 public:
  MatchingRows(ScanPtr scan, NodePtr filter, Context context, int threads)
      : scan_(std::move(scan)),
        filter_(std::move(filter)),
        context_(std::move(context)),
        lanes_(std::min<size_t>(threads, scan_->split_count())) {}

  Batch Next() override {
    if (Batch rows = TakeFound()) return rows;
    std::atomic<bool> stop = false;
    context_.workers->ForEach(lanes_.size(), [&](size_t lane) {
      try {
        Search(lanes_[lane], stop);
      } catch (...) {
        stop = true;
        throw;
      }
    });
    return TakeFound();
  }

 private:
  struct Lane {
    std::unique_ptr<BatchReader> split;
    Batch found;
  };

  Batch TakeFound() {
    const auto lane = std::ranges::find_if(lanes_, [](const Lane& one) { return !!one.found; });
    return lane == lanes_.end() ? nullptr : std::exchange(lane->found, nullptr);
  }

  void Search(Lane& lane, std::atomic<bool>& stop) {
    do {
      context_.cancellation->Check();
      if (!lane.split) {
        const size_t split = next_split_++;
        if (split >= scan_->split_count()) return;
        lane.split = scan_->Open(split);
      }
      const Batch batch = lane.split->Next();
      if (!batch) {
        lane.split.reset();
      } else if (const auto kept = RowsKept(*filter_, batch); kept && !kept->empty()) {
        lane.found = std::ssize(*kept) == batch->num_rows() ? batch : TakeRows(batch, *kept);
        stop = true;
      }
    } while (!stop);
  }

  ScanPtr scan_;
  NodePtr filter_;
  Context context_;
  std::vector<Lane> lanes_;
  std::atomic<size_t> next_split_ = 0;
};

bool NeedsKey(const Predicate& filter) {
  using Op = Predicate::Op;
  return filter.op == Op::kIn ||
         (filter.op == Op::kAnd && std::ranges::contains(filter.children, Op::kIn, &Predicate::op));
}

bool IsKnown(const Node& filter) {
  const Node& scan = *filter.inputs[0];
  std::vector<Field> fields;
  for (const size_t column : scan.source_columns) {
    if (column >= scan.source->schema().fields.size()) return false;
    fields.push_back(scan.source->schema().fields[column]);
  }
  return RowsKept(filter, Unwrap(arrow::RecordBatch::MakeEmpty(ToArrow(fields)))).has_value();
}

bool PassesRowsOn(const Node& node) {
  return (node.kind == Node::Kind::kProject || node.kind == Node::Kind::kLimit) &&
         node.inputs.size() == 1;
}

NodePtr WithoutFilter(const NodePtr& node) {
  if (!PassesRowsOn(*node)) return node->inputs[0];
  Node copy = *node;
  copy.inputs[0] = WithoutFilter(node->inputs[0]);
  return analyzer::Share(std::move(copy));
}

}  // namespace

std::unique_ptr<BatchReader> TryLookUp(const analyzer::Query& query,
                                       const std::vector<ScanPtr>& scans, const Context& context,
                                       int threads) {
  if (scans.size() != 1 || !NeedsKey(query.scans[0].request.filter)) return nullptr;
  NodePtr filter = query.plan->root;
  while (PassesRowsOn(*filter)) filter = filter->inputs[0];
  if (!FiltersScan(*filter) || !IsKnown(*filter)) return nullptr;
  auto plan = std::make_shared<analyzer::Plan>(*query.plan);
  plan->root = WithoutFilter(plan->root);
  const ScanPtr matches =
      ScanOf(1, std::nullopt, [scan = scans[0], filter, context, threads](size_t) {
        return std::make_unique<MatchingRows>(scan, filter, context, threads);
      });
  return TryRunDirectly({.plan = plan, .output = query.output}, {matches}, context.cancellation);
}

}  // namespace sandur::query
