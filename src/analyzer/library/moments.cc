#include "analyzer/library/moments.h"

#include <cmath>
#include <cstring>

#include "analyzer/numbers.h"
#include "analyzer/operators.h"

#pragma STDC FP_CONTRACT OFF

namespace sandur::analyzer {
namespace {

using enum TypeKind;

constexpr const char* kMomentsSql = "moments($0, $1)";

Moments Merged(const Moments& x, const Moments& y) {
  const double n1 = x.count;
  const double n2 = y.count;
  const double n = n1 + n2;
  const double da = y.mean_a - x.mean_a;
  const double db = y.mean_b - x.mean_b;
  const double step = da / n;
  const double step_b = db / n;
  return {
      .count = n,
      .mean_a = x.mean_a + step * n2,
      .mean_b = x.mean_b + step_b * n2,
      .a2 = x.a2 + y.a2 + da * step * n1 * n2,
      .a3 =
          x.a3 + y.a3 + step * step * da * n1 * n2 * (n1 - n2) + 3 * step * (n1 * y.a2 - n2 * x.a2),
      .a4 = x.a4 + y.a4 + step * step * step * da * n1 * n2 * (n1 * n1 - n1 * n2 + n2 * n2) +
            6 * step * step * (n1 * n1 * y.a2 + n2 * n2 * x.a2) +
            4 * step * (n1 * y.a3 - n2 * x.a3),
      .aa = x.aa + y.aa + da * step * n1 * n2,
      .ab = x.ab + y.ab + da * step_b * n1 * n2,
      .bb = x.bb + y.bb + db * step_b * n1 * n2,
  };
}

using Formula = Datum (*)(const Moments&);

template <Formula formula>
Datum Evaluate(const Arguments& args) {
  Moments moments;
  std::memcpy(&moments, args[0].text().data(), sizeof moments);
  // Spark's last step is always a merge into an empty state.
  return moments.count == 0 ? Datum{} : formula(Merged({}, moments));
}

// `a` is the argument with this index, and `b` the other one, if there are two.
template <Formula formula, size_t a = 0>
ExprPtr Statistic(const Call& call) {
  const Exprs pair = {call.args[a], call.args[call.args.size() - 1 - a]};
  return KernelCall(Evaluate<formula>,
                    {SqlCall(kMomentsSql, pair, Type::Of(kBinary), Op::kAggregate)},
                    Type::Of(kDouble));
}

Datum Quotient(double dividend, double divisor) {
  return divisor == 0 ? Datum{} : Datum{dividend / divisor};
}

Datum Root(const Datum& value) { return value.null() ? value : Datum{std::sqrt(value.real())}; }

Datum VarianceOfAll(const Moments& m) { return {m.a2 / m.count}; }
Datum VarianceOfSample(const Moments& m) { return Quotient(m.a2, m.count - 1); }
Datum DeviationOfAll(const Moments& m) { return Root(VarianceOfAll(m)); }
Datum DeviationOfSample(const Moments& m) { return Root(VarianceOfSample(m)); }
Datum CovarianceOfAll(const Moments& m) { return {m.ab / m.count}; }
Datum CovarianceOfSample(const Moments& m) { return Quotient(m.ab, m.count - 1); }
Datum Squares(const Moments& m) { return {m.a2}; }
Datum Products(const Moments& m) { return {m.ab}; }
Datum Slope(const Moments& m) { return Quotient(m.ab, m.a2); }

Datum Intercept(const Moments& m) {
  return m.a2 == 0 ? Datum{} : Datum{m.mean_b - m.ab / m.a2 * m.mean_a};
}

Datum Skewness(const Moments& m) {
  return Quotient(std::sqrt(m.count) * m.a3, std::sqrt(m.a2 * m.a2 * m.a2));
}

Datum Kurtosis(const Moments& m) {
  return m.a2 == 0 ? Datum{} : Datum{m.count * m.a4 / (m.a2 * m.a2) - 3};
}

Datum Correlation(const Moments& m) {
  if (m.count == 1) return {};
  if (m.aa * m.bb == 0) throw DivideByZero();
  return {m.ab / std::sqrt(m.aa * m.bb)};
}

Datum Determination(const Moments& m) {
  if (m.bb == 0) return {};
  if (m.aa == 0) return {1.0};
  const double correlation = m.ab / std::sqrt(m.aa * m.bb);
  return {correlation * correlation};
}

// NULL unless `other` has a value too.
ExprPtr Paired(const ExprPtr& value, const ExprPtr& other) {
  return value == other ? value : Case({Not(IsNullTest(other))}, {value});
}

template <size_t index>
ExprPtr PairedAverage(const Call& call) {
  return call.Bind("avg", {Paired(call.args[index], call.args[1 - index])});
}

// From the count, both means and three covariances.
Datum PackMoments(const Arguments& args) {
  const auto count = static_cast<double>(args[0].integer());
  const Moments moments{.count = count,
                        .mean_a = args[1].real(),
                        .mean_b = args[2].real(),
                        .a2 = args[3].real() * count,
                        .aa = args[3].real() * count,
                        .ab = args[4].real() * count,
                        .bb = args[5].real() * count};
  return {std::string(reinterpret_cast<const char*>(&moments), sizeof moments)};
}

constexpr Trait kAggregate = Trait::kAggregate;

constexpr Function kStatistics[] = {
    {"stddev stddev_samp std", "double", Statistic<DeviationOfSample>, kAggregate},
    {"stddev_pop", "double", Statistic<DeviationOfAll>, kAggregate},
    {"variance var_samp", "double", Statistic<VarianceOfSample>, kAggregate},
    {"var_pop", "double", Statistic<VarianceOfAll>, kAggregate},
    {"skewness", "double", Statistic<Skewness>, kAggregate},
    {"kurtosis", "double", Statistic<Kurtosis>, kAggregate},
    {"covar_pop", "double, double", Statistic<CovarianceOfAll>, kAggregate},
    {"covar_samp", "double, double", Statistic<CovarianceOfSample>, kAggregate},
    {"corr", "double, double", Statistic<Correlation>, kAggregate},
    {"regr_count", "numeric, numeric",
     [](const Call& call) { return call.Bind("count", call.args); }, kAggregate},
    {"regr_avgy", "numeric, numeric", PairedAverage<0>, kAggregate},
    {"regr_avgx", "numeric, numeric", PairedAverage<1>, kAggregate},
    {"regr_syy", "double, double", Statistic<Squares>, kAggregate},
    {"regr_sxx", "double, double", Statistic<Squares, 1>, kAggregate},
    {"regr_sxy", "double, double", Statistic<Products>, kAggregate},
    {"regr_slope", "double, double", Statistic<Slope, 1>, kAggregate},
    {"regr_intercept", "double, double", Statistic<Intercept, 1>, kAggregate},
    {"regr_r2", "double, double", Statistic<Determination>, kAggregate},
};

}  // namespace

void Moments::Add(double a, double b) {
  count += 1;
  const double da = a - mean_a;
  const double db = b - mean_b;
  const double step = da / count;
  mean_a += step;
  mean_b += db / count;
  a2 += da * (da - step);
  a3 = a3 - 3 * step * a2 + da * (da * da - step * step);
  a4 = a4 - 4 * step * a3 - 6 * (step * step) * a2 + da * (da * (da * da) - step * (step * step));
  aa += da * (a - mean_a);
  ab += da * (b - mean_b);
  bb += db * (b - mean_b);
}

void Moments::Merge(const Moments& other) {
  if (other.count > 0) *this = count == 0 ? other : Merged(*this, other);
}

ExprPtr WithMomentsForWindow(const ExprPtr& expr) {
  return Rewrite(expr, [](const ExprPtr& part) -> ExprPtr {
    if (part->op != Op::kAggregate) return nullptr;
    if (part->sql != kMomentsSql) return part;
    const ExprPtr a = Paired(part->args[0], part->args[1]);
    const ExprPtr b = Paired(part->args[1], part->args[0]);
    const auto gather = [](const char* sql, Exprs args, TypeKind kind = kDouble) {
      return SqlCall(sql, std::move(args), Type::Of(kind), Op::kAggregate);
    };
    constexpr const char* kCovariance = "covar_pop($0, $1)";
    return KernelCall(
        PackMoments,
        {gather("count($0)", {a}, kLong), gather("avg($0)", {a}), gather("avg($0)", {b}),
         gather(kCovariance, {a, a}), gather(kCovariance, {a, b}), gather(kCovariance, {b, b})},
        part->type);
  });
}

std::span<const Function> StatisticFunctions() { return kStatistics; }

}  // namespace sandur::analyzer
