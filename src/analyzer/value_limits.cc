#include "analyzer/value_limits.h"

#include <optional>

#include "sandur/error.h"

namespace sandur::analyzer {
namespace {

constexpr ValueSize kMost{.items = 10'000'000, .bytes = 1 << 30};
// Besides twice the size of the arguments.
constexpr ValueSize kMostFolded{.items = 100'000, .bytes = 1 << 20};
// For one row, counting those of the lambdas inside.
constexpr int64_t kMostApplications = 100'000'000;
// Copying these takes about as long as copying an item.
constexpr int kBytesPerStep = 64;

struct FoldingBudget {
  ValueSize most;
  Int128 steps_left;
};

struct Running {
  std::optional<FoldingBudget> folding;
  LambdaWork* lambda = nullptr;
  int64_t applications = 0;
};

thread_local Running running;

Int128 Steps(const ValueSize& size) { return 1 + size.items + (size.bytes / kBytesPerStep); }

void Check(const ValueSize& size) {
  if (size.bytes > kMost.bytes) {
    throw Error(errc::kLimitExceeded, "a function would make a value longer than 1 GiB")
        .Hint("Spread it over several rows.");
  }
  if (size.items > kMost.items) {
    throw Error(errc::kLimitExceeded,
                "a function would make a value of more than 10,000,000 elements")
        .Hint("Spread it over several rows. `range` in FROM gives any number of them.");
  }
  if (const auto& budget = running.folding;
      budget && (size.bytes > budget->most.bytes || size.items > budget->most.items)) {
    throw TooCostlyToFold();
  }
}

}  // namespace

void ValueSize::Add(const Datum& value) {
  if (const auto* text = std::get_if<std::string>(&value.value)) bytes += text->size();
  items += value.items.size();
  for (const Datum& item : value.items) Add(item);
}

void CheckTextSize(Int128 bytes) { Check({.bytes = bytes}); }

void CheckItemCount(Int128 items) { Check({.items = items}); }

void CheckCopies(const Datum& value, Int128 copies) {
  ValueSize each{.items = 1};
  each.Add(value);
  Check({each.items * copies, each.bytes * copies});
}

Folding::Folding(std::span<const Datum* const> arguments) {
  ValueSize given;
  for (const Datum* argument : arguments) given.Add(*argument);
  const ValueSize most{kMostFolded.items + (2 * given.items),
                       kMostFolded.bytes + (2 * given.bytes)};
  running.folding = {most, Steps(most)};
}

Folding::~Folding() { running.folding.reset(); }

LambdaWork::LambdaWork(bool keeps_results)
    : outer_(std::exchange(running.lambda, this)), keeps_results_(keeps_results) {
  if (outer_ == nullptr) running.applications = 0;
}

LambdaWork::~LambdaWork() { running.lambda = outer_; }

void LambdaWork::Applied(const Datum& result) {
  if (++running.applications > kMostApplications) {
    throw Error(errc::kLimitExceeded,
                "lambdas were applied more than 100,000,000 times for one row")
        .Hint("Turn the elements into rows with `explode`, and join them.");
  }
  Made(result);
  LambdaWork* const call = running.lambda;
  if (call == nullptr) return;
  if (!call->keeps_results_) call->results_ = {};
  call->results_.Add(result);
  Check(call->results_);
}

void LambdaWork::Made(const Datum& value) {
  if (!running.folding) return;
  ValueSize size;
  size.Add(value);
  running.folding->steps_left -= Steps(size);
  if (running.folding->steps_left < 0) throw TooCostlyToFold();
}

}  // namespace sandur::analyzer
