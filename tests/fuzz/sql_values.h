#pragma once

#include <random>

#include "analyzer/plan.h"

namespace sandur::fuzz {

// Values that a table can hold, mostly at the ends of their types.
class EdgeValues {
 public:
  explicit EdgeValues(size_t seed) : random_(seed) {}

  bool OneIn(unsigned count) { return random_() % count == 0; }
  analyzer::Datum Of(const Type& type, bool nullable = true);

 private:
  Value Scalar(const Type& type);
  int64_t Within(int64_t most);

  std::minstd_rand random_;
};

// Folds the plan's expressions with values in place of the columns that it scans, as the engine
// would run them on a row. Throws std::logic_error if a result is no value of its type.
void RunKernels(const analyzer::Plan& plan, EdgeValues& values);

}  // namespace sandur::fuzz
