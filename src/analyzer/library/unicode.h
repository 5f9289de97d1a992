#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// Text as code points, for kernels. Bytes that are not UTF-8 count as one character each.
namespace sandur::analyzer {

// The bytes of the character that `text` starts with.
size_t CharacterBytes(std::string_view text);
std::vector<std::string_view> Characters(std::string_view text);
// In UTF-16 units.
size_t JavaLength(std::string_view text);
// Of the first character.
int32_t CodePoint(std::string_view text);
void AppendCodePoint(int32_t code_point, std::string& text);

// Unicode's full mappings, as Spark applies them: ß becomes SS, and a word's last Σ becomes ς.
std::string UpperCase(std::string_view text);
std::string LowerCase(std::string_view text);

}  // namespace sandur::analyzer
