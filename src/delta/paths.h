#pragma once

#include <string>
#include <string_view>

namespace sandur::delta {

// The log records paths as URIs, relative to the table or absolute.

// The path that a URI spells, still relative if the URI is, and without `file:`.
std::string DecodePath(std::string_view uri);
// The location of the file that `uri` names from `folder`.
std::string ResolvePath(const std::string& folder, std::string_view uri);
// The URI to record for a file of the table at `table`.
std::string EncodePath(const std::string& table, const std::string& location);

}  // namespace sandur::delta
