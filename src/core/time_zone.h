#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace sandur {

// A region or a fixed offset. UTC by default.
class TimeZone {
 public:
  // Takes "UTC", "Z", "+02:00", "GMT-5" and "Europe/Oslo".
  static std::optional<TimeZone> Find(std::string_view name);

  const std::string& name() const { return name_; }
  bool IsUtc() const { return region_ == nullptr && offset_seconds_ == 0; }

  // Both in microseconds. As in Java, a wall time that occurs twice means the earlier instant, and
  // one in a gap moves forward by the gap's length.
  int64_t ToLocal(int64_t instant) const;
  int64_t ToInstant(int64_t local) const;

 private:
  std::string name_ = "UTC";
  // A std::chrono::time_zone, untyped because <chrono> is slow to compile.
  const void* region_ = nullptr;
  int64_t offset_seconds_ = 0;
};

}  // namespace sandur
