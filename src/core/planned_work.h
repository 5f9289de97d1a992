#pragma once

#include <memory>

#include "sandur/progress.h"

namespace sandur {

// Reports to the ProgressMeter of the thread that made it, if there is one. Amounts are bytes of
// files. Safe to share between threads.
class PlannedWork {
 public:
  PlannedWork();

  void Expect(double bytes) const;
  void Advance(double bytes) const;

 private:
  std::shared_ptr<ProgressMeter::State> meter_;
};

}  // namespace sandur
