#include <utf8proc.h>

#include <algorithm>
#include <ranges>

#include "analyzer/functions.h"
#include "analyzer/library/unicode.h"
#include "analyzer/types.h"
#include "core/text.h"

namespace sandur::analyzer {
namespace {

// The replacements follow the text: for capitals, small letters, digits and all else.
Datum Mask(const Arguments& args) {
  if (args[0].null()) return {};
  std::string masked;
  for (const std::string_view character : Characters(args[0].text())) {
    // Java sees the two halves of such a character, and neither is a letter.
    const bool pair = character.size() == 4;
    const utf8proc_category_t category =
        pair ? UTF8PROC_CATEGORY_CS : utf8proc_category(CodePoint(character));
    constexpr utf8proc_category_t kKinds[] = {UTF8PROC_CATEGORY_LU, UTF8PROC_CATEGORY_LL,
                                              UTF8PROC_CATEGORY_ND};
    const Datum& replacement = args[1 + (std::ranges::find(kKinds, category) - kKinds)];
    masked += replacement.null() ? character : replacement.text();
    if (pair && !replacement.null()) masked += replacement.text();
  }
  return {std::move(masked)};
}

ExprPtr BindMask(const Call& call) {
  for (size_t i = 1; i < call.args.size(); ++i) {
    const Datum replacement = call.Constant(i);
    if (!replacement.null() &&
        (CountCodePoints(replacement.text()) != 1 || replacement.text().size() == 4))
      throw Error(errc::kInvalidParameterValue, "each replacement in `mask` must be one character");
  }
  return NullAwareCall(Mask, call.args, Type::Of(TypeKind::kString));
}

Datum Soundex(const Arguments& args) {
  // For A to Z. A vowel parts equal codes; H and W do not.
  constexpr std::string_view kCodes = "0123012-02245501262301-202";
  const std::string text = ToUpper(args[0].text());
  const auto is_letter = [](char c) { return c >= 'A' && c <= 'Z'; };
  if (text.empty() || !is_letter(text[0])) return args[0];
  std::string code = text.substr(0, 1);
  char last = kCodes[text[0] - 'A'];
  for (const char letter : text | std::views::drop(1)) {
    const char digit = is_letter(letter) ? kCodes[letter - 'A'] : '0';
    if (digit == '-') continue;
    if (digit != '0' && digit != last) code += digit;
    last = digit;
  }
  code.resize(4, '0');
  return {std::move(code)};
}

Datum Luhn(const Arguments& args) {
  int64_t sum = 0;
  bool doubled = false;
  for (const std::string_view character : Characters(args[0].text()) | std::views::reverse) {
    if (utf8proc_category(CodePoint(character)) != UTF8PROC_CATEGORY_ND) return {false};
    if (character.size() > 1) throw Unsupported("`luhn_check` of digits other than 0 to 9");
    const int digit = (character[0] - '0') * (doubled ? 2 : 1);
    sum += digit / 10 + digit % 10;
    doubled = !doubled;
  }
  return {!args[0].text().empty() && sum % 10 == 0};
}

ExprPtr Quote(const Call& call) {
  const ExprPtr quote = StringLiteral("'");
  return call.Bind(
      "concat", {quote, call.Bind("replace", {call.args[0], quote, StringLiteral("\\'")}), quote});
}

// One mark takes the place of as many bytes as could have begun a character.
Datum Repaired(const Arguments& args) {
  std::string text;
  for (std::string_view rest = args[0].text(); !rest.empty();) {
    const auto lead = static_cast<uint8_t>(rest[0]);
    const size_t whole = lead < 0xC2 ? 1 : (lead < 0xE0 ? 2 : (lead < 0xF0 ? 3 : 4));
    const auto begins = [&](size_t count) {
      return IsValidUtf8(std::string(rest.substr(0, count)).append(whole - count, '\x80'));
    };
    size_t taken = std::min(whole, rest.size());
    while (taken > 1 && !begins(taken)) --taken;
    text += IsValidUtf8(rest.substr(0, taken)) ? rest.substr(0, taken) : "\uFFFD";
    rest.remove_prefix(taken);
  }
  return {std::move(text)};
}

Datum IsValid(const Arguments& args) { return {IsValidUtf8(args[0].text())}; }
Datum ValidOrNull(const Arguments& args) { return IsValid(args).flag() ? args[0] : Datum{}; }

Datum Validated(const Arguments& args) {
  if (IsValid(args).flag()) return args[0];
  throw Error(errc::kInvalidParameterValue, "the bytes are not valid UTF-8")
      .Hint("Use make_valid_utf8, or try_validate_utf8 to get NULL instead.");
}

constexpr Function kFunctions[] = {
    {"mask", "string, string='X', string='x', string='n', string=NULL", BindMask},
    {"soundex", "string -> string", Soundex},
    {"luhn_check", "string -> boolean", Luhn},
    {"quote", "string", Quote},
    {"is_valid_utf8", "binary -> boolean", IsValid},
    {"make_valid_utf8", "binary -> string", Repaired},
    {"validate_utf8", "binary -> string", Validated},
    {"try_validate_utf8", "binary -> string", ValidOrNull},
};

}  // namespace

std::span<const Function> TextCheckFunctions() { return kFunctions; }

}  // namespace sandur::analyzer
