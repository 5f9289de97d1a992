#include "io/s3/options.h"

#include <algorithm>
#include <cctype>
#include <utility>
#include <vector>

#include "core/secrets.h"
#include "core/text.h"
#include "io/aws_role.h"

namespace sandur::s3 {
namespace {

// S3 takes no smaller part, except the last.
constexpr int64_t kLargestPartBytes = int64_t{1} << 30;
constexpr int64_t kDefaultPartBytes = int64_t{8} << 20;

struct Setting {
  std::string key;
  std::string value;

  template <typename Parse>
  auto As(Parse parse) const {
    try {
      return *parse({{key, value}}, key);
    } catch (const Error& error) {
      throw Error(errc::kInvalidSetting, error.message()).Hint(error.hint());
    }
  }
};

// One thing that can be set, as Iceberg and as Hadoop's `fs.s3a.` call it.
struct Name {
  const char* iceberg;
  const char* hadoop;
};

// Keys of one spelling from one place.
struct Layer {
  const Properties* values;
  std::string shown_prefix;
  // Empty for Iceberg's spelling.
  std::string hadoop_prefix;

  std::optional<Setting> Find(Name name) const {
    const char* own = hadoop_prefix.empty() ? name.iceberg : name.hadoop;
    if (own == nullptr) return std::nullopt;
    const std::string key = hadoop_prefix + own;
    const std::string value(Trim(GetText(*values, key).value_or("")));
    if (value.empty()) return std::nullopt;
    return Setting{shown_prefix + key, value};
  }
};

class Layers {
 public:
  Layers(const Settings& session, const StorageOptions& catalog, const std::string& bucket) {
    layers_.push_back({&catalog.properties, catalog.setting_prefix, ""});
    for (const std::string& scope : {Format("fs.s3a.bucket.{}.", bucket), std::string("fs.s3a.")}) {
      layers_.push_back({&catalog.properties, catalog.setting_prefix, "hadoop." + scope});
      layers_.push_back({&session.values(), "", scope});
      layers_.push_back({&session.values(), "", "spark.hadoop." + scope});
    }
  }

  const std::vector<Layer>& all() const { return layers_; }

  std::optional<Setting> Find(Name name) const {
    for (const Layer& layer : layers_) {
      if (std::optional<Setting> setting = layer.Find(name)) return setting;
    }
    return std::nullopt;
  }

  std::optional<bool> Flag(Name name) const {
    return Find(name).transform([](const Setting& setting) { return setting.As(GetFlag); });
  }

