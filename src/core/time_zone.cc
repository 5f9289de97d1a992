#include "core/time_zone.h"

#include <algorithm>
#include <chrono>

#include "core/calendar.h"
#include "core/text.h"

namespace sandur {
namespace {

// "+2", "-08", "+0530", "+5:30" or "+05:30:15", in seconds.
std::optional<int64_t> ParseOffset(std::string_view text) {
  if (text.size() < 2 || (text[0] != '+' && text[0] != '-')) return std::nullopt;
  std::string digits(text.substr(1));
  if (digits.find_first_not_of("0123456789:") != std::string::npos) return std::nullopt;
  if (!digits.contains(':') && (digits.size() == 4 || digits.size() == 6)) {
    for (size_t at = digits.size() - 2; at > 0; at -= 2) digits.insert(at, ":");
  }
  int64_t seconds = 0;
  int64_t unit = 3600;
  for (const std::string& part : Split(digits, ':')) {
    const std::optional<int64_t> number = ParseInteger(part);
    if (!number || part.size() > 2 || *number > 59 || unit == 0) return std::nullopt;
    seconds += *number * unit;
    unit /= 60;
  }
  if (seconds > int64_t{18} * 3600) return std::nullopt;
  return text[0] == '-' ? -seconds : seconds;
}

// The three-letter names that Java has, and Spark takes.
std::string_view LongName(std::string_view name) {
  constexpr std::pair<std::string_view, std::string_view> kNames[] = {
      {"ACT", "Australia/Darwin"},
      {"AET", "Australia/Sydney"},
      {"AGT", "America/Argentina/Buenos_Aires"},
      {"ART", "Africa/Cairo"},
      {"AST", "America/Anchorage"},
      {"BET", "America/Sao_Paulo"},
      {"BST", "Asia/Dhaka"},
      {"CAT", "Africa/Harare"},
      {"CNT", "America/St_Johns"},
      {"CST", "America/Chicago"},
      {"CTT", "Asia/Shanghai"},
      {"EAT", "Africa/Addis_Ababa"},
      {"ECT", "Europe/Paris"},
      {"EST", "-05:00"},
      {"HST", "-10:00"},
      {"IET", "America/Indiana/Indianapolis"},
      {"IST", "Asia/Kolkata"},
      {"JST", "Asia/Tokyo"},
      {"MIT", "Pacific/Apia"},
      {"MST", "-07:00"},
      {"NET", "Asia/Yerevan"},
      {"NST", "Pacific/Auckland"},
      {"PLT", "Asia/Karachi"},
      {"PNT", "America/Phoenix"},
      {"PRT", "America/Puerto_Rico"},
      {"PST", "America/Los_Angeles"},
      {"SST", "Pacific/Guadalcanal"},
      {"VST", "Asia/Ho_Chi_Minh"}};
  for (const auto& [short_name, long_name] : kNames) {
    if (name == short_name) return long_name;
  }
  return name;
}

// The time zone database cannot be asked beyond the years that std::chrono holds. By then only
// yearly rules apply, and the calendar repeats every 400 years.
std::chrono::seconds WithinDatabase(int64_t micros) {
  constexpr int64_t kCycle = int64_t{146'097} * 86'400;
  const int64_t seconds = FloorDiv(micros, kMicrosPerSecond);
  return std::chrono::seconds(seconds > 2 * kCycle ? kCycle + seconds % kCycle
                                                   : std::max(seconds, -50 * kCycle));
}

int64_t Shifted(int64_t micros, int64_t seconds) {
  int64_t shifted = 0;
  return __builtin_add_overflow(micros, seconds * kMicrosPerSecond, &shifted) ? micros : shifted;
}

}  // namespace

std::optional<TimeZone> TimeZone::Find(std::string_view name) {
  TimeZone zone;
  zone.name_ = name;
  name = LongName(name);
  if (name == "Z" || name == "Etc/UTC") return zone;
  for (const std::string_view prefix : {"UTC", "GMT", "UT", ""}) {
    if (!name.starts_with(prefix) || name.empty()) continue;
    if (name == prefix) return zone;
    if (const std::optional<int64_t> offset = ParseOffset(name.substr(prefix.size()))) {
      zone.offset_seconds_ = *offset;
      return zone;
    }
  }
  try {
    zone.region_ = std::chrono::locate_zone(name);
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
  return zone;
}

int64_t TimeZone::ToLocal(int64_t instant) const {
  if (region_ == nullptr) return Shifted(instant, offset_seconds_);
  const auto* region = static_cast<const std::chrono::time_zone*>(region_);
  return Shifted(
      instant, region->get_info(std::chrono::sys_seconds(WithinDatabase(instant))).offset.count());
}

int64_t TimeZone::ToInstant(int64_t local) const {
  if (region_ == nullptr) return Shifted(local, -offset_seconds_);
  const auto* region = static_cast<const std::chrono::time_zone*>(region_);
  // In both a gap and an overlap, `first` is the offset before the transition.
  return Shifted(
      local,
      -region->get_info(std::chrono::local_seconds(WithinDatabase(local))).first.offset.count());
}

}  // namespace sandur
