#include "terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <format>
#include <utility>

#include "text.h"

namespace sandur::cli {

ScreenSize SizeOfScreen(int descriptor) {
  winsize size = {};
  if (ioctl(descriptor, TIOCGWINSZ, &size) != 0 || size.ws_row == 0 || size.ws_col == 0) return {};
  return {.rows = size.ws_row, .columns = size.ws_col};
}

bool CanMoveCursor() {
  const std::string_view name = Environment("TERM");
  return !name.empty() && name != "dumb" && isatty(STDERR_FILENO) == 1;
}

std::string Styled(std::string_view text, Style style, std::string_view fence) {
  if (!Environment("NO_COLOR").empty() || !CanMoveCursor()) return std::string(text);
  return std::format("{0}\x1b[{1}m{0}{2}{0}\x1b[0m{0}", fence, std::to_underlying(style), text);
}

}  // namespace sandur::cli
