#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace sandur::fuzz {

// Runs the steps that read an input. A step may refuse it with an Error; any other exception, and
// an internal error, is a finding and escapes.
class Steps {
 public:
  void Try(const std::function<void()>& step);
  const std::vector<std::string>& refusals() const { return refusals_; }

 private:
  std::vector<std::string> refusals_;
};

struct Target {
  std::string name;
  // Valid inputs, made on each call.
  std::vector<std::string> (*make_seeds)();
  void (*read)(std::string_view input, Steps& steps);
  bool is_mostly_json = false;
};

Target AvroTarget();
Target ParquetTarget();
Target VectorTarget();
Target IcebergTarget();
Target DeltaTarget();
std::vector<Target> AllTargets();

// `input` with one number or quoted string changed, so that JSON stays JSON.
std::string WithTokenChanged(std::string input, unsigned seed);

}  // namespace sandur::fuzz
