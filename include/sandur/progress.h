#pragma once

#include <memory>

namespace sandur {

// Measures the statements that its thread starts while it lives. Destroy it on that thread.
class ProgressMeter {
 public:
  struct State;

  ProgressMeter();
  ProgressMeter(const ProgressMeter&) = delete;
  ProgressMeter& operator=(const ProgressMeter&) = delete;
  ~ProgressMeter();

  // From 0 to 1: how much of the files that are planned so far has been reached. It falls when
  // more are planned, and leaves out sorting and committing. Safe from any thread.
  double Fraction() const;

 private:
  std::shared_ptr<State> state_;
  std::shared_ptr<State> outer_;
};

}  // namespace sandur
