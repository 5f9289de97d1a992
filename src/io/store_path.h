#pragma once

#include <string_view>

namespace sandur {

// For comparing recorded locations, since writers name one store in several ways: s3:// or s3a://,
// HDFS with or without its server, a local path with or without `file:`.
std::string_view WithoutStore(std::string_view location);

}  // namespace sandur
