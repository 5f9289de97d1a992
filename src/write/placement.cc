#include "write/placement.h"

#include <algorithm>

#include "analyzer/plan.h"
#include "core/text.h"
#include "write/broadcast.h"
#include "write/tasks/executor.h"

namespace sandur::write {
namespace {

using analyzer::Node;

// Each task would run a subquery again, and might get another answer.
constexpr const char* kSubquery = "it has a subquery";

// Whether it only computes, filters and sorts the rows of scans, with up to `joins` joins.
bool IsPlain(const Node& node, int joins) {
  using enum Node::Kind;
  const auto is_plain = [](const analyzer::ExprPtr& expr) {
    return !expr || (!expr->has_window && !Contains(*expr, analyzer::Op::kSubquery));
  };
  const bool fits = node.kind == kJoin ? joins-- > 0
                                       : node.kind == kScan || node.kind == kProject ||
                                             node.kind == kFilter || node.kind == kSort;
  return fits && is_plain(node.condition) &&
         std::ranges::all_of(node.items, is_plain, &analyzer::Item::expr) &&
         std::ranges::all_of(node.inputs,
                             [&](const auto& input) { return IsPlain(*input, joins); });
}

}  // namespace

std::string EditObstacle(const analyzer::Query& edits) {
  return edits.scans.size() == 1 && IsPlain(*edits.plan->root, 0) ? "" : kSubquery;
}

std::string MergeObstacle(const Context& context, const analyzer::Query& query) {
  if (query.scans.size() != 2 || !IsPlain(*query.plan->root, 1))
    return "a condition or a value has a subquery";
  if (std::ranges::any_of(query.scans, IsBroadcast)) return "";
  return Format("the source takes more than sandur.task.broadcast.bytes, which is {}",
                MostBroadcastBytes(*context.settings));
}

std::string InsertObstacle(const analyzer::Query& rows) {
  const auto has_files = [](const auto& scan) { return IsDivisible(*scan.source); };
  if (std::ranges::none_of(rows.scans, has_files)) return "its rows do not come from data files";
  return rows.row_by_row ? "" : "its query does more than filter and project one source";
}

std::string InsertObstacle(const Schema& table) {
  const auto is_identity = [](const Field& field) { return field.identity.has_value(); };
  return std::ranges::any_of(table.fields, is_identity) ? "the table has an identity column" : "";
}

void NoticeObstacle(const Context& context, const std::string& obstacle) {
  if (Executor::Of(context))
    context.notice(Format("This runs on the driver, because {}.", obstacle));
}

bool IsDivisible(const RowSource& source) {
  return dynamic_cast<const DivisibleSource*>(&source) != nullptr;
}

std::optional<SourceFiles> DivideForTasks(const Context& context, const RowSource& source,
                                          const Predicate& filter) {
  const std::optional<Executor> executor = Executor::Of(context);
  if (!executor || !IsDivisible(source)) return std::nullopt;
  SourceFiles files = dynamic_cast<const DivisibleSource&>(source).Divide(filter);
  int64_t bytes = 0;
  for (const SourcePart& part : files.parts) bytes += part.Bytes();
  if (bytes > 0) files.Split(executor->TaskBytes(bytes));
  return files;
}

}  // namespace sandur::write
