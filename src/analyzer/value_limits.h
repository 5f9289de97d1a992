#pragma once

#include <span>

#include "analyzer/datum.h"

// Bounds on what a kernel builds, and on how long lambdas run. Past one, each throws
// kLimitExceeded.
namespace sandur::analyzer {

// A kernel whose result can be much larger than its arguments calls one before it takes the memory.
void CheckTextSize(Int128 bytes);
void CheckItemCount(Int128 items);
// For an array of `copies` of the value.
void CheckCopies(const Datum& value, Int128 copies);

// At every depth.
struct ValueSize {
  Int128 items = 0;
  Int128 bytes = 0;

  void Add(const Datum& value);
};

// No Error, so that no kernel can take it for a failure of its own and give NULL.
struct TooCostlyToFold {};

// While it lives the bounds are much lower, and TooCostlyToFold is thrown past them: the analyzer
// leaves heavy work to the engine, since no row may ever need it.
class Folding {
 public:
  explicit Folding(std::span<const Datum* const> arguments);
  Folding(const Folding&) = delete;
  Folding& operator=(const Folding&) = delete;
  ~Folding();
};

// Lives for one call of a function that takes a lambda.
class LambdaWork {
 public:
  // `keeps_results`: what the lambda gives adds up, as in `transform`.
  explicit LambdaWork(bool keeps_results);
  LambdaWork(const LambdaWork&) = delete;
  LambdaWork& operator=(const LambdaWork&) = delete;
  ~LambdaWork();

  // Counts one application of the innermost lambda.
  static void Applied(const Datum& result);
  // Counts a value that was made on the way.
  static void Made(const Datum& value);

 private:
  LambdaWork* outer_;
  bool keeps_results_;
  ValueSize results_;
};

}  // namespace sandur::analyzer
