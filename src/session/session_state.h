#pragma once

#include <memory>
#include <string>

#include "command/workspace.h"
#include "core/stack.h"
#include "sandur/script.h"
#include "session/result_state.h"
#include "session/session_options.h"
#include "session/without_literals.h"

namespace sandur {

struct Session::State {
  explicit State(const SessionOptions& options)
      : workspace(ContextOf(WithMaskedNotices(options)), WarehouseOf(options)),
        cancellation(workspace.context().cancellation),
        variables(options.variables) {}

  // Runs one call of the API. Errors point into `text`, which `action` may replace.
  template <typename Action>
  auto Call(std::string text, Action action) {
    cancellation->Reset();
    erased->Forget();
    try {
      return WithAmpleStack([&] { return action(text); });
    } catch (...) {
      throw IsConfidential(text) ? CurrentError() : CurrentError().In(text);
    }
  }

  // Replaces each ${NAME}, looking in `first` first.
  std::string Substitute(std::string_view statement, const Properties& first = {}) const;
  Result ResultOf(command::Outcome outcome, const std::string& statement) const;
  SessionOptions WithMaskedNotices(SessionOptions options) const;

  // Those of the call that is running. A result's stream can outlive the session.
  std::shared_ptr<ErasedValues> erased = std::make_shared<ErasedValues>();
  command::Workspace workspace;
  std::shared_ptr<Cancellation> cancellation;
  Properties variables;
};

}  // namespace sandur
