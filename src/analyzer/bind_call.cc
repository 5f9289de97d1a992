#include <algorithm>
#include <set>

#include "analyzer/binder.h"
#include "analyzer/functions.h"
#include "analyzer/operators.h"
#include "analyzer/types.h"
#include "core/text.h"

namespace sandur::analyzer {
namespace {

Exprs BindArguments(Binder& binder, const std::string& name, const sql::FunctionCall& call,
                    const Scope& scope) {
  Exprs args;
  for (const sql::ExprPtr& argument : call.arguments) {
    const auto* star = std::get_if<sql::Star>(&argument->node);
    if (const auto* lambda = std::get_if<sql::Lambda>(&argument->node)) {
      args.push_back(
          Share(Expr{.op = Op::kLambda, .index = static_cast<int>(lambda->parameters.size())}));
    } else if (star == nullptr) {
      args.push_back(BindExpr(binder, *argument, scope));
    } else if (name == "count" && star->qualifier.empty() && star->except.empty() &&
               !call.distinct) {
      args.push_back(IntLiteral(1));
    } else {
      for (const NamedColumn& column : BindItem(binder, {argument}, scope))
        args.push_back(column.expr);
    }
  }
  if (!call.within_group.empty() && (name == "mode" || name.starts_with("percentile"))) {
    args.insert(args.begin(), BindExpr(binder, *call.within_group[0].value, scope));
    if (name == "mode") args.push_back(BooleanLiteral(true));
    args.push_back(BooleanLiteral(call.within_group[0].descending));
  }
  if (!call.ignore_nulls) return args;
  static const std::set<std::string> kTakeFlag = {"first", "first_value", "last", "last_value",
                                                  "any_value"};
  if (kTakeFlag.contains(name)) {
    args.push_back(BooleanLiteral(true));
  } else if (name != "lag" && name != "lead" && name != "nth_value") {
    throw Error(errc::kInvalidQuery, Format("`{}` does not take IGNORE NULLS", name));
  }
  return args;
}

std::vector<std::string> ArgumentNames(const sql::FunctionCall& call) {
  std::vector<std::string> names;
  for (const sql::ExprPtr& argument : call.arguments) {
    if (std::holds_alternative<sql::Star>(argument->node)) return {};
    const auto* column = std::get_if<sql::ColumnRef>(&argument->node);
    const auto* access = std::get_if<sql::FieldAccess>(&argument->node);
    names.push_back(column != nullptr ? column->parts.back()
                                      : (access != nullptr ? access->field : ""));
  }
  return names;
}

Closure BindLambda(Binder& binder, const sql::Lambda& lambda, const std::vector<Type>& types,
                   const Scope& scope) {
  Node owner{.kind = Node::Kind::kValues};
  Exprs parameters;
  for (const Type& type : types) parameters.push_back(binder.AddItem(owner, type));
  Columns names;
  for (size_t i = 0; i < lambda.parameters.size(); ++i) {
    const sql::Identifier& name = lambda.parameters[i];
    if (names.Find({name.text})) {
      throw Error(errc::kInvalidQuery, Format("a lambda has two parameters named `{}`", name.text))
          .At(name.span);
    }
    names.Add({name.text, parameters.at(i)});
  }
  if (scope.parameters != nullptr) {
    for (const NamedColumn& around : scope.parameters->all()) {
      if (!names.Find({around.name})) names.Add(around);
    }
  }
  Scope inner = scope;
  inner.clause = "a lambda";
  inner.allows_subqueries = false;
  inner.parameters = &names;
  return Close(Fold(BindExpr(binder, *lambda.body, inner), binder.zone()), parameters);
}

}  // namespace

ExprPtr BindCall(Binder& binder, const sql::FunctionCall& call, const Scope& scope) {
  const std::string name = ToLower(Join(call.name.parts, "."));
  const Trait trait = Located(call.name.span, [&] { return TraitOf(name); });
  CheckClauses(name, call, scope);
  const bool over_rows = trait == Trait::kAggregate || trait == Trait::kWindow;
  Scope inner = scope;
  if (over_rows) {
    inner.clause = "the argument of an aggregate or window function";
    inner.allows_windows = false;
    inner.allows_aggregates &= call.window != nullptr;
    inner.aliases_first &= call.window != nullptr;
  }
  const size_t outer_reads = scope.outer == nullptr ? 0 : scope.outer->reads.size();
  Exprs args = BindArguments(binder, name, call, inner);
  if (over_rows && scope.outer != nullptr && scope.outer->reads.size() > outer_reads) {
    throw Unsupported("an aggregate over a column of an outer query");
  }
  if (over_rows && std::ranges::any_of(args, [&](const ExprPtr& arg) {
        return arg->has_window || (!call.window && Contains(*arg, Op::kAggregate));
      })) {
    throw Error(errc::kInvalidQuery,
                Format("`{}` cannot take the alias of an aggregate or window function", name));
  }
  const auto bind_lambda = [&](size_t index, const std::vector<Type>& parameters) {
    const auto* lambda = index < call.arguments.size()
                             ? std::get_if<sql::Lambda>(&call.arguments[index]->node)
                             : nullptr;
    if (lambda == nullptr) throw Unsupported("`*` before a lambda");
    return BindLambda(binder, *lambda, parameters, inner);
  };
  ExprPtr result = BindFunction({name, std::move(args), binder.environment(), binder.zone(),
                                 bind_lambda, ArgumentNames(call)});
  if (trait == Trait::kRandom) {
    Expr distinct = *result;
    distinct.index = ++binder.random_calls;
    return Share(std::move(distinct));
  }
  return over_rows ? AddClauses(binder, name, call, result, inner) : result;
}

}  // namespace sandur::analyzer
