#include "analyzer/library/aes.h"

#include <openssl/evp.h>
#include <openssl/rand.h>

#include <memory>

#include "core/text.h"
#include "sandur/error.h"

namespace sandur::analyzer {
namespace {

constexpr size_t kTagBytes = 16;
constexpr size_t kMostBytes = size_t{1} << 30;

Error Invalid(std::string message) { return {errc::kInvalidParameterValue, std::move(message)}; }

const uint8_t* Bytes(std::string_view text) {
  return reinterpret_cast<const uint8_t*>(text.data());
}
bool IsGcm(const Aes& aes) { return EqualsIgnoreCase(aes.mode, "GCM"); }

const EVP_CIPHER* CipherOf(const Aes& aes) {
  const std::string mode = ToUpper(aes.mode);
  const std::string padding = ToUpper(aes.padding);
  if (aes.key.size() != 16 && aes.key.size() != 24 && aes.key.size() != 32)
    throw Invalid(Format("an AES key has 16, 24 or 32 bytes, not {}", aes.key.size()));
  if ((mode != "GCM" && mode != "CBC" && mode != "ECB") ||
      (padding != "DEFAULT" && padding != (IsGcm(aes) ? "NONE" : "PKCS"))) {
    throw Invalid("AES takes the mode GCM with the padding NONE, or CBC or ECB with PKCS");
  }
  if (!IsGcm(aes) && !aes.associated.empty()) throw Invalid("only GCM takes associated data");
  return EVP_get_cipherbyname(Format("AES-{}-{}", aes.key.size() * 8, mode).c_str());
}

// `tag` is empty unless the mode is GCM; then encrypting fills it in and decrypting checks it.
std::string Run(const Aes& aes, bool encrypts, std::string_view vector, std::string_view input,
                std::string& tag) {
  if (input.size() > kMostBytes || aes.associated.size() > kMostBytes)
    throw Error(errc::kLimitExceeded, "AES takes at most 1 GiB");
  const std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX*)> owner(EVP_CIPHER_CTX_new(),
                                                                         EVP_CIPHER_CTX_free);
  EVP_CIPHER_CTX* context = owner.get();
  std::string output(input.size() + EVP_MAX_BLOCK_LENGTH, '\0');
  auto* out = reinterpret_cast<uint8_t*>(output.data());
  int size = 0;
  int last = 0;
  const auto update = [&](uint8_t* to, std::string_view bytes) {
    size = 0;
    return bytes.empty() ||
           EVP_CipherUpdate(context, to, &size, Bytes(bytes), static_cast<int>(bytes.size())) == 1;
  };
  const auto pass_tag = [&](int way) {
    return tag.empty() || EVP_CIPHER_CTX_ctrl(context, way, kTagBytes, tag.data()) == 1;
  };
  const bool done = context != nullptr &&
                    EVP_CipherInit(context, CipherOf(aes), Bytes(aes.key), Bytes(vector),
                                   encrypts ? 1 : 0) == 1 &&
                    update(nullptr, aes.associated) && update(out, input) &&
                    (encrypts || pass_tag(EVP_CTRL_GCM_SET_TAG)) &&
                    EVP_CipherFinal_ex(context, out + size, &last) == 1 &&
                    (!encrypts || pass_tag(EVP_CTRL_GCM_GET_TAG));
  if (!done) throw Invalid("AES failed: the key or the mode is wrong, or the bytes are damaged");
  output.resize(size + last);
  return output;
}

}  // namespace

std::string Aes::Encrypt(std::string_view plain, std::string vector) const {
  const int length = EVP_CIPHER_get_iv_length(CipherOf(*this));
  if (vector.empty() && length > 0) {
    vector.resize(length);
    if (RAND_bytes(reinterpret_cast<uint8_t*>(vector.data()), length) != 1)
      throw Error(errc::kInternalError, "OpenSSL has no random bytes");
  }
  if (std::ssize(vector) != length)
    throw Invalid(Format("the initialisation vector of {} has {} bytes", ToUpper(mode), length));
  std::string tag(IsGcm(*this) ? kTagBytes : 0, '\0');
  const std::string encrypted = Run(*this, true, vector, plain, tag);
  return vector + encrypted + tag;
}

std::string Aes::Decrypt(std::string_view encrypted) const {
  const size_t first = EVP_CIPHER_get_iv_length(CipherOf(*this));
  const size_t tag_bytes = IsGcm(*this) ? kTagBytes : 0;
  if (encrypted.size() < first + tag_bytes) throw Invalid("there are too few bytes to decrypt");
  const std::string_view body = encrypted.substr(first, encrypted.size() - first - tag_bytes);
  if (body.empty() && !IsGcm(*this)) return "";
  std::string tag(encrypted.substr(first + body.size()));
  return Run(*this, false, encrypted.substr(0, first), body, tag);
}

}  // namespace sandur::analyzer
