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

std::string MergeObstacle(const Context& context, const analyzer::MergeQueries& queries) {
  const auto is_one_join = [](const analyzer::Query& query) {
    return query.scans.size() == 2 && IsPlain(*query.plan->root, 1);
  };
  const analyzer::Query& first = queries.edits ? queries.edits->query : queries.inserts.value();
  if (!is_one_join(first) || (queries.inserts && !is_one_join(*queries.inserts)))
    return "a condition or a value has a subquery";
  if (std::ranges::any_of(first.scans, IsBroadcast)) return "";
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

WriteContext Placed(WriteContext write, const std::string& obstacle) {
  if (obstacle.empty() || !Executor::Of(write.context)) return write;
  write.context.notice(Format("This runs on the driver, because {}.", obstacle));
  Properties settings = write.context.settings->values();
  settings.erase(kExecutorSetting);
  write.context.settings = std::make_shared<const Settings>(std::move(settings));
  return write;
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
