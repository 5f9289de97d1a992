#include "core/settings.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>

#include "core/text.h"
#include "sandur/error.h"

namespace sandur {
namespace {

constexpr int64_t kMostThreads = 1024;

Error BadValue(const std::string& key, const std::string& value, std::string_view wanted) {
  return Error(errc::kInvalidProperty, Format("`{}` cannot be '{}'", key, value))
      .Hint(Format("Set it to {}.", wanted));
}

int AvailableCores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

}  // namespace

std::optional<std::string> GetText(const Properties& properties, const std::string& key) {
  const auto found = properties.find(key);
  if (found == properties.end()) return std::nullopt;
  return found->second;
}

std::optional<bool> GetFlag(const Properties& properties, const std::string& key) {
  const std::optional<std::string> text = GetText(properties, key);
  if (!text) return std::nullopt;
  const std::string word = ToLower(Trim(*text));
  if (word != "true" && word != "false") throw BadValue(key, *text, "true or false");
  return word == "true";
}

std::optional<int64_t> GetInteger(const Properties& properties, const std::string& key,
                                  int64_t least) {
  const std::optional<std::string> text = GetText(properties, key);
  if (!text) return std::nullopt;
  const std::optional<int64_t> number = ParseInteger(Trim(*text));
  if (!number || *number < least)
    throw BadValue(key, *text, Format("a whole number from {} up", least));
  return number;
}

std::optional<int64_t> GetBytes(const Properties& properties, const std::string& key) {
  const std::optional<std::string> text = GetText(properties, key);
  if (!text) return std::nullopt;
  std::string size = ToLower(Trim(*text));
  if (size.ends_with('b')) size.resize(size.size() - (size.ends_with("ib") ? 2 : 1));
  size_t shift = 0;
  if (const size_t unit = std::string_view("kmgt").find(size.empty() ? ' ' : size.back());
      unit != std::string_view::npos) {
    shift = 10 * (unit + 1);
    size.pop_back();
  }
  const std::optional<int64_t> number = ParseInteger(Trim(size));
  if (!number || *number <= 0 || *number > (INT64_MAX >> shift)) {
    throw BadValue(key, *text, "a size such as 134217728 or 128mb");
  }
  return *number << shift;
}

Settings::Settings(Properties values) : values_(std::move(values)) {
  try {
    threads_ = static_cast<int>(std::min(
        GetInteger(values_, "sandur.threads", 1).value_or(AvailableCores()), kMostThreads));
    const int64_t installed = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGE_SIZE);
    memory_bytes_ = GetBytes(values_, "sandur.memory").value_or(installed / 2);

    const std::string zone_key = "spark.sql.session.timeZone";
    const std::string zone_name = GetText(values_, zone_key).value_or("UTC");
    const std::optional<TimeZone> zone = TimeZone::Find(zone_name);
    if (!zone)
      throw BadValue(zone_key, zone_name,
                     "a region such as Europe/Oslo, or an offset such as +02:00");
    time_zone_ = *zone;

    const std::string policy_key = "spark.sql.storeAssignmentPolicy";
    const std::string policy = ToUpper(GetText(values_, policy_key).value_or("ANSI"));
    if (policy != "ANSI" && policy != "STRICT")
      throw BadValue(policy_key, policy, "ANSI or STRICT");
    strict_assignment_ = policy == "STRICT";

    // Ignoring either would give answers that differ from Spark's under the same settings.
    if (GetFlag(values_, "spark.sql.ansi.enabled") == false) {
      throw BadValue("spark.sql.ansi.enabled", "false",
                     "true, and use try_cast where a value may be bad");
    }
    if (GetFlag(values_, "spark.sql.caseSensitive") == true) {
      throw BadValue("spark.sql.caseSensitive", "true", "false: names always ignore case");
    }
  } catch (const Error& error) {
    throw Error(errc::kInvalidSetting, error.message()).Hint(error.hint());
  }
}

}  // namespace sandur
