#include "core/planned_work.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <utility>

namespace sandur {

struct ProgressMeter::State {
  std::atomic<double> expected = 0;
  std::atomic<double> done = 0;
};

namespace {

thread_local std::shared_ptr<ProgressMeter::State> current_meter;

}  // namespace

ProgressMeter::ProgressMeter()
    : state_(std::make_shared<State>()), outer_(std::exchange(current_meter, state_)) {}

ProgressMeter::~ProgressMeter() { current_meter = std::move(outer_); }

double ProgressMeter::Fraction() const {
  const double expected = state_->expected;
  // Shares of a file add up to its size only after rounding.
  return expected > 0 ? std::clamp(std::round(state_->done) / expected, 0.0, 1.0) : 0;
}

PlannedWork::PlannedWork() : meter_(current_meter) {}

void PlannedWork::Expect(double bytes) const {
  if (meter_) meter_->expected += bytes;
}

void PlannedWork::Advance(double bytes) const {
  if (meter_) meter_->done += bytes;
}

}  // namespace sandur
