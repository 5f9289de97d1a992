#pragma once

#include <histedit.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "completion.h"

namespace sandur::cli {

// Reads input of several lines from the terminal. Each line gets its own prompt, and Up takes the
// earlier ones back for editing.
class LineEditor {
 public:
  struct Language {
    // Whether Enter ends this input.
    std::function<bool(std::string_view)> is_finished;
    // Given the input before and after the cursor.
    std::function<Completions(std::string_view, std::string_view)> complete;
  };

  explicit LineEditor(Language language);
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;

  // Gives nothing at Ctrl-D, and an empty text at Ctrl-C. Either drops unfinished input: a DELETE
  // may still lack its WHERE.
  std::optional<std::string> Read();
  // Makes `entry` the newest in the history.
  void Remember(const std::string& entry);

 private:
  // One of libedit's CC_ codes, which say what to draw again.
  using Redraw = unsigned char;

  template <Redraw (LineEditor::*Action)()>
  void Bind(const char* name, std::initializer_list<const char*> keys);
  void BindKeys();

  Redraw Enter();
  Redraw Drop();
  Redraw BreakLine();
  Redraw Up();
  Redraw Down();
  Redraw Tab();
  Redraw ReopenEarlierLines();
  void List(const std::vector<std::string>& choices);
  // Has libedit run the command of its own that `key` is bound to.
  Redraw Press(const char* key);

  // The lines that are being edited, on each side of the cursor.
  std::string BeforeCursor() const;
  std::string AfterCursor() const;
  EditLine* editor() const { return editor_.get(); }

  Language language_;
  std::unique_ptr<History, void (*)(History*)> history_;
  std::unique_ptr<EditLine, void (*)(EditLine*)> editor_;
  std::string prompt_;
  // Lines of this input that libedit has handed over, and how many rows above its own they fill.
  std::string earlier_;
  size_t earlier_rows_ = 0;
  bool dropped_ = false;
};

}  // namespace sandur::cli
