#include "sandur/script.h"

#include <utility>

#include "core/utf16.h"
#include "sql/lexer.h"
#include "sql/region_tracker.h"

namespace sandur {

struct ScriptSplitter::State {
  ScriptStatement pending;
  sql::RegionTracker tracker;
  size_t line = 1;
  // Bytes that have arrived and cannot be decoded yet.
  std::string raw;
  bool knows_encoding = false;
  std::optional<std::endian> utf16;

  std::string Decode(std::string_view bytes) {
    raw += bytes;
    if (!knows_encoding && raw.size() < 2) return {};
    if (!std::exchange(knows_encoding, true)) utf16 = DetectUtf16(raw);
    if (!utf16) return std::exchange(raw, {});
    std::string text;
    DecodeUtf16(raw, *utf16, text);
    return text;
  }

  void Append(char c) {
    if (c == '\n' && pending.text.ends_with('\r')) pending.text.pop_back();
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
  for (const char c : state_->Decode(text)) {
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
  for (const char c : state_->raw) {
    if (state_->utf16 || c != ';') state_->Append(state_->utf16 ? kUndecodable : c);
  }
  state_->EndStatement(statements);
  *state_ = {};
  return statements;
}

bool ScriptSplitter::InStatement() const { return state_->tracker.HasContent(); }

}  // namespace sandur
