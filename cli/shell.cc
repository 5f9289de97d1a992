#include "shell.h"

#include <histedit.h>
#include <strings.h>

#include <cerrno>
#include <clocale>
#include <cstdio>
#include <memory>

#include "interrupt.h"
#include "text.h"

namespace sandur::cli {
namespace {

// Line editing, with a history that is never written to disk: statements can hold secrets.
class Terminal {
 public:
  enum class Event { kLine, kInterrupt, kEnd };

  Terminal()
      : history_(history_init(), history_end),
        editor_(el_init("sandur", stdin, stderr, stderr), el_end) {
    if (!history_ || !editor_) throw Error(errc::kIoError, "cannot set up the terminal");
    constexpr int kHistoryEntries = 1'000;
    HistEvent event;
    history(history_.get(), &event, H_SETSIZE, kHistoryEntries);
    el_set(editor_.get(), EL_EDITOR, "emacs");
    el_set(editor_.get(), EL_SIGNAL, 1);
    el_set(editor_.get(), EL_HIST, history, history_.get());
    el_set(editor_.get(), EL_CLIENTDATA, this);
    el_set(editor_.get(), EL_PROMPT, Prompt);
  }

  Event Read(bool continuing) {
    continuing_ = continuing;
    int count = 0;
    const char* line = el_gets(editor_.get(), &count);
    if (line == nullptr) return count < 0 && errno == EINTR ? Event::kInterrupt : Event::kEnd;
    line_ = line;
    if (const std::string entry(Trimmed(line_)); !entry.empty()) {
      HistEvent event;
      history(history_.get(), &event, H_ENTER, entry.c_str());
    }
    return Event::kLine;
  }

  const std::string& line() const { return line_; }

 private:
  static const char* Prompt(EditLine* editor) {
    void* self = nullptr;
    el_get(editor, EL_CLIENTDATA, &self);
    return static_cast<Terminal*>(self)->continuing_ ? "      > " : "sandur> ";
  }

  std::unique_ptr<History, void (*)(History*)> history_;
  std::unique_ptr<EditLine, void (*)(EditLine*)> editor_;
  std::string line_;
  bool continuing_ = false;
};

bool AsksToLeave(std::string_view line) {
  line = Trimmed(line);
  const std::string word(line.ends_with(';') ? line.substr(0, line.size() - 1) : line);
  return strcasecmp(word.c_str(), "exit") == 0 || strcasecmp(word.c_str(), "quit") == 0;
}

}  // namespace

void RunShell(Runner& runner) {
  std::setlocale(LC_CTYPE, "");
  Tell("Sandur " + std::string(Version()) + ". End a statement with ; and leave with Ctrl-D.");
  Terminal terminal;
  ScriptSplitter splitter;
  while (true) {
    ForgetInterrupt();
    // Errors number lines from the start of the statement.
    if (!splitter.InStatement()) splitter = {};
    const Terminal::Event event = terminal.Read(splitter.InStatement());
    if (event == Terminal::Event::kLine) {
      if (!splitter.InStatement() && AsksToLeave(terminal.line())) return;
      if (!runner.Run(splitter.Feed(terminal.line()))) splitter = {};
      continue;
    }
    // Unlike a script's last statement, an unfinished one is dropped: it may lack its WHERE.
    Tell("");
    splitter = {};
    if (event == Terminal::Event::kEnd) return;
  }
}

}  // namespace sandur::cli
