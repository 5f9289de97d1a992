#include "delta/paths.h"

#include "io/location.h"

namespace sandur::delta {

std::string DecodePath(std::string_view uri) {
  return PercentDecode(SchemeOf(uri) == "file" ? LocalPath(uri) : uri);
}

std::string ResolvePath(const std::string& folder, std::string_view uri) {
  const bool absolute = uri.starts_with('/') || !SchemeOf(uri).empty();
  return absolute ? DecodePath(uri) : JoinPath(folder, DecodePath(uri));
}

std::string EncodePath(const std::string& table, const std::string& location) {
  if (const auto relative = RelativeTo(location, table)) return PercentEncode(*relative, "/=");
  return (location.starts_with('/') ? "file://" : "") + PercentEncode(location, "/=:");
}

}  // namespace sandur::delta
