#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace sandur::cli {

struct ScreenSize {
  size_t rows = 24;
  size_t columns = 80;
};

// The defaults, if the terminal does not say.
ScreenSize SizeOfScreen(int descriptor);

// Whether standard error is a terminal that understands escape sequences.
bool CanMoveCursor();

enum class Style { kBold = 1, kDim = 2, kRed = 31 };

// For standard error: `text` in a style, unless that would not be understood or $NO_COLOR is set.
// Each escape sequence goes between two `fence`s.
std::string Styled(std::string_view text, Style style, std::string_view fence = "");

}  // namespace sandur::cli
