#pragma once

#include <thread>

#include "sandur/progress.h"

namespace sandur::cli {

// Shows on a terminal's standard error how this thread's statement is doing, if it takes a while.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { Stop(); }

  bool enabled() const { return painter_.joinable(); }
  // Erases the bar for good.
  void Stop();

 private:
  ProgressMeter meter_;
  std::jthread painter_;
};

}  // namespace sandur::cli
