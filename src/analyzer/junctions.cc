#include "analyzer/junctions.h"

#include <optional>

#include "analyzer/operators.h"

namespace sandur::analyzer {
namespace {

constexpr size_t kShortestRun = 16;

struct Equality {
  ExprPtr tested;
  ExprPtr literal;
};

std::optional<Equality> EqualityIn(const Expr& operand, bool negated) {
  if (negated) return operand.op == Op::kNot ? EqualityIn(*operand.args[0], false) : std::nullopt;
  if (operand.op != Op::kEqual || operand.nondeterministic) return {};
  const Exprs& sides = operand.args;
  if (IsLiteral(sides[1])) return Equality{sides[0], sides[1]};
  return IsLiteral(sides[0]) ? std::optional(Equality{sides[1], sides[0]}) : std::nullopt;
}

// The arguments of the IN that stands for as many of the first operands as it can.
Exprs LeadingRun(std::span<const ExprPtr> operands, bool negated) {
  Exprs run;
  for (const ExprPtr& operand : operands) {
    const auto equality = EqualityIn(*operand, negated);
    if (!equality || (!run.empty() && !SameExpr(*run[0], *equality->tested))) break;
    if (run.empty()) run.push_back(equality->tested);
    run.push_back(equality->literal);
  }
  return run;
}

}  // namespace

ExprPtr GatherEqualities(const ExprPtr& junction) {
  const Exprs& operands = junction->args;
  if (operands.size() < kShortestRun) return junction;
  const bool negated = junction->op == Op::kAnd;
  Exprs gathered;
  for (size_t at = 0; at < operands.size();) {
    Exprs run = LeadingRun(std::span(operands).subspan(at), negated);
    if (run.size() <= kShortestRun) {
      gathered.push_back(operands[at++]);
      continue;
    }
    at += run.size() - 1;
    gathered.push_back(negated ? Not(In(std::move(run))) : In(std::move(run)));
  }
  return gathered.size() == operands.size() ? junction : Logical(junction->op, std::move(gathered));
}

}  // namespace sandur::analyzer
