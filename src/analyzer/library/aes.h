#pragma once

#include <string>
#include <string_view>

namespace sandur::analyzer {

// Spark's layout: the initialisation vector, if the mode has one, the encrypted bytes, and GCM's
// tag. Errors are kInvalidParameterValue, and show neither key nor data.
struct Aes {
  std::string_view key;
  // GCM, CBC or ECB.
  std::string_view mode;
  std::string_view padding;
  // Authenticated by GCM, but not stored.
  std::string_view associated;

  // An empty `vector` stands for a random one.
  std::string Encrypt(std::string_view plain, std::string vector) const;
  std::string Decrypt(std::string_view encrypted) const;
};

}  // namespace sandur::analyzer
