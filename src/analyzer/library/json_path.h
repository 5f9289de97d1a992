#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "table/files/json_records.h"

namespace sandur::analyzer {

// `.name` or `['name']`; `[0]`; or, with neither, `[*]`.
struct PathStep {
  std::optional<std::string> name{};
  std::optional<int64_t> index{};

  bool IsWildcard() const { return !name && !index; }
};

// What follows the `$`. A variant's paths have `["name"]` but no `[*]`. Throws kUnsupportedFeature
// for anything else.
std::vector<PathStep> ReadPath(std::string_view path, bool of_variant);
// As `get_json_object` gives it.
std::optional<std::string> FollowPath(const files::JsonValue& root,
                                      const std::vector<PathStep>& path);

}  // namespace sandur::analyzer
