#include <algorithm>

#include "analyzer/cast.h"
#include "analyzer/functions.h"
#include "analyzer/library/moments.h"
#include "analyzer/numbers.h"
#include "analyzer/operators.h"
#include "analyzer/types.h"
#include "core/text.h"

namespace sandur::analyzer {
namespace {

using enum TypeKind;

ExprPtr Aggregate(std::string sql, Exprs args, Type type) {
  return SqlCall(std::move(sql), std::move(args), std::move(type), Op::kAggregate);
}

ExprPtr Count(const Call& call) {
  const Type type = Type::Of(kLong);
  if (call.args.size() == 1) {
    const bool every_row = IsLiteral(call.args[0]) && !call.args[0]->literal.null();
    return every_row ? Aggregate("count(*)", {}, type) : Aggregate("count($0)", call.args, type);
  }
  Exprs present;
  for (const ExprPtr& arg : call.args) present.push_back(Not(IsNullTest(arg)));
  const ExprPtr row = MakeStruct(std::vector<std::string>(call.args.size()), call.args);
  return Aggregate("count($0)", {Case({Logical(Op::kAnd, std::move(present))}, {row})}, type);
}

Type Widened(const Type& decimal, int digits, int fraction) {
  return Type::Decimal(std::min(decimal.precision + digits, kMaxDecimalPrecision),
                       std::min(decimal.scale + fraction, kMaxDecimalPrecision));
}

// Of integers, decimals or intervals, with all the digits that DuckDB has.
ExprPtr Total(const ExprPtr& value) {
  const int scale = value->type.kind == kDecimal ? value->type.scale : 0;
  return Aggregate("sum($0)", {value}, Type::Decimal(kMaxDecimalPrecision, scale));
}

Datum FitTotal(const Arguments& args) {
  const Type& type = args.result_type();
  if (type.kind != kDecimal) return {FitInteger(args[0].unscaled(), type)};
  try {
    return {FitDecimal(args[0].unscaled(), type.scale, type)};
  } catch (const Error&) {
    throw Error(errc::kArithmeticOverflow, Format("a sum overflows {}", TypeName(type)))
        .Hint("Use try_sum to get NULL instead.");
  }
}

Datum DivideTotal(const Arguments& args) {
  const Type& type = args.result_type();
  if (IsInterval(type)) {
    const int64_t total = FitInteger(args[0].unscaled(), type);
    return {static_cast<int64_t>(Divide(total, args[1].integer(), Rounding::kHalfUp))};
  }
  const Wide sum = Rescale(args[0].unscaled(), args.type(0).scale, type.scale);
  return {FitDecimal(Divide(sum, args[1].integer(), Rounding::kHalfUp), type.scale, type)};
}

template <Kernel kernel>
Datum OrNull(const Arguments& args) {
  try {
    return kernel(args);
  } catch (const Error&) {
    return {};
  }
}

ExprPtr Sum(const Call& call) {
  const ExprPtr& value = call.args[0];
  Type type = value->type;
  if (type.IsFloating())
    return Aggregate("sum($0)", {Cast(value, Type::Of(kDouble))}, Type::Of(kDouble));
  if (type.IsNumeric()) type = type.kind == kDecimal ? Widened(type, 10, 0) : Type::Of(kLong);
  if (call.name == "try_sum") return KernelCall(OrNull<FitTotal>, {Total(value)}, type);
  // DuckDB checks a cast to a narrower type, but lets a sum pass 38 digits.
  if (IsInterval(type) || (type.kind == kDecimal && type.precision == kMaxDecimalPrecision))
    return KernelCall(FitTotal, {Total(value)}, type);
  return Aggregate("sum($0)", {value}, type);
}

ExprPtr Average(const Call& call) {
  const ExprPtr& value = call.args[0];
  const Type& type = value->type;
  if (type.kind != kDecimal && !IsInterval(type))
    return Aggregate("avg($0)", {Cast(value, Type::Of(kDouble))}, Type::Of(kDouble));
  return KernelCall(call.name == "try_avg" ? OrNull<DivideTotal> : DivideTotal,
                    {Total(value), Aggregate("count($0)", {value}, Type::Of(kLong))},
                    IsInterval(type) ? Type::Of(type.kind) : Widened(type, 4, 4));
}

// The first argument, in the row where the last is least or greatest.
ExprPtr Extreme(const Call& call) {
  const ExprPtr& value = call.args[0];
  const ExprPtr key = Sortable(call.args.back());
  const std::string side = call.name.substr(0, 3);
  if (key == value) return Aggregate(side + "($0)", {value}, value->type);
  return Aggregate("arg_" + side + "_null($0, $1)", {value, key}, value->type);
}

ExprPtr FirstOrLast(const Call& call) {
  const bool ignores_nulls = call.args.size() > 1 && call.Constant(1).value == Value(true);
  return Aggregate(Format("{}($0{})", call.name.starts_with("last") ? "last" : "first",
                          ignores_nulls ? kIgnoreNulls : ""),
                   {call.args[0]}, call.args[0]->type);
}

Datum WithoutNulls(const Arguments& args) {
  Datum array = Datum::Nested(args[0].items);
  std::erase_if(array.items, [](const Datum& item) { return item.null(); });
  return array;
}

ExprPtr Collect(const Call& call) {
  const Type type = Type::Array(call.args[0]->type, false);
  const bool set = call.name == "collect_set";
  if (set) CheckOrderable(call.args[0]->type, call.name);
  return NullAwareCall(WithoutNulls,
                       {Aggregate(set ? "list(DISTINCT $0)" : "list($0)", call.args, type)}, type);
}

Datum Joined(const Arguments& args) {
  std::optional<std::string> text;
  for (const Datum& item : args[0].items) {
    if (item.null()) continue;
    if (!text) {
      text.emplace();
    } else if (!args[1].null()) {
      *text += args[1].text();
    }
    *text += item.text();
  }
  return text ? Datum{std::move(*text)} : Datum{};
}

// The values become text only afterwards, since DISTINCT and WITHIN GROUP go by the values.
ExprPtr JoinValues(const Call& call) {
  const Type& given = call.args[0]->type;
  const Type type = Type::Of(given.kind == kBinary ? kBinary : kString);
  if (given.IsNested()) throw Mismatch(Format("`{}` cannot take {}", call.name, TypeName(given)));
  if (call.args.size() > 1) call.Constant(1);
  const ExprPtr values = Aggregate("list($0)", {call.args[0]}, Type::Array(given));
  const ExprPtr separator = call.args.size() > 1 ? call.args[1] : NullLiteral();
  return NullAwareCall(Joined, {Cast(values, Type::Array(type)), Cast(separator, type)}, type);
}

ExprPtr Neighbour(const Call& call) {
  const ExprPtr& value = call.args[0];
  const Datum offset = call.Constant(1);
  if (offset.null()) throw Error(errc::kInvalidParameterValue, "an offset cannot be NULL");
  const ExprPtr otherwise =
      call.args.size() > 2 ? Cast(call.args[2], value->type) : NullLiteral(value->type);
  return SqlCall(Format("{}($0, {}, $1)", call.name, offset.integer()), {value, otherwise},
                 value->type, Op::kWindow);
}

int64_t PositiveConstant(const Call& call, size_t index) {
  const Datum count = call.Constant(index);
  if (!count.null() && count.integer() > 0) return count.integer();
  throw Error(errc::kInvalidParameterValue, Format("`{}` needs a positive number", call.name));
}

constexpr Trait kAggregate = Trait::kAggregate;

constexpr Function kAggregates[] = {
    {"count", "any, any...", Count, kAggregate},
    {"count_if", "boolean -> bigint", "count(CASE WHEN $0 THEN 1 END)", kAggregate},
    {"sum try_sum", "numeric", Sum, kAggregate},
    {"sum try_sum", "interval", Sum, kAggregate},
    {"avg mean try_avg", "numeric", Average, kAggregate},
    {"avg mean try_avg", "interval", Average, kAggregate},
    {"min max", "any", Extreme, kAggregate},
    {"min_by max_by", "any, any", Extreme, kAggregate},
    {"first first_value last last_value any_value", "any, boolean?", FirstOrLast, kAggregate},
    {"collect_list array_agg collect_set", "any", Collect, kAggregate},
    {"bool_and every", "boolean -> boolean", "bool_and($0)", kAggregate},
    {"bool_or any some", "boolean -> boolean", "bool_or($0)", kAggregate},
    {"listagg string_agg", "any, any?", JoinValues, kAggregate},
    {"bit_and", "integral -> first", "bit_and($0)", kAggregate},
    {"bit_or", "integral -> first", "bit_or($0)", kAggregate},
    {"bit_xor", "integral -> first", "bit_xor($0)", kAggregate},
    {"grouping", "any -> tinyint", kGroupingSql, kAggregate},
    {"grouping_id", "any... -> bigint", kGroupingIdSql, kAggregate},
};

constexpr Function kWindows[] = {
    {"row_number", "-> int", "row_number()", Trait::kWindow},
    {"rank", "any... -> int", "rank()", Trait::kWindow},
    {"dense_rank", "any... -> int", "dense_rank()", Trait::kWindow},
    {"percent_rank", "any... -> double", "percent_rank()", Trait::kWindow},
    {"cume_dist", "-> double", "cume_dist()", Trait::kWindow},
    {"ntile", "int=1",
     [](const Call& call) {
       return SqlCall(Format("ntile({})", PositiveConstant(call, 0)), {}, Type::Of(kInt),
                      Op::kWindow);
     },
     Trait::kWindow},
    {"lag lead", "any, int=1, any?", Neighbour, Trait::kWindow},
    {"nth_value", "any, int",
     [](const Call& call) {
       return SqlCall(Format("nth_value($0, {})", PositiveConstant(call, 1)), {call.args[0]},
                      call.args[0]->type, Op::kWindow);
     },
     Trait::kWindow},
};

}  // namespace

std::span<const Function> AggregateFunctions() {
  static const std::vector<Function> all = [] {
    std::vector<Function> functions(std::begin(kAggregates), std::end(kAggregates));
    functions.append_range(StatisticFunctions());
    functions.append_range(DistributionFunctions());
    return functions;
  }();
  return all;
}

std::span<const Function> WindowFunctions() { return kWindows; }

}  // namespace sandur::analyzer
