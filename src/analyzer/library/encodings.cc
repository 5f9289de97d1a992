#include <algorithm>
#include <cctype>
#include <charconv>

#include "analyzer/functions.h"
#include "analyzer/library/base64.h"
#include "analyzer/library/java_regex.h"
#include "analyzer/library/or_null.h"
#include "analyzer/library/unicode.h"
#include "analyzer/library/url.h"
#include "analyzer/types.h"
#include "analyzer/value_limits.h"
#include "core/text.h"
#include "core/utf16.h"

namespace sandur::analyzer {
namespace {

constexpr size_t kBase64Line = 76;

Datum HexOfBytes(const Arguments& args) {
  CheckTextSize(Int128{2} * args[0].text().size());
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
Datum Base64(const Arguments& args) {
  const std::string text = EncodeBase64(args[0].text());
  std::string lines;
  for (size_t at = 0; at < text.size(); at += kBase64Line)
    lines += (at == 0 ? "" : "\r\n") + text.substr(at, kBase64Line);
  return {std::move(lines)};
}

Datum Unbase64(const Arguments& args) {
  if (std::optional<std::string> bytes = DecodeBase64(args[0].text())) return {*std::move(bytes)};
  throw Error(errc::kInvalidParameterValue,
              Format("{} is not Base64", QuoteString(FirstCodePoints(args[0].text(), 100))));
}

struct Charset {
  std::string_view name;
  // The bytes of one unit; 0 for UTF-8.
  size_t width;
  int32_t highest = 0x10FFFF;
  bool little_endian = false;
};

Charset CharsetOf(const Datum& name) {
  constexpr Charset kCharsets[] = {
      {"UTF-8", 0},    {"US-ASCII", 1, 0x7F}, {"ISO-8859-1", 1, 0xFF},        {"UTF-16", 2},
      {"UTF-16BE", 2}, {"UTF-32", 4},         {"UTF-16LE", 2, 0x10FFFF, true}};
  const auto* found = std::ranges::find(kCharsets, ToUpper(name.text()), &Charset::name);
  if (found != std::end(kCharsets)) return *found;
  throw Error(errc::kInvalidParameterValue, "no character set named " + QuoteString(name.text()))
      .Hint("Use UTF-8, US-ASCII, ISO-8859-1, UTF-16, UTF-16BE, UTF-16LE or UTF-32.");
}

Datum Encode(const Arguments& args) {
  const Charset charset = CharsetOf(args[1]);
  if (charset.width == 0 || args[0].text().empty()) return args[0];
  CheckTextSize(Int128{charset.width} * args[0].text().size());
  std::string bytes;
  const auto append = [&](int32_t unit) {
    for (size_t i = 0; i < charset.width; ++i)
      bytes += static_cast<char>(unit >> (8 * (charset.little_endian ? i : charset.width - 1 - i)));
  };
  if (charset.name == "UTF-16") append(0xFEFF);
  for (const std::string_view character : Characters(args[0].text())) {
    const int32_t code_point = CodePoint(character);
    if (code_point > charset.highest) {
      throw Error(errc::kInvalidParameterValue,
                  Format("{} has no {}", charset.name, QuoteString(character)));
    }
    const bool pair = charset.width == 2 && code_point > 0xFFFF;
    if (pair) append(0xD800 + ((code_point - 0x10000) >> 10));
    append(pair ? 0xDC00 + (code_point & 0x3FF) : code_point);
  }
  return {std::move(bytes)};
}

Datum Decode(const Arguments& args) {
  using namespace std::string_view_literals;
  Charset charset = CharsetOf(args[1]);
  std::string_view rest = args[0].text();
  if (charset.name == "UTF-16" || charset.name == "UTF-32") {
    charset.little_endian = rest.starts_with("\xFF\xFE\0\0"sv.substr(0, charset.width));
    if (charset.little_endian || rest.starts_with("\0\0\xFE\xFF"sv.substr(4 - charset.width)))
      rest.remove_prefix(charset.width);
  }
  std::string text;
  std::string undecoded(rest);
  if (charset.width == 0) text.swap(undecoded);
  if (charset.width == 2)
    DecodeUtf16(undecoded, charset.little_endian ? std::endian::little : std::endian::big, text);
  if (charset.width == 1 || charset.width == 4) {
    for (; rest.size() >= charset.width; rest.remove_prefix(charset.width)) {
      int64_t unit = 0;
      for (size_t i = 0; i < charset.width; ++i)
        unit = unit << 8 |
               static_cast<uint8_t>(rest[charset.little_endian ? charset.width - 1 - i : i]);
      if (unit > charset.highest) break;
      AppendCodePoint(static_cast<int32_t>(unit), text);
    }
    undecoded = rest;
  }
  if (undecoded.empty() && IsValidUtf8(text)) return {std::move(text)};
  throw Error(errc::kInvalidParameterValue, Format("the bytes are not valid {}", charset.name));
}

Datum ToBinary(const Arguments& args) {
  const std::string format = args.size() > 1 ? ToLower(args[1].text()) : "hex";
  if (format == "utf-8" || format == "utf8") return args[0];
  if (format != "hex" && format != "base64")
    throw Error(errc::kInvalidParameterValue, "bytes are read from 'hex', 'base64' or 'utf-8'");
  std::string digits = args[0].text();
  std::erase_if(digits, [](uint8_t c) { return std::isspace(c) != 0; });
  const auto decoded = format == "base64" ? DecodeBase64(std::move(digits)) : std::nullopt;
  if (decoded) return {*decoded};
  if (Datum bytes = format == "hex" ? Unhex(args) : Datum{}; !bytes.null()) return bytes;
  throw Error(errc::kCastInvalidInput,
              Format("{} is not {}", QuoteString(FirstCodePoints(args[0].text(), 100)), format))
      .Hint("Use try_to_binary to get NULL instead.");
}

Datum PartOfUrl(const Arguments& args) {
  if (args.size() > 2 && args[1].text() != "QUERY") return {};
  const std::optional<std::string> part = UrlPart(args[0].text(), args[1].text());
  if (!part || args.size() == 2) return part ? Datum{*part} : Datum{};
  Datum value;
  ForEachMatch(*part, "(&|^)" + args[2].text() + "=([^&]*)", [&](Groups groups) {
    value = {std::string(groups[2])};
    return false;
  });
  return value;
}

Datum PartOfValidUrl(const Arguments& args) {
  return IsUrl(args[0].text()) ? PartOfUrl(args) : Datum{};
}

Datum UrlEncode(const Arguments& args) {
  std::string text;
  for (const char c : args[0].text()) {
    const bool plain = (c > 0 && std::isalnum(c) != 0) || std::string_view(".-*_ ").contains(c);
    text += plain ? std::string(1, c == ' ' ? '+' : c) : Format("%{:02X}", static_cast<uint8_t>(c));
  }
  return {std::move(text)};
}

Datum UrlDecode(const Arguments& args) {
  const auto malformed = [&] {
    return Error(
        errc::kInvalidParameterValue,
        Format("{} is not URL-encoded", QuoteString(FirstCodePoints(args[0].text(), 100))));
  };
  std::string text;
  for (std::string_view rest = args[0].text(); !rest.empty();) {
    auto byte = static_cast<uint8_t>(rest[0] == '+' ? ' ' : rest[0]);
    if (rest[0] == '%' &&
        (rest.size() < 3 ||
         std::from_chars(&rest[1], rest.data() + 3, byte, 16).ptr != rest.data() + 3))
      throw malformed();
    text += static_cast<char>(byte);
    rest.remove_prefix(rest[0] == '%' ? 3 : 1);
  }
  if (!IsValidUtf8(text)) throw Unsupported("decoding a URL to bytes that are not UTF-8");
  return {std::move(text)};
}

constexpr Function kFunctions[] = {
    {"hex", "bigint -> string",
     [](const Arguments& args) {
       return Datum{Format("{:X}", static_cast<uint64_t>(args[0].integer()))};
     }},
    {"hex", "binary -> string", HexOfBytes},
    {"hex", "string -> string", HexOfBytes},
    {"unhex", "string -> binary", Unhex},
    {"base64", "binary -> string", Base64},
    {"unbase64", "string -> binary", Unbase64},
    {"encode", "string, string -> binary", Encode},
    {"decode", "binary, string -> string", Decode},
    {"url_encode", "string -> string", UrlEncode},
    {"url_decode", "string -> string", UrlDecode},
    {"try_url_decode", "string -> string", OrNull<UrlDecode>},
    {"parse_url", "string, string, string? -> string", PartOfUrl},
    {"try_parse_url", "string, string, string? -> string", PartOfValidUrl},
    {"to_binary", "string, string? -> binary", ToBinary},
    {"try_to_binary", "string, string? -> binary", OrNull<ToBinary>},
};

}  // namespace

std::span<const Function> EncodingFunctions() { return kFunctions; }

}  // namespace sandur::analyzer
