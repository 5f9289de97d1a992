#include <openssl/evp.h>
#include <zlib.h>

#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "analyzer/functions.h"
#include "analyzer/library/aes.h"
#include "analyzer/library/or_null.h"
#include "analyzer/types.h"
#include "core/text.h"
#include "datafile/xxhash.h"

namespace sandur::analyzer {
namespace {

using enum TypeKind;

template <const EVP_MD* (*algorithm)()>
Datum Digest(const Arguments& args) {
  std::array<uint8_t, EVP_MAX_MD_SIZE> digest{};
  unsigned size = 0;
  const std::string& bytes = args[0].text();
  if (EVP_Digest(bytes.data(), bytes.size(), digest.data(), &size, algorithm(), nullptr) != 1)
    throw Unsupported("this digest, which OpenSSL refused,");
  std::string hex;
  for (const uint8_t byte : std::span(digest).first(size)) hex += Format("{:02x}", byte);
  return {std::move(hex)};
}

ExprPtr Sha2(const Call& call) {
  const auto digest = [&](Kernel kernel, const char* sql = "") {
    return Share({.type = Type::Of(kString), .args = {call.args[0]}, .sql = sql, .kernel = kernel});
  };
  const Datum bits = call.Constant(1);
  switch (bits.null() ? -1 : bits.integer()) {
    case 0:
    case 256:
      return digest(Digest<EVP_sha256>, "sha256($0)");
    case 224:
      return digest(Digest<EVP_sha224>);
    case 384:
      return digest(Digest<EVP_sha384>);
    case 512:
      return digest(Digest<EVP_sha512>);
    default:
      return NullLiteral(Type::Of(kString));
  }
}

// Spark's departs from MurmurHash3: each byte past the last whole block is a block, with its sign.
uint32_t SparkMurmur3(std::string_view bytes, uint32_t hash) {
  for (size_t at = 0; at < bytes.size();) {
    uint32_t block = bytes[at] < 0 ? static_cast<uint8_t>(bytes[at]) | ~0xFFU : bytes[at];
    const bool whole = bytes.size() - at >= 4 && at % 4 == 0;
    if (whole) std::memcpy(&block, bytes.data() + at, 4);
    at += whole ? 4 : 1;
    hash = std::rotl(hash ^ std::rotl(block * 0xCC9E2D51U, 15) * 0x1B873593U, 13) * 5 + 0xE6546B64U;
  }
  hash ^= static_cast<uint32_t>(bytes.size());
  hash = (hash ^ (hash >> 16)) * 0x85EBCA6BU;
  hash = (hash ^ (hash >> 13)) * 0xC2B2AE35U;
  return hash ^ (hash >> 16);
}

template <typename Number>
std::string BytesOf(auto value) {
  const auto number = static_cast<Number>(value);
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

std::string HashedBytes(const Datum& value, const Type& type) {
  constexpr int kLongDigits = 18;
  if (type.IsFloating()) {
    const double real = std::isnan(value.real()) ? NAN : value.real() + 0.0;
    return type.kind == kFloat ? BytesOf<float>(real) : BytesOf<double>(real);
  }
  if (type.kind == kDecimal) {
    return type.precision <= kLongDigits ? BytesOf<int64_t>(value.unscaled())
                                         : DecimalToBytes(value.unscaled());
  }
  if (type.kind == kString || type.kind == kBinary) return value.text();
  if (type.kind == kBoolean) return BytesOf<int32_t>(value.flag());
  const bool wide = type.kind == kLong || IsTimestamp(type) || type.kind == kDayTimeInterval;
  return wide ? BytesOf<int64_t>(value.integer()) : BytesOf<int32_t>(value.integer());
}

template <typename Hash>
Hash Mixed(const Datum& value, const Type& type, Hash hash, Hash (*mix)(std::string_view, Hash)) {
  if (!value.null() && !type.IsNested()) return mix(HashedBytes(value, type), hash);
  for (size_t i = 0; i < value.items.size(); ++i)
    hash = Mixed(value.items[i], type.children[type.kind == kStruct ? i : 0].type, hash, mix);
  return hash;
}

template <typename Hash, Hash (*mix)(std::string_view, Hash)>
ExprPtr BindHash(const Call& call) {
  for (const ExprPtr& arg : call.args) {
    if (!IsOrderable(arg->type) || IsOpaque(arg->type) || IsNanos(arg->type))
      throw Mismatch(Format("`{}` cannot take {}", call.name, TypeName(arg->type)));
  }
  const Kernel kernel = [](const Arguments& args) {
    Hash hash = 42;
    for (size_t i = 0; i < args.size(); ++i) hash = Mixed(args[i], args.type(i), hash, mix);
    return Datum{int64_t{static_cast<std::make_signed_t<Hash>>(hash)}};
  };
  return NullAwareCall(kernel, call.args, Type::Of(sizeof(Hash) == 4 ? kInt : kLong));
}

Datum Crc32(const Arguments& args) {
  const std::string& bytes = args[0].text();
  return {
      static_cast<int64_t>(crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()))};
}

Datum Encrypt(const Arguments& args) {
  const Aes cipher{args[1].text(), args[2].text(), args[3].text(), args[5].text()};
  return {cipher.Encrypt(args[0].text(), args[4].text())};
}

Datum Decrypt(const Arguments& args) {
  const Aes cipher{args[1].text(), args[2].text(), args[3].text(), args[4].text()};
  return {cipher.Decrypt(args[0].text())};
}

// Each row needs its own initialisation vector, so a random argument keeps it from being folded.
ExprPtr BindEncrypt(const Call& call) {
  const auto is = [&](size_t index, std::string_view text) {
    const Datum value = Fold(call.args[index], call.zone)->literal;
    return value.null() ? std::nullopt : std::optional(EqualsIgnoreCase(value.text(), text));
  };
  Exprs args = call.args;
  if (is(2, "ECB") != true && is(4, "") != false) args.push_back(call.Bind("rand", {}));
  return KernelCall(Encrypt, std::move(args), Type::Of(kBinary));
}

constexpr std::string_view kDecryptSignature =
    "binary, binary, string='GCM', string='DEFAULT', binary='' -> binary";

constexpr Function kFunctions[] = {
    {"md5", "binary -> string", {"md5($0)", Digest<EVP_md5>}},
    {"sha1 sha", "binary -> string", {"sha1($0)", Digest<EVP_sha1>}},
    {"sha2", "binary, int", Sha2},
    {"crc32", "binary -> bigint", Crc32},
    {"hash", "any, any...", BindHash<uint32_t, SparkMurmur3>},
    {"xxhash64", "any, any...", BindHash<uint64_t, XxHash64>},
    {"aes_encrypt", "binary, binary, string='GCM', string='DEFAULT', binary='', binary=''",
     BindEncrypt},
    {"aes_decrypt", kDecryptSignature, Decrypt},
    {"try_aes_decrypt", kDecryptSignature, OrNull<Decrypt>},
};

}  // namespace

std::span<const Function> HashFunctions() { return kFunctions; }

}  // namespace sandur::analyzer
