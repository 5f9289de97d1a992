#include "catalog/rest/table_storage.h"

#include <ranges>

#include "core/text.h"
#include "io/location.h"
#include "io/open_storage.h"

namespace sandur::catalog::rest {
namespace {

constexpr const char* kKeyId = "s3.access-key-id";
constexpr const char* kRefreshEndpoint = "client.refresh-credentials-endpoint";
constexpr const char* kRemoteSigning = "s3.remote-signing-enabled";

std::string WithPlainScheme(std::string location) {
  if (location.starts_with("s3a:") || location.starts_with("s3n:")) location.erase(2, 1);
  return location;
}

// The entry with the longest key that `location` starts with, or null.
template <typename T>
const T* LongestMatch(const std::map<std::string, T>& by_prefix, const std::string& location) {
  // Of two keys that both match, the longer sorts later.
  for (const auto& [prefix, value] : by_prefix | std::views::reverse) {
    if (location.starts_with(prefix)) return &value;
  }
  return nullptr;
}

Properties PropertiesFor(Server& server, const Grant& grant, const std::string& prefix) {
  Properties given = grant.config;
  if (const Properties* credentials = LongestMatch(grant.credentials, prefix))
    given = WithStorageProperties(given, *credentials, {});
  return WithStorageProperties(server.setup().storage_properties, given, server.own_config());
}

// From the endpoint that the table names for it, which costs less than loading the table.
std::optional<Grant> Refreshed(Server& server, Grant grant) {
  const std::optional<std::string> endpoint = GetText(grant.config, kRefreshEndpoint);
  const std::optional<HttpResponse> reply = endpoint ? server.Get(*endpoint) : std::nullopt;
  if (!reply || !IsSuccess(*reply)) return std::nullopt;
  server.Read(*reply, "renew the storage credentials",
              [&](const Json& body) { grant.credentials = Grant::In(body).credentials; });
  if (grant.credentials.empty()) return std::nullopt;
  // They replace the keys of `config` too.
  grant.credentials.emplace("", grant.credentials.begin()->second);
  return grant;
}

}  // namespace

Grant Grant::In(const Json& reply) {
  Grant grant{.config = iceberg::PropertiesAt(reply, "config")};
  for (const Json& entry : iceberg::ListAt(reply, "storage-credentials")) {
    const std::string prefix = WithPlainScheme(iceberg::TextAt(entry, "prefix"));
    if (prefix.starts_with("s3"))
      grant.credentials[prefix] = iceberg::PropertiesAt(entry, "config");
  }
  return grant;
}

TableStorage::TableStorage(std::shared_ptr<Server> server)
    : server_(std::move(server)), routes_{{"", server_->setup().context.storage}} {}

void TableStorage::Use(const Grant& given, const std::function<Grant()>& reload) {
  const bool has_keys = given.config.contains(kKeyId) || !given.credentials.empty();
  const Grant grant = has_keys ? given : Refreshed(*server_, given).value_or(given);
  const Server::Setup& setup = server_->setup();
  const auto open = [&](const std::string& prefix) {
    StorageOptions options{.properties = PropertiesFor(*server_, grant, prefix),
                           .setting_prefix = setup.config.Setting("")};
    if (options.properties == setup.storage_properties) return setup.context.storage;
    if (GetText(options.properties, kKeyId) != GetText(setup.storage_properties, kKeyId)) {
      options.renew = [server = server_, grant, reload, prefix] {
        const std::optional<Grant> fresh = Refreshed(*server, grant);
        return PropertiesFor(*server, fresh ? *fresh : reload(), prefix);
      };
    }
    return OpenStorage(setup.context, std::move(options));
  };
  std::map<std::string, std::shared_ptr<Storage>> routes = {{"", open("")}};
  for (const auto& [prefix, credentials] : grant.credentials) routes[prefix] = open(prefix);

  const Properties common = PropertiesFor(*server_, grant, "");
  if (grant.credentials.empty() && !common.contains(kKeyId) &&
      GetFlag(common, kRemoteSigning) == true &&
      GetFlag(server_->own_config().properties, kRemoteSigning) != false) {
    Refuse(
        Error(errc::kUnsupportedFeature,
              "the catalog wants to sign this table's S3 requests itself, which is not supported")
            .Hint(Format("Set {} to vended-credentials, or {} to false to use your own.",
                         setup.config.Setting("header.X-Iceberg-Access-Delegation"),
                         setup.config.Setting(kRemoteSigning))));
  }
  const std::scoped_lock lock(mutex_);
  routes_ = std::move(routes);
}

void TableStorage::Refuse(Error reason) {
  const std::scoped_lock lock(mutex_);
  refusal_ = std::move(reason);
}

std::shared_ptr<Storage> TableStorage::Route(const std::string& location) const {
  const std::scoped_lock lock(mutex_);
  // With the slash, a folder matches the prefix of what is in it.
  return *LongestMatch(routes_, WithPlainScheme(location) + "/");
}

std::shared_ptr<Storage> TableStorage::For(const std::string& location) const {
  if (const std::scoped_lock lock(mutex_); refusal_) throw Error(*refusal_);
  return Route(location);
}

StorageOptions TableStorage::OptionsAt(const std::string& location) const {
  return sandur::OptionsAt(For(location), location);
}

std::shared_ptr<InputFile> TableStorage::Open(const std::string& location) const {
  return For(location)->Open(location);
}

std::optional<FileInfo> TableStorage::Stat(const std::string& location) const {
  return (IsRemote(location) ? For(location) : Route(location))->Stat(location);
}

std::vector<FileInfo> TableStorage::List(const std::string& folder) const {
  return For(folder)->List(folder);
}

std::vector<std::string> TableStorage::ListNames(const std::string& folder) const {
  return For(folder)->ListNames(folder);
}

std::vector<std::string> TableStorage::ListNamesAfter(const std::string& folder,
                                                      const std::string& after) const {
  return For(folder)->ListNamesAfter(folder, after);
}

std::vector<FileInfo> TableStorage::ListBelow(const std::string& folder) const {
  return For(folder)->ListBelow(folder);
}

std::string TableStorage::Canonical(const std::string& location) const {
  return Route(location)->Canonical(location);
}

std::unique_ptr<OutputFile> TableStorage::Create(const std::string& location) {
  return For(location)->Create(location);
}

Publication TableStorage::Publish(const std::string& location, std::string_view bytes) {
  return For(location)->Publish(location, bytes);
}

void TableStorage::Replace(const std::string& location, std::string_view bytes) {
  For(location)->Replace(location, bytes);
}

void TableStorage::Remove(const std::string& location) { For(location)->Remove(location); }

void TableStorage::RemoveAll(std::span<const std::string> locations) {
  std::map<std::shared_ptr<Storage>, std::vector<std::string>> shares;
  for (const std::string& location : locations) shares[For(location)].push_back(location);
  for (const auto& [storage, share] : shares) storage->RemoveAll(share);
}

}  // namespace sandur::catalog::rest
