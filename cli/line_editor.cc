#include "line_editor.h"

#include <langinfo.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <clocale>
#include <cwchar>
#include <format>

#include "history_file.h"
#include "interrupt.h"
#include "sandur/error.h"
#include "terminal.h"
#include "text.h"

namespace sandur::cli {
namespace {

constexpr size_t kPromptWidth = 8;
constexpr const char* kLaterPrompt = "      > ";

// libedit's commands can only be reached through keys. No keyboard has these.
constexpr const char* kAcceptKey = "\x1b[901~";
constexpr const char* kOlderKey = "\x1b[902~";
constexpr const char* kNewerKey = "\x1b[903~";

// libedit does not count what stands between two \1.
std::string FirstPrompt() { return Styled("sandur>", Style::kBold, "\1") + " "; }

EditLine* StartLibedit() {
  // In the C locale libedit would silently drop every character that is not ASCII.
  std::setlocale(LC_CTYPE, "");
  if (std::string_view(nl_langinfo(CODESET)) == "ANSI_X3.4-1968") {
    std::setlocale(LC_CTYPE, "C.UTF-8");
  }
  return el_init("sandur", stdin, stderr, stderr);
}

LineEditor& OwnerOf(EditLine* editor) {
  void* owner = nullptr;
  el_get(editor, EL_CLIENTDATA, &owner);
  return *static_cast<LineEditor*>(owner);
}

std::wstring Wide(const std::string& text) {
  std::wstring wide(text.size(), L'\0');
  const size_t length = std::mbstowcs(wide.data(), text.c_str(), wide.size());
  return length > wide.size() ? std::wstring(text.begin(), text.end()) : wide.substr(0, length);
}

// libedit shows a control character as two cells, like ^A.
size_t CellsOf(wchar_t c) { return wcwidth(c) < 0 ? 2 : wcwidth(c); }

// How many rows the cursor descends while `text` is shown after a prompt.
size_t RowsOf(const std::string& text) {
  constexpr size_t kTabStop = 8;
  const size_t columns = SizeOfScreen(STDERR_FILENO).columns;
  size_t rows = 0;
  size_t column = kPromptWidth;
  for (const wchar_t c : Wide(text)) {
    const size_t cells = c == L'\t' ? kTabStop - column % kTabStop : CellsOf(c);
    column += cells;
    if (c != L'\n' && column < columns) continue;
    ++rows;
    column = c == L'\n' || column == columns ? 0 : cells;
  }
  return rows;
}

// Nobody types so fast that the next key is already waiting.
bool IsPasting() {
  int waiting = 0;
  return ioctl(STDIN_FILENO, FIONREAD, &waiting) == 0 && waiting > 0;
}

// Moves to the same column of the line above or below, if there is such a line.
bool MoveByLine(EditLine* editor, bool up) {
  const LineInfoW& line = *el_wline(editor);
  const std::wstring_view text(line.buffer, line.lastchar);
  const auto start_of = [&](size_t at) { return text.substr(0, at).rfind(L'\n') + 1; };
  const auto end_of = [&](size_t at) { return std::min(text.find(L'\n', at), text.size()); };
  const auto indent_of = [](size_t start) { return start == 0 ? kPromptWidth : 0; };
  const auto cursor = static_cast<size_t>(line.cursor - line.buffer);
  const size_t start = start_of(cursor);
  if (up ? start == 0 : end_of(cursor) == text.size()) return false;
  const size_t other = up ? start_of(start - 1) : end_of(cursor) + 1;
  const size_t column = std::max(cursor - start + indent_of(start), indent_of(other));
  const size_t target = std::min(other + column - indent_of(other), end_of(other));
  el_cursor(editor, static_cast<int>(target) - static_cast<int>(cursor));
  return true;
}

}  // namespace

LineEditor::LineEditor(Language language)
    : language_(std::move(language)),
      history_(history_init(), history_end),
      editor_(StartLibedit(), el_end) {
  if (!history_ || !editor_) throw Error(errc::kIoError, "cannot set up the terminal");
  HistEvent event;
  history(history_.get(), &event, H_SETSIZE, static_cast<int>(kHistoryEntries));
  history(history_.get(), &event, H_SETUNIQUE, 1);
  el_set(editor(), EL_EDITOR, "emacs");
  el_set(editor(), EL_SIGNAL, 1);
  el_set(editor(), EL_HIST, history, history_.get());
  el_set(editor(), EL_CLIENTDATA, this);
  el_set(editor(), EL_PROMPT_ESC, +[](EditLine* in) { return OwnerOf(in).prompt_.c_str(); }, '\1');
  // Ctrl-C is a key here: libedit misses a signal that arrives between two reads.
  el_set(editor(), EL_SETTY, "-d", "-intr", "intr=", nullptr);
  BindKeys();
}

template <LineEditor::Redraw (LineEditor::*Action)()>
void LineEditor::Bind(const char* name, std::initializer_list<const char*> keys) {
  const auto call = +[](EditLine* in, wint_t /*key*/) -> Redraw {
    try {
      return (OwnerOf(in).*Action)();
    } catch (const std::exception&) {
      return CC_ERROR;
    }
  };
  el_set(editor(), EL_ADDFN, name, name, call);
  for (const char* key : keys) el_set(editor(), EL_BIND, key, name, nullptr);
}

void LineEditor::BindKeys() {
  Bind<&LineEditor::Enter>("enter", {"^J", "^M"});
  Bind<&LineEditor::BreakLine>("break-line", {"\x1b\n", "\x1b\r"});
  Bind<&LineEditor::Up>("up", {"\x1b[A", "\x1bOA", "^P"});
  Bind<&LineEditor::Down>("down", {"\x1b[B", "\x1bOB", "^N"});
  Bind<&LineEditor::Drop>("drop", {"^C"});
  Bind<&LineEditor::Tab>("tab", {"^I"});
  for (const auto& [key, command] : {std::pair{kAcceptKey, "ed-newline"},
                                     {kOlderKey, "ed-prev-history"},
                                     {kNewerKey, "ed-next-history"},
                                     {"^R", "em-inc-search-prev"},
                                     {"^W", "ed-delete-prev-word"},
                                     {"\x1b[1~", "ed-move-to-beg"},
                                     {"\x1b[4~", "ed-move-to-end"},
                                     {"\x1b[3~", "ed-delete-next-char"},
                                     {"\x1b[1;5C", "em-next-word"},
                                     {"\x1b[1;5D", "ed-prev-word"}}) {
    el_set(editor(), EL_BIND, key, command, nullptr);
  }
}

std::optional<std::string> LineEditor::Read() {
  earlier_.clear();
  earlier_rows_ = 0;
  dropped_ = false;
  // The window may have changed while a statement ran.
  el_resize(editor());
  for (prompt_ = FirstPrompt();; prompt_ = kLaterPrompt) {
    int count = 0;
    const char* lines = el_gets(editor(), &count);
    if (lines == nullptr) {
      const bool interrupted = count < 0 && errno == EINTR;
      Tell("");
      return interrupted ? std::optional("") : std::nullopt;
    }
    // Between two lines Ctrl-C is still a signal.
    if (dropped_ || Interrupted()) return "";
    const std::string text = lines;
    // Asking after every line of a long paste would take quadratic time.
    const bool may_finish = earlier_.empty() || text.contains(';');
    earlier_ += text;
    earlier_rows_ += RowsOf(text);
    if (may_finish && language_.is_finished(earlier_)) return earlier_;
  }
}

void LineEditor::Remember(const std::string& entry) {
  HistEvent event;
  history(history_.get(), &event, H_ENTER, entry.c_str());
}

LineEditor::Redraw LineEditor::Enter() {
  const std::string after = AfterCursor();
  const bool accepts =
      !after.contains('\n') || language_.is_finished(earlier_ + BeforeCursor() + after);
  return accepts ? Press(kAcceptKey) : BreakLine();
}

LineEditor::Redraw LineEditor::Drop() {
  dropped_ = true;
  return Press(kAcceptKey);
}

LineEditor::Redraw LineEditor::BreakLine() {
  return el_insertstr(editor(), "\n") == 0 ? CC_REFRESH : CC_ERROR;
}

LineEditor::Redraw LineEditor::Up() {
  if (!CanMoveCursor()) return Press(kOlderKey);
  if (MoveByLine(editor(), true)) return CC_REFRESH;
  return earlier_.empty() ? Press(kOlderKey) : ReopenEarlierLines();
}

LineEditor::Redraw LineEditor::Down() {
  return CanMoveCursor() && MoveByLine(editor(), false) ? CC_REFRESH : Press(kNewerKey);
}

LineEditor::Redraw LineEditor::ReopenEarlierLines() {
  const std::string before = BeforeCursor();
  // libedit cannot edit what has scrolled away.
  if (earlier_rows_ + RowsOf(before + AfterCursor()) >= SizeOfScreen(STDERR_FILENO).rows) {
    return CC_ERROR;
  }
  Show(std::format("\r\x1b[{}A\x1b[J", earlier_rows_ + RowsOf(before)));
  const auto length = static_cast<int>(Wide(before).size());
  el_cursor(editor(), -length);
  el_insertstr(editor(), earlier_.c_str());
  el_cursor(editor(), length);
  MoveByLine(editor(), true);
  earlier_.clear();
  earlier_rows_ = 0;
  prompt_ = FirstPrompt();
  el_set(editor(), EL_REFRESH);
  return CC_NORM;
}

LineEditor::Redraw LineEditor::Tab() {
  const std::string before = BeforeCursor();
  if (IsPasting() || Trimmed(before.substr(before.rfind('\n') + 1)).empty()) {
    return el_insertstr(editor(), "\t") == 0 ? CC_REFRESH : CC_ERROR;
  }
  const Completions found = language_.complete(earlier_ + before, AfterCursor());
  if (found.choices.empty()) return CC_ERROR;
  const std::string shared = SharedStart(found.choices);
  if (found.choices.size() > 1 && shared.size() <= found.typed.size()) {
    List(found.choices);
    return CC_NORM;
  }
  el_deletestr(editor(), static_cast<int>(Wide(found.typed).size()));
  el_insertstr(editor(), shared.c_str());
  return CC_REFRESH;
}

void LineEditor::List(const std::vector<std::string>& choices) {
  constexpr size_t kGap = 2;
  const auto cells_of = [](const std::string& text) {
    size_t cells = 0;
    for (const wchar_t c : Wide(text)) cells += CellsOf(c);
    return cells;
  };
  size_t widest = 0;
  for (const std::string& choice : choices) widest = std::max(widest, cells_of(Printable(choice)));
  const ScreenSize screen = SizeOfScreen(STDERR_FILENO);
  const size_t per_row = std::max<size_t>(screen.columns / (widest + kGap), 1);
  const size_t count = std::min(choices.size(), per_row * screen.rows / 2);

  const std::string before = BeforeCursor();
  std::string text(RowsOf(before + AfterCursor()) - RowsOf(before), '\n');
  for (size_t i = 0; i < count; ++i) {
    const std::string shown = Printable(choices[i]);
    text += (i % per_row == 0 ? "\n" : "") + shown;
    if ((i + 1) % per_row != 0) text.append(widest + kGap - cells_of(shown), ' ');
  }
  if (count < choices.size()) text += std::format("\nand {} more", choices.size() - count);
  Show(text += '\n');
  // The earlier lines are no longer just above, so they are shown again.
  if (!earlier_.empty()) Show(std::string(kPromptWidth, ' ') + earlier_);
  earlier_rows_ = RowsOf(earlier_);
  el_set(editor(), EL_REFRESH);
}

LineEditor::Redraw LineEditor::Press(const char* key) {
  el_push(editor(), key);
  return CC_NORM;
}

std::string LineEditor::BeforeCursor() const {
  const LineInfo& line = *el_line(editor());
  return {line.buffer, line.cursor};
}

std::string LineEditor::AfterCursor() const {
  const LineInfo& line = *el_line(editor());
  return {line.cursor, line.lastchar};
}

}  // namespace sandur::cli
