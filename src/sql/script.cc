#include "sandur/script.h"

#include <utility>

#include "sql/lexer.h"
#include "sql/region_tracker.h"

namespace sandur {

struct ScriptSplitter::State {
  ScriptStatement pending;
  sql::RegionTracker tracker;
  size_t line = 1;

  void Append(char c) {
    if (pending.text.empty()) pending.line = line;
    if (c == '\n') ++line;
    if (pending.text.empty() && sql::IsSpace(c)) return;
    pending.text += c;
    tracker.Advance(c);
    if (pending.text == "\ufeff") Discard();
  }

  void EndStatement(std::vector<ScriptStatement>& statements) {
    if (tracker.HasContent()) {
      while (sql::IsSpace(pending.text.back())) pending.text.pop_back();
      statements.push_back(std::move(pending));
    }
    Discard();
  }

  void Discard() {
    pending = {};
    tracker = {};
  }
};

ScriptSplitter::ScriptSplitter() : state_(std::make_unique<State>()) {}
ScriptSplitter::ScriptSplitter(ScriptSplitter&&) noexcept = default;
ScriptSplitter& ScriptSplitter::operator=(ScriptSplitter&&) noexcept = default;
ScriptSplitter::~ScriptSplitter() = default;

std::vector<ScriptStatement> ScriptSplitter::Feed(std::string_view text) {
  std::vector<ScriptStatement> statements;
  for (const char c : text) {
    if (c == ';' && state_->tracker.InCode()) {
      state_->EndStatement(statements);
    } else {
      state_->Append(c);
    }
  }
  return statements;
}

std::vector<ScriptStatement> ScriptSplitter::Finish() {
  std::vector<ScriptStatement> statements;
  state_->EndStatement(statements);
  state_->line = 1;
  return statements;
}

bool ScriptSplitter::InStatement() const { return state_->tracker.HasContent(); }

}  // namespace sandur
