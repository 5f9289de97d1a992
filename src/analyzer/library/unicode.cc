#include "analyzer/library/unicode.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "core/text.h"

namespace sandur::analyzer {
namespace {

constexpr int32_t kReplacement = 0xFFFD;
constexpr int32_t kCapitalSigma = 0x3A3;
constexpr int32_t kFinalSigma = 0x3C2;
constexpr int32_t kDottedCapitalI = 0x130;

utf8proc_ssize_t Decode(std::string_view text, int32_t& code_point) {
  return utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text),
                          &code_point);
}

bool IsAscii(std::string_view text) {
  return std::ranges::all_of(text, [](char byte) { return (byte & 0x80) == 0; });
}

// Whether the first of these characters that is not a mark or an apostrophe has case.
bool LeadsToCased(auto&& characters) {
  for (const std::string_view character : characters) {
    const utf8proc_category_t category = utf8proc_category(CodePoint(character));
    if (category == UTF8PROC_CATEGORY_MN || std::string_view("'.:^`’").contains(character))
      continue;
    return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LT;
  }
  return false;
}

}  // namespace

size_t CharacterBytes(std::string_view text) {
  int32_t code_point = 0;
  return (text[0] & 0x80) == 0 ? 1 : std::max<utf8proc_ssize_t>(Decode(text, code_point), 1);
}

std::vector<std::string_view> Characters(std::string_view text) {
  std::vector<std::string_view> characters;
  while (!text.empty()) {
    characters.push_back(text.substr(0, CharacterBytes(text)));
    text.remove_prefix(characters.back().size());
  }
  return characters;
}

size_t JavaLength(std::string_view text) {
  return CountCodePoints(text) +
         std::ranges::count_if(text, [](char byte) { return static_cast<uint8_t>(byte) >= 0xF0; });
}

int32_t CodePoint(std::string_view text) {
  int32_t code_point = 0;
  return Decode(text, code_point) > 0 ? code_point : kReplacement;
}

void AppendCodePoint(int32_t code_point, std::string& text) {
  std::array<uint8_t, 4> bytes{};
  text.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(code_point, bytes.data()));
}

std::string UpperCase(std::string_view text) {
  if (IsAscii(text)) return ToUpper(text);
  std::string upper;
  for (const std::string_view character : Characters(text)) {
    const int32_t code_point = CodePoint(character);
    // The letters whose capital is several letters are those that fold to several.
    std::array<int32_t, 4> folded{};
    auto count = utf8proc_decompose_char(code_point, folded.data(), folded.size(),
                                         UTF8PROC_CASEFOLD, nullptr);
    if (count <= 1 || utf8proc_category(code_point) == UTF8PROC_CATEGORY_LU) {
      folded[0] = code_point;
      count = 1;
    }
    for (const int32_t part : folded | std::views::take(count))
      AppendCodePoint(utf8proc_toupper(part), upper);
  }
  return upper;
}

std::string LowerCase(std::string_view text) {
  if (IsAscii(text)) return ToLower(text);
  const std::vector<std::string_view> characters = Characters(text);
  std::string lower;
  for (size_t i = 0; i < characters.size(); ++i) {
    const int32_t code_point = CodePoint(characters[i]);
    const bool ends_word = code_point == kCapitalSigma &&
                           LeadsToCased(characters | std::views::take(i) | std::views::reverse) &&
                           !LeadsToCased(characters | std::views::drop(i + 1));
    AppendCodePoint(ends_word ? kFinalSigma : utf8proc_tolower(code_point), lower);
    if (code_point == kDottedCapitalI) lower += "\u0307";
  }
  return lower;
}

}  // namespace sandur::analyzer
