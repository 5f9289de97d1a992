#pragma once

#include <span>

#include "analyzer/functions.h"

namespace sandur::analyzer {

// What every statistic of pairs (a, b) is computed from. The engine gathers it as the aggregate
// `moments(a, b)`, whose value is these bytes. It rounds step by step as Spark does.
struct Moments {
  void Add(double a, double b);
  void Merge(const Moments& other);

  double count = 0;
  double mean_a = 0;
  double mean_b = 0;
  // Sums of the powers of a's distance from its mean.
  double a2 = 0;
  double a3 = 0;
  double a4 = 0;
  // Sums of products of the distances. `aa` is `a2` with the rounding of Spark's correlation.
  double aa = 0;
  double ab = 0;
  double bb = 0;
};

// With DuckDB's own aggregates in place of `moments`, which its windows cannot run. They give
// neither `a3` nor `a4`.
ExprPtr WithMomentsForWindow(const ExprPtr& expr);

// Parts of AggregateFunctions().
std::span<const Function> StatisticFunctions();
std::span<const Function> DistributionFunctions();

}  // namespace sandur::analyzer
