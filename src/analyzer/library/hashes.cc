#include <zlib.h>

#include <charconv>

#include "analyzer/functions.h"
#include "analyzer/types.h"
#include "core/text.h"

namespace sandur::analyzer {
namespace {

constexpr size_t kBase64Line = 76;

ExprPtr Sha2(const Call& call) {
  const Datum bits = call.Constant(1);
  if (bits.null() || (bits.integer() != 256 && bits.integer() != 0))
    throw Unsupported("`sha2` with other than 256 bits");
  return SqlCall("sha256($0)", {call.args[0]}, Type::Of(TypeKind::kString));
}

Datum Crc32(const Arguments& args) {
  const std::string& bytes = args[0].text();
  return {
      static_cast<int64_t>(crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()))};
}

Datum HexOfBytes(const Arguments& args) {
  std::string hex;
  for (const char byte : args[0].text()) hex += Format("{:02X}", static_cast<uint8_t>(byte));
  return {std::move(hex)};
}

Datum Unhex(const Arguments& args) {
  const std::string hex = (args[0].text().size() % 2 == 0 ? "" : "0") + args[0].text();
  std::string bytes;
  for (const char* pair = hex.data(); pair != hex.data() + hex.size(); pair += 2) {
    uint8_t byte = 0;
    if (std::from_chars(pair, pair + 2, byte, 16).ptr != pair + 2) return {};
    bytes += static_cast<char>(byte);
  }
  return {std::move(bytes)};
}

// Spark writes MIME's lines.
Datum BreakLines(const Arguments& args) {
  const std::string& text = args[0].text();
  std::string lines;
  for (size_t at = 0; at < text.size(); at += kBase64Line)
    lines += (at == 0 ? "" : "\r\n") + text.substr(at, kBase64Line);
  return {std::move(lines)};
}

ExprPtr Base64(const Call& call) {
  const Type text = Type::Of(TypeKind::kString);
  return KernelCall(BreakLines, {SqlCall("to_base64($0)", call.args, text)}, text);
}

constexpr Function kFunctions[] = {
    {"md5", "binary -> string", "md5($0)"},
    {"sha1 sha", "binary -> string", "sha1($0)"},
    {"sha2", "binary, int", Sha2},
    {"crc32", "binary -> bigint", Crc32},
    {"hex", "bigint -> string",
     [](const Arguments& args) {
       return Datum{Format("{:X}", static_cast<uint64_t>(args[0].integer()))};
     }},
    {"hex", "binary -> string", HexOfBytes},
    {"hex", "string -> string", HexOfBytes},
    {"unhex", "string -> binary", Unhex},
    {"base64", "binary", Base64},
};

}  // namespace

std::span<const Function> HashFunctions() { return kFunctions; }

}  // namespace sandur::analyzer
