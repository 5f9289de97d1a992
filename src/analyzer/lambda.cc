#include "analyzer/lambda.h"

#include <algorithm>

#include "analyzer/types.h"
#include "analyzer/value_limits.h"

namespace sandur::analyzer {
namespace {

bool CanEvaluate(const Expr& expr) {
  constexpr Op kOwn[] = {Op::kLiteral, Op::kAnd, Op::kOr, Op::kIn, Op::kCase, Op::kCoalesce};
  return expr.kernel != nullptr || std::ranges::contains(kOwn, expr.op);
}

size_t IndexOf(const Exprs& exprs, const Expr& wanted) {
  return std::ranges::find_if(exprs, [&](const ExprPtr& each) { return SameExpr(*each, wanted); }) -
         exprs.begin();
}

}  // namespace

Closure Close(const ExprPtr& body, const Exprs& parameters) {
  if (body->nondeterministic) throw Unsupported("a random value in a lambda");
  Exprs columns = parameters;
  const ExprPtr closed = Rewrite(body, [&](const ExprPtr& part) -> ExprPtr {
    if (CanEvaluate(*part)) return nullptr;
    const size_t index = IndexOf(columns, *part);
    if (index == columns.size()) {
      Walk(*part, [&](const Expr& inner) {
        if (IndexOf(parameters, inner) < parameters.size())
          throw Unsupported("an aggregate or window function of a lambda's parameter");
      });
      columns.push_back(part);
    }
    return ColumnRef(static_cast<ColumnId>(index), part->type);
  });
  return {closed, {columns.begin() + std::ssize(parameters), columns.end()}};
}

ExprPtr LambdaCall(Kernel kernel, Exprs operands, Closure closure, Type type) {
  const int first_capture = static_cast<int>(operands.size());
  operands.append_range(closure.captures);
  return Share({.type = std::move(type),
                .args = std::move(operands),
                .kernel = kernel,
                .kernel_takes_nulls = true,
                .index = first_capture,
                .lambda = std::move(closure.body)});
}

LambdaRunner::LambdaRunner(const Arguments& args, size_t parameters)
    : args_(args), columns_(parameters) {
  columns_.append_range(args.values.subspan(args.call.index));
}

Datum LambdaRunner::operator()(std::initializer_list<const Datum*> parameters) {
  std::ranges::copy(parameters, columns_.begin());
  Datum result = Evaluate(*args_.call.lambda);
  LambdaWork::Applied(result);
  return result;
}

Datum LambdaRunner::Evaluate(const Expr& expr) const {
  const Exprs& args = expr.args;
  switch (expr.op) {
    case Op::kLiteral:
      return expr.literal;
    case Op::kColumn:
      return *columns_[expr.index];
    case Op::kAnd:
    case Op::kOr:
      return Junction(expr);
    case Op::kIn:
      return Membership(expr);
    case Op::kCase:
      for (size_t i = 0; i + 1 < args.size(); i += 2) {
        if (Evaluate(*args[i]).value == Value(true)) return Evaluate(*args[i + 1]);
      }
      return args.size() % 2 == 1 ? Evaluate(*args.back()) : Datum{};
    case Op::kCoalesce:
      for (const ExprPtr& arg : args) {
        if (Datum value = Evaluate(*arg); !value.null()) return value;
      }
      return {};
    default:
      break;
  }
  std::vector<Datum> computed(args.size());
  std::vector<const Datum*> values;
  for (size_t i = 0; i < args.size(); ++i) {
    // A captured array is not copied for each element.
    if (args[i]->op == Op::kColumn) {
      values.push_back(columns_[args[i]->index]);
    } else {
      values.push_back(IsLiteral(args[i]) ? &args[i]->literal
                                          : &(computed[i] = Evaluate(*args[i])));
    }
  }
  Datum result = Invoke(expr, values, args_.zone);
  LambdaWork::Made(result);
  return result;
}

Datum LambdaRunner::Junction(const Expr& expr) const {
  const bool decisive = expr.op == Op::kOr;
  Datum result{!decisive};
  for (const ExprPtr& arg : expr.args) {
    const Datum value = Evaluate(*arg);
    if (value.null()) {
      result = {};
    } else if (value.flag() == decisive) {
      return {decisive};
    }
  }
  return result;
}

Datum LambdaRunner::Membership(const Expr& expr) const {
  const Datum value = Evaluate(*expr.args[0]);
  if (value.null()) return {};
  Datum result{false};
  for (size_t i = 1; i < expr.args.size(); ++i) {
    const Datum candidate = Evaluate(*expr.args[i]);
    if (candidate.null()) result = {};
    if (Compare(value, candidate) == 0) return {true};
  }
  return result;
}

}  // namespace sandur::analyzer
