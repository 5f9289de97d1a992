#include "fuzz/targets.h"

#include <array>
#include <random>

namespace sandur::fuzz {
namespace {

constexpr auto kOddValues = std::to_array<std::string_view>(
    {"0", "1", "2", "3", "-1", "39", "2147483647", "2147483648", "-2147483648", "1125899906842624",
     "9223372036854775807", "-9223372036854775808", "1e999", "0.5", "null", "true", "[]", "{}",
     "\"\""});
constexpr std::string_view kDigits = "0123456789";

// The text between the next two quotes from `from` on, escaped or not; empty if there is none.
std::string_view NextQuoted(std::string_view text, size_t from) {
  const size_t open = text.find('"', from);
  if (open == std::string_view::npos) return {};
  const std::string_view rest = text.substr(open + 1);
  return rest.substr(0, rest.find_first_of("\"\\"));
}

}  // namespace

std::vector<Target> AllTargets() {
  return {AvroTarget(), ParquetTarget(), VectorTarget(), IcebergTarget(), DeltaTarget()};
}

std::string WithTokenChanged(std::string input, unsigned seed) {
  std::mt19937 random(seed);
  const auto anywhere = [&] { return random() % (input.size() + 1); };
  if (random() % 2 == 0) {
    const size_t start = input.find_first_of(kDigits, input.find(':', anywhere()));
    if (start == std::string::npos) return input;
    return input.replace(start, input.find_first_not_of(kDigits, start) - start,
                         kOddValues[random() % kOddValues.size()]);
  }
  const std::string other(NextQuoted(input, input.find_first_of(":,", anywhere())));
  const std::string_view old = NextQuoted(input, input.find_first_of(":,", anywhere()));
  return old.empty() ? input : input.replace(old.data() - input.data(), old.size(), other);
}

}  // namespace sandur::fuzz
