#include "table/newest_version.h"

#include "io/file_cache.h"
#include "io/location.h"

namespace sandur {
namespace {

// A shorter history is listed as quickly as it is probed.
constexpr int64_t kLongHistory = 100;
// Only a listing shows damage, such as a long gap, so one is never far off.
constexpr int64_t kListingLastsMs = 1000;

struct Newest {
  int64_t version = 0;
  int64_t listed_ms = 0;
};

void Keep(const Context& context, const std::string& folder, Newest newest) {
  CacheOf(*context.storage).Keep(folder, std::make_shared<const Newest>(newest), sizeof newest);
}

}  // namespace

void NoteNewestVersion(const Context& context, const std::string& folder, int64_t version) {
  if (!IsRemote(folder) && version < INT32_MAX) Keep(context, folder, {version, context.now_ms()});
}

std::optional<int64_t> ProbeNewestVersion(const Context& context, const std::string& folder,
                                          const std::function<bool(int64_t)>& exists,
                                          const std::function<std::optional<int64_t>()>& hinted) {
  const auto known = CacheOf(*context.storage).Find<Newest>(folder);
  if (!known || known->version < kLongHistory ||
      std::abs(context.now_ms() - known->listed_ms) > kListingLastsMs) {
    return std::nullopt;
  }
  int64_t version = known->version;
  while (exists(version + 1)) ++version;
  // Versions are removed oldest first, so if the known one is still there afterwards, the search
  // did not stop at a removed one. The hint gives away a late commit that has reused its number.
  if (exists(version + 2) || !exists(known->version) || hinted().value_or(INT64_MAX) > version)
    return std::nullopt;
  if (version != known->version) Keep(context, folder, {version, known->listed_ms});
  return version;
}

}  // namespace sandur
