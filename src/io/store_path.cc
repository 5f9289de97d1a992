#include "io/store_path.h"

#include <algorithm>

#include "io/location.h"

namespace sandur {

std::string_view WithoutStore(std::string_view location) {
  const std::string_view scheme = SchemeOf(location);
  if (scheme.empty()) return location;
  location.remove_prefix(scheme.size() + 1);
  if (!location.starts_with("//")) return location;
  location.remove_prefix(2);
  if (scheme == "hdfs") location.remove_prefix(std::min(location.find('/'), location.size()));
  return location;
}

}  // namespace sandur
