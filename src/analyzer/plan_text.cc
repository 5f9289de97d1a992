#include "analyzer/plan_text.h"

#include <algorithm>
#include <array>
#include <unordered_set>

#include "analyzer/plan.h"
#include "core/text.h"
#include "core/value_text.h"

namespace sandur::analyzer {
namespace {

using Kind = Node::Kind;
using Names = std::map<FieldId, std::string>;

constexpr size_t kMostValuesShown = 10;

void AddNames(const std::vector<Field>& fields, const std::string& prefix, Names& names) {
  for (const Field& field : fields) {
    const std::string& name = names[field.id] = prefix + QuoteName(field.name);
    AddNames(field.type.children, name + ".", names);
  }
}

std::string ValuesText(const Predicate& test) {
  std::vector<std::string> values;
  for (const Value& value : test.values) {
    if (values.size() == kMostValuesShown) return Join(values, ", ") + ", ...";
    values.push_back(FormatLiteral(value, test.type));
  }
  return Join(values, ", ");
}

std::string FilterText(const Predicate& filter, const Names& names, bool nested = false) {
  using enum Predicate::Op;
  if (filter.op == kTrue) return "none";
  if (filter.op == kFalse) return "FALSE";
  if (filter.op == kOpaque) return "<cannot prune>";
  if (filter.op == kAnd || filter.op == kOr) {
    std::vector<std::string> parts;
    for (const Predicate& child : filter.children) parts.push_back(FilterText(child, names, true));
    const std::string text = Join(parts, filter.op == kAnd ? " AND " : " OR ");
    return nested ? "(" + text + ")" : text;
  }
  static const std::map<Predicate::Op, std::string> kWords = {{kIsNull, "IS NULL"},
                                                              {kNotNull, "IS NOT NULL"},
                                                              {kIn, "= "},
                                                              {kNotIn, "<> "},
                                                              {kLess, "< "},
                                                              {kLessOrEqual, "<= "},
                                                              {kGreater, "> "},
                                                              {kGreaterOrEqual, ">= "},
                                                              {kStartsWith, "starts with "}};
  const std::string& name = names.at(filter.field);
  if (filter.values.size() > 1)
    return Format("{} {} ({})", name, filter.op == kIn ? "IN" : "NOT IN", ValuesText(filter));
  return Format("{} {}{}", name, kWords.at(filter.op), ValuesText(filter));
}

std::string Title(const Node& node) {
  static constexpr std::array kJoins = {"inner", "left", "right", "full", "semi", "anti"};
  static constexpr std::array kSets = {"Union", "Intersect", "Except"};
  switch (node.kind) {
    case Kind::kScan:
      return std::string(Trim("Scan " + node.source_name));
    case Kind::kValues:
      return Format("Values, rows: {}", node.rows.size());
    case Kind::kRange:
      return Format("Range from {} to {} by {}", node.start, node.end, node.step);
    case Kind::kProject:
      return std::ranges::any_of(node.items, [](const Item& item) { return item.expr->has_window; })
                 ? "Window"
                 : "";
    case Kind::kFilter:
      return "Filter";
    case Kind::kJoin:
      return Format("Join, {}{}", kJoins.at(static_cast<size_t>(node.join)),
                    node.lateral_reads.empty() ? "" : ", lateral");
    case Kind::kUnnest:
      return "Generate";
    case Kind::kAggregate:
      return Format("Aggregate, keys: {}", node.key_count);
    case Kind::kSort:
      return "Sort";
    case Kind::kLimit:
      return node.limit ? Format("Limit {}", *node.limit) : "Offset";
    case Kind::kRecursion:
      return "Recursion";
    case Kind::kLastRound:
      return "Rows of the last round";
    case Kind::kSet:
      break;
  }
  return Format("{}{}", kSets.at(static_cast<size_t>(node.set)),
                node.keeps_duplicates ? " all" : "");
}

class PlanPrinter {
 public:
  explicit PlanPrinter(const Query& query) : query_(query) {}

  void Print(const Node& node, int depth) {
    if (const std::string title = Title(node); !title.empty()) Line(depth++, title);
    if (node.kind == Kind::kScan) PrintScan(query_.scans.at(node.scan), depth);
    for (const NodePtr& input : node.inputs) Print(*input, depth);
    const auto print_subquery = [&](const Expr& part) {
      if (!part.subquery || !printed_.insert(part.subquery.get()).second) return;
      Line(depth, "Subquery");
      Print(*part.subquery, depth + 1);
    };
    for (const Item& item : node.items) Walk(*item.expr, print_subquery);
    if (node.condition) Walk(*node.condition, print_subquery);
  }

  std::string text;

 private:
  void Line(int depth, const std::string& line) {
    text.append(2 * static_cast<size_t>(depth), ' ').append(line).push_back('\n');
  }

  void PrintScan(const ScanBinding& scan, int depth) {
    const std::vector<Field>& fields = scan.source->schema().fields;
    std::vector<std::string> columns;
    for (const size_t index : scan.request.columns) {
      // A change of rows also asks for the number of the file, which is no field.
      if (index < fields.size()) columns.push_back(QuoteName(fields[index].name));
    }
    Names names;
    AddNames(fields, "", names);
    Line(depth, "columns: " + (columns.empty() ? "none" : Join(columns, ", ")));
    Line(depth, "pruning filter: " + FilterText(scan.request.filter, names));
    const std::optional<Pruning> pruning = scan.source->Prune(scan.request);
    if (!pruning) return;
    const auto count = [&](const char* what, int64_t read, int64_t all) {
      Line(depth, Format("{}: {} read, {} pruned", what, read, all - read));
    };
    count("files", pruning->files_read, pruning->files);
    count("row groups in those", pruning->row_groups_read, pruning->row_groups);
  }

  const Query& query_;
  std::unordered_set<const Node*> printed_;
};

}  // namespace

std::string PlanText(const Query& query, int depth) {
  PlanPrinter printer(query);
  printer.Print(*query.plan->root, depth);
  return std::move(printer.text);
}

}  // namespace sandur::analyzer
