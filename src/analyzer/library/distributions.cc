#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "analyzer/cast.h"
#include "analyzer/library/moments.h"
#include "analyzer/operators.h"
#include "analyzer/types.h"
#include "core/text.h"

#pragma STDC FP_CONTRACT OFF

// Percentiles, the most frequent value, and the number of distinct ones.
namespace sandur::analyzer {
namespace {

using enum TypeKind;

ExprPtr Aggregate(std::string sql, Exprs args, Type type) {
  return SqlCall(std::move(sql), std::move(args), std::move(type), Op::kAggregate);
}

// Argument 1, a share or an array of them, as a literal array.
ExprPtr Shares(Call call) {
  const Type type = Type::Array(Type::Of(kDouble));
  const bool many = call.args[1]->type.kind == kArray;
  call.args[1] = Cast(call.args[1], many ? type : Type::Of(kDouble));
  Datum shares = many ? call.Constant(1) : Datum::Nested({call.Constant(1)});
  if (shares.items.empty() || std::ranges::any_of(shares.items, [](const Datum& share) {
        return share.null() || share.real() < 0 || !(share.real() <= 1);
      })) {
    throw Error(errc::kInvalidParameterValue, "a percentile lies between 0 and 1");
  }
  return Literal(std::move(shares), type);
}

// DuckDB's percentiles, for each share moved by each nudge. It counts from the top for negative
// shares, so none may be 0.
ExprPtr Quantiles(const char* function, const ExprPtr& value, const ExprPtr& shares,
                  std::initializer_list<double> nudges, bool descending) {
  std::vector<std::string> parts;
  for (const Datum& share : shares->literal.items) {
    for (const double nudge : nudges) {
      const double moved = std::clamp(share.real() + nudge, 1e-300, 1.0);
      parts.push_back(Format("{}", descending ? -moved : moved));
    }
  }
  return Aggregate(Format("{}($0, CAST('[{}]' AS DOUBLE[]))", function, Join(parts, ", ")), {value},
                   Type::Array(value->type));
}

// The arguments of the kernels below. DuckDB rounds a rank in its own way, so it is asked for the
// values just below and just above each share.
Exprs Ranking(const ExprPtr& value, const ExprPtr& shares, bool descending) {
  return {shares, Aggregate("count($0)", {value}, Type::Of(kLong)),
          Quantiles("quantile_disc", value, shares, {-1e-14, 1e-14}, descending)};
}

// The first value that has share number `index` of them all at or before it.
const Datum& Ranked(const Arguments& args, size_t index) {
  const double rank = static_cast<double>(args[1].integer()) * args[0].items[index].real();
  return args[2].items[2 * index + (std::ceil(rank) - rank < 0.5 ? 0 : 1)];
}

Datum Discrete(const Arguments& args) {
  Datum values = Datum::Nested({});
  for (size_t i = 0; i < args[0].items.size(); ++i) values.items.push_back(Ranked(args, i));
  return values;
}

// Argument 3 has DuckDB's answers. Unlike Spark it interpolates between equal values, and rounds.
Datum Continuous(const Arguments& args) {
  Datum values = args[3];
  for (size_t i = 0; i < values.items.size(); ++i) {
    const double position = static_cast<double>(args[1].integer() - 1) * args[0].items[i].real();
    const double part = position - std::floor(position);
    const double beside = Ranked(args, i).real();
    if (part == 0 || beside * (1 - part) + beside * part == values.items[i].real())
      values.items[i] = {beside};
  }
  return values;
}

// Spark's sketch keeps every value until it has half as many as the accuracy, argument 3. From
// there on its answer depends on how the rows were split among tasks.
Datum Approximate(const Arguments& args) {
  if (2 * args[1].integer() < args[3].integer()) return Discrete(args);
  throw Unsupported(Format("`percentile_approx` of {} values at an accuracy of {}",
                           args[1].integer(), args[3].integer()))
      .Hint(
          "Spark's estimate would vary. Use percentile_disc(share) WITHIN GROUP (ORDER BY value) "
          "or percentile(value, share), which are exact.");
}

// The array, or its only element if the call gave a single share.
ExprPtr Shaped(const Call& call, ExprPtr values) {
  if (call.args[1]->type.kind == kArray) return values;
  Type type = values->type.children[0].type;
  return KernelCall([](const Arguments& args) { return args[0].items[0]; }, {std::move(values)},
                    std::move(type));
}

Datum Truncated(const Arguments& args) {
  Datum counts = args[0];
  for (Datum& count : counts.items)
    count = {count.real() >= 0x1p63 ? INT64_MAX : static_cast<int64_t>(count.real())};
  return counts;
}

// The binder passes the key of WITHIN GROUP first, and last whether it descends.
ExprPtr Percentile(const Call& call) {
  const Type& given = call.args[0]->type;
  const Type real = Type::Of(kDouble);
  const ExprPtr value =
      IsInterval(given) ? SqlCall("$0", {call.args[0]}, real) : Cast(call.args[0], real);
  const ExprPtr shares = Shares(call);
  const bool descending = call.args.size() > 2 && call.Constant(2).flag();
  const bool discrete = call.name == "percentile_disc";
  Exprs args = Ranking(value, shares, descending);
  if (!discrete) args.push_back(Quantiles("quantile_cont", value, shares, {0.0}, descending));
  ExprPtr values = KernelCall(discrete ? Discrete : Continuous, args, Type::Array(real, false));
  if (IsInterval(given))
    values = KernelCall(Truncated, {values}, Type::Array(Type::Of(given.kind), false));
  return Shaped(call, values);
}

ExprPtr Median(const Call& call) {
  const Type real = Type::Of(kDouble);
  if (IsInterval(call.args[0]->type))
    return call.Bind("percentile", {call.args[0], Literal({0.5}, real)});
  return Aggregate("quantile_cont($0, CAST('0.5' AS DOUBLE))", call.args, real);
}

ExprPtr ApproximatePercentile(const Call& call) {
  ExprPtr value = call.args[0];
  const Type type = value->type;
  // Spark holds the values as doubles.
  if (type.kind == kLong || type.kind == kDecimal)
    value = Cast(Cast(value, Type::Of(kDouble)), type);
  const Datum accuracy = call.Constant(2);
  if (accuracy.null() || accuracy.integer() <= 0)
    throw Error(errc::kInvalidParameterValue, "the accuracy must be positive");
  Exprs args = Ranking(value, Shares(call), /*descending=*/false);
  args.push_back(IntLiteral(accuracy.integer()));
  return Shaped(call, KernelCall(Approximate, args, Type::Array(type, false)));
}

// With a second argument that is true, the lowest of the most frequent. The binder passes a third
// for the highest. DuckDB takes the one that it sees first.
ExprPtr Mode(const Call& call) {
  const auto flag = [&](size_t i) {
    return i < call.args.size() && call.Constant(i).value == Value(true);
  };
  const ExprPtr& value = call.args[0];
  // Inside a struct, DuckDB counts NaN as equal to itself.
  const bool wraps = value->type.IsFloating();
  Exprs args = {wraps ? Case({Not(IsNullTest(value))}, {MakeStruct({"value"}, {value})}) : value};
  const ExprPtr key = Sortable(value);
  // DuckDB would take a constant for a percentile's share, and negate it.
  const bool breaks_ties = flag(1) && (value->nondeterministic || Contains(*value, Op::kColumn));
  if (breaks_ties) args.push_back(key);
  const char* order = flag(2) ? " ORDER BY $1 DESC" : " ORDER BY $1";
  ExprPtr mode = Aggregate(Format("mode($0{})", breaks_ties ? order : ""), args, args[0]->type);
  return wraps ? FieldAt(mode, 0) : mode;
}

// HyperLogLog. The top bits of a hash choose a register, which keeps the longest run of zeros that
// follows them. An observation is a register's number with such a length below it.
constexpr int kLengthBits = 6;

Datum Observation(const Arguments& args) {
  const auto hash = static_cast<uint64_t>(args[0].integer());
  const int64_t bits = args[1].integer();
  const int length = std::countl_zero((hash << bits) | (uint64_t{1} << (bits - 1))) + 1;
  return {static_cast<int64_t>((hash >> (64 - bits)) << kLengthBits) + length};
}

Datum Estimate(const Arguments& args) {
  const int64_t bits = args[1].integer();
  std::vector<int8_t> registers(size_t{1} << bits);
  for (const Datum& observation : args[0].items) {
    if (observation.null()) continue;
    int8_t& longest = registers[observation.integer() >> kLengthBits];
    longest = std::max(longest, static_cast<int8_t>(observation.integer() % (1 << kLengthBits)));
  }
  const auto m = static_cast<double>(registers.size());
  double sum = 0;
  for (const int8_t length : registers) sum += std::ldexp(1.0, -length);
  constexpr double kSmallAlphas[] = {0.673, 0.697, 0.709};
  const double raw = (bits <= 6 ? kSmallAlphas[bits - 4] : 0.7213 / (1 + 1.079 / m)) * m * m / sum;
  const auto empty = static_cast<double>(std::ranges::count(registers, 0));
  if (empty > 0 && raw <= 2.5 * m) return {int64_t{std::llround(m * std::log(m / empty))}};
  if (raw >= 5 * m) return {int64_t{std::llround(raw)}};
  // Here Spark corrects the estimate from tables of measurements.
  throw Unsupported(Format("`approx_count_distinct` of about {} to {} values", 2.5 * m, 5 * m))
      .Hint("Use count(DISTINCT value), which is exact.");
}

ExprPtr ApproximateCount(const Call& call) {
  const Datum error = call.args.size() > 1 ? call.Constant(1) : Datum{0.05};
  const double wanted =
      error.null() ? 0 : std::ceil(2 * std::log(1.106 / error.real()) / std::numbers::ln2);
  if (!(wanted >= 4) || wanted > 18) {
    throw Error(errc::kInvalidParameterValue,
                "the relative error of `approx_count_distinct` lies between 0.0022 and 0.39");
  }
  const ExprPtr bits = IntLiteral(static_cast<int64_t>(wanted));
  const Type bigint = Type::Of(kLong);
  const ExprPtr& value = call.args[0];
  const ExprPtr seen =
      Case({Not(IsNullTest(value))},
           {KernelCall(Observation, {call.Bind("xxhash64", {value}), bits}, bigint)});
  return NullAwareCall(Estimate,
                       {Aggregate("list(DISTINCT $0)", {seen}, Type::Array(bigint)), bits}, bigint);
}

constexpr Trait kAggregate = Trait::kAggregate;
constexpr std::string_view kApproximate = "percentile_approx approx_percentile";

constexpr Function kDistributions[] = {
    {"median", "double", Median, kAggregate},
    {"median", "interval", Median, kAggregate},
    {"percentile", "numeric, any", Percentile, kAggregate},
    {"percentile", "interval, any", Percentile, kAggregate},
    {"percentile_cont percentile_disc", "numeric, any, boolean", Percentile, kAggregate},
    {"percentile_cont percentile_disc", "interval, any, boolean", Percentile, kAggregate},
    {kApproximate, "numeric, any, int=10000", ApproximatePercentile, kAggregate},
    {kApproximate, "date, any, int=10000", ApproximatePercentile, kAggregate},
    {kApproximate, "datetime, any, int=10000", ApproximatePercentile, kAggregate},
    {kApproximate, "interval, any, int=10000", ApproximatePercentile, kAggregate},
    {"mode", "any, boolean?, boolean?", Mode, kAggregate},
    {"approx_count_distinct", "any, double?", ApproximateCount, kAggregate},
};

}  // namespace

std::span<const Function> DistributionFunctions() { return kDistributions; }

}  // namespace sandur::analyzer