 private:
  std::vector<Layer> layers_;
};

Error BadSetting(const Setting& setting, std::string_view wanted) {
  return Error(errc::kInvalidSetting,
               Format("`{}` cannot be '{}'", setting.key, RedactUrls(setting.value)))
      .Hint(Format("Set it to {}.", wanted));
}

// The parts of a credential are never mixed from several places.
std::optional<AwsKeys> KeysIn(const Layer& layer) {
  const std::optional<Setting> id = layer.Find({"s3.access-key-id", "access.key"});
  const std::optional<Setting> secret = layer.Find({"s3.secret-access-key", "secret.key"});
  if (!id && !secret) return std::nullopt;
  if (!id || !secret) {
    throw Error(errc::kInvalidSetting, Format("`{}` is set without its {}", (id ? id : secret)->key,
                                              id ? "secret key" : "access key"))
        .Hint("Set both, or neither.");
  }
  AwsKeys keys{.id = id->value, .secret = secret->value};
  if (const auto token = layer.Find({"s3.session-token", "session.token"}))
    keys.session_token = token->value;
  if (const auto expiry = layer.Find({"s3.session-token-expires-at-ms", nullptr}))
    keys.expires_ms = ParseInteger(expiry->value);
  return keys;
}

// Gives `first` once, unless it has expired, and then what the catalog vends.
AwsSigner::KeySource Renewing(const Context& context, AwsKeys first,
                              const StorageOptions& catalog) {
  return [unused = std::optional(std::move(first)), catalog, now_ms = context.now_ms]() mutable {
    const std::optional<AwsKeys> kept = std::exchange(unused, std::nullopt);
    if (kept && kept->expires_ms.value_or(INT64_MAX) > now_ms()) return *kept;
    const Properties fresh = catalog.renew();
    if (std::optional<AwsKeys> keys = KeysIn({&fresh, catalog.setting_prefix, ""})) return *keys;
    throw Error(errc::kAccessDenied,
                "the catalog no longer gives credentials for the table's files")
        .Hint("Check that you still have access to the table.");
  };
}

AwsSigner::KeySource WithHadoopRole(const Context& context, const Layers& layers,
                                    const std::string& region, AwsSigner::KeySource own) {
  const auto text = [&](const char* key) {
    return layers.Find({nullptr, key}).transform([](const Setting& found) { return found.value; });
  };
  const std::optional<std::string> arn = text("assumed.role.arn");
  if (!arn) return own;
  AwsRole role{.arn = *arn,
               .region = text("assumed.role.sts.endpoint.region").value_or(region),
               .session_name = text("assumed.role.session.name"),
               .external_id = text("assumed.role.external.id"),
               .policy = text("assumed.role.policy")};
  if (const auto endpoint = layers.Find({nullptr, "assumed.role.sts.endpoint"}))
    role.endpoint = {endpoint->key, endpoint->value};
  return AssumingRole(context, std::move(role), std::move(own));
}

AwsSigner::KeySource KeySourceOf(const Context& context, const Layers& layers,
                                 const StorageOptions& catalog, const std::string& region) {
  for (const Layer& layer : layers.all()) {
    const auto provider = layer.Find({"client.credentials-provider", "aws.credentials.provider"});
    if (provider && Split(provider->value, ',').front().contains(".Anonymous")) return {};
    const bool is_catalogs = layer.hadoop_prefix.empty();
    if (const std::optional<AwsKeys> keys = KeysIn(layer)) {
      if (is_catalogs && catalog.renew) return Renewing(context, *keys, catalog);
      const auto fixed = [keys] { return *keys; };
      return is_catalogs ? fixed : WithHadoopRole(context, layers, region, fixed);
    }
    for (const char* key : {"client.assume-role.arn", "client.access-key-id",
                            "client.credentials-provider.access-key-id"}) {
      if (layer.Find({key, nullptr})) return ClientKeys(context, catalog.properties);
    }
  }
  return WithHadoopRole(context, layers, region, [context] { return StandardAwsKeys(context); });
}

// For one of AWS's ordinary endpoints, the region that it names: empty if it is the global one.
std::optional<std::string> RegionOfAwsEndpoint(std::string_view url) {
  constexpr std::string_view kStart = "https://s3";
  constexpr std::string_view kEnd = ".amazonaws.com";
  if (!url.starts_with(kStart) || !url.ends_with(kEnd)) return std::nullopt;
  url = url.substr(kStart.size(), url.size() - kStart.size() - kEnd.size());
  if (url.empty()) return "";
  if (!url.starts_with('.') || !IsRegionName(url.substr(1))) return std::nullopt;
  return std::string(url.substr(1));
}

std::string EndpointUrl(const Setting& setting, bool tls) {
  std::string url = setting.value;
  while (url.ends_with('/')) url.pop_back();
  if (!url.contains("://")) url.insert(0, tls ? "https://" : "http://");
  if ((!url.starts_with("http://") && !url.starts_with("https://")) ||
      url.find_first_of("@?# ") != std::string::npos) {
    throw BadSetting(setting, "an address such as https://s3.example.com:9000");
  }
  return url;
}

void ReadAddress(const Layers& layers, const StorageOptions& catalog, Options& options) {
  options.endpoint_setting = catalog.setting_prefix.empty()
                                 ? "spark.hadoop.fs.s3a.endpoint"
                                 : catalog.setting_prefix + "s3.endpoint";
  std::optional<Setting> region = layers.Find({"s3.region", nullptr});
  if (!region) region = layers.Find({"client.region", "endpoint.region"});
  std::optional<Setting> endpoint = layers.Find({"s3.endpoint", "endpoint"});
  if (!endpoint) {
    if (const auto found = AwsEndpoint("S3")) endpoint = {found->key, found->value};
  }
  if (endpoint) {
    options.endpoint_setting = endpoint->key;
    options.endpoint =
        EndpointUrl(*endpoint, layers.Flag({nullptr, "connection.ssl.enabled"}).value_or(true));
    if (const std::optional<std::string> named = RegionOfAwsEndpoint(options.endpoint)) {
      options.endpoint.clear();
      if (!named->empty()) region = {endpoint->key, *named};
    }
  }
  if (!region) region = {"AWS_REGION", AwsRegion(std::nullopt).value_or("us-east-1")};
  if (!IsRegionName(region->value)) throw BadSetting(*region, "a region such as eu-west-1");
  options.region = region->value;
  options.path_style = layers.Flag({"s3.path-style-access", "path.style.access"}).value_or(false);
}

void ReadEncryption(const Layers& layers, HttpHeaders& headers) {
  static const Properties kAlgorithms = {{"s3", "AES256"},
                                         {"aes256", "AES256"},
                                         {"kms", "aws:kms"},
                                         {"sse-kms", "aws:kms"},
                                         {"dsse-kms", "aws:kms:dsse"}};
  std::optional<Setting> type = layers.Find({"s3.sse.type", "encryption.algorithm"});
  if (!type) type = layers.Find({nullptr, "server-side-encryption-algorithm"});
  if (!type || ToLower(type->value) == "none") return;
  const std::optional<std::string> algorithm = GetText(kAlgorithms, ToLower(type->value));
  if (!algorithm)
    throw BadSetting(*type, "encryption by S3 or KMS: a client's keys are not supported");
  headers["x-amz-server-side-encryption"] = *algorithm;
  std::optional<Setting> key = layers.Find({"s3.sse.key", "encryption.key"});
  if (!key) key = layers.Find({nullptr, "server-side-encryption.key"});
  if (key && *algorithm != "AES256")
    headers["x-amz-server-side-encryption-aws-kms-key-id"] = key->value;
}

// Hadoop writes bucket-owner-full-control as BucketOwnerFullControl.
std::string CannedAcl(std::string_view name) {
  std::string acl;
  for (const char c : name) {
    if (c >= 'A' && c <= 'Z' && !acl.empty()) acl += '-';
    acl += c;
  }
  return ToLower(acl);
}

}  // namespace

bool IsRegionName(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](unsigned char c) {
    return c < 0x80 && (std::isalnum(c) != 0 || c == '-' || c == '_');
  });
}

Options OptionsFor(const Context& context, const StorageOptions& catalog,
                   const std::string& bucket) {
  const Layers layers(*context.settings, catalog, bucket);
  Options options{.part_bytes = kDefaultPartBytes};
  ReadAddress(layers, catalog, options);
  options.keys = KeySourceOf(context, layers, catalog, options.region);
  const auto size = layers.Find({"s3.multipart.part-size-bytes", "multipart.size"});
  if (size)
    options.part_bytes = std::clamp(size->As(GetBytes), kSmallestPartBytes, kLargestPartBytes);
  options.equal_parts = size || options.endpoint.contains(".r2.cloudflarestorage.com");
  ReadEncryption(layers, options.on_new_objects);
  if (const auto acl = layers.Find({"s3.acl", "acl.default"}))
    options.on_new_objects["x-amz-acl"] = CannedAcl(acl->value);
  if (layers.Flag({nullptr, "requester.pays.enabled"}) == true)
    options.on_every_request["x-amz-request-payer"] = "requester";
  return options;
}

}  // namespace sandur::s3
