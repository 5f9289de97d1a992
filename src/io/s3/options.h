#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "io/aws.h"
#include "io/open_storage.h"

namespace sandur::s3 {

// S3 takes a smaller part only as the last.
inline constexpr int64_t kSmallestPartBytes = int64_t{5} << 20;

// How to reach one bucket.
struct Options {
  // With its scheme. Empty for AWS's own, which follows from the region.
  std::string endpoint{};
  // The setting that gives the endpoint, or that would.
  std::string endpoint_setting{};
  std::string region{};
  bool path_style = false;
  // Empty for anonymous access.
  AwsSigner::KeySource keys{};
  int64_t part_bytes = 0;
  // Whether every part of an upload but the last must have that size.
  bool equal_parts = false;
  HttpHeaders on_every_request{};
  HttpHeaders on_new_objects{};
};

// A catalog's keys come first, then the session's, then the environment. Throws kInvalidSetting.
Options OptionsFor(const Context& context, const StorageOptions& catalog,
                   const std::string& bucket);

// Whether it is safe as a part of a host's name.
bool IsRegionName(std::string_view text);

}  // namespace sandur::s3
