#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/time_zone.h"
#include "core/type.h"

namespace sandur {

// Typed reads of table properties and options. A value of the wrong form is kInvalidProperty.
std::optional<std::string> GetText(const Properties& properties, const std::string& key);
std::optional<bool> GetFlag(const Properties& properties, const std::string& key);
std::optional<int64_t> GetInteger(const Properties& properties, const std::string& key,
                                  int64_t least = 0);
// Positive; plain bytes, or with a unit as in "128mb" and "1GiB".
std::optional<int64_t> GetBytes(const Properties& properties, const std::string& key);

// A session's configuration, with the values that the engine uses checked and parsed.
class Settings {
 public:
  explicit Settings(Properties values = {});

  const Properties& values() const { return values_; }
  int threads() const { return threads_; }
  int64_t memory_bytes() const { return memory_bytes_; }
  const TimeZone& time_zone() const { return time_zone_; }
  // spark.sql.storeAssignmentPolicy=STRICT.
  bool strict_assignment() const { return strict_assignment_; }

 private:
  Properties values_;
  int threads_ = 1;
  int64_t memory_bytes_ = 0;
  TimeZone time_zone_;
  bool strict_assignment_ = false;
};

}  // namespace sandur
