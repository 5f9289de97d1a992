#pragma once

#include <vector>

#include "destination.h"
#include "progress_bar.h"
#include "sandur/script.h"
#include "sandur/session.h"

namespace sandur::cli {

// `first_line` is as in Error::Render.
void TellError(const Error& error, size_t first_line = 1);

// Runs statements, sending their rows to the destination and the rest to standard error.
class Runner {
 public:
  Runner(Session& session, OutputFormat format, Destination& destination)
      : session_(session), format_(format), destination_(destination) {}

  // Stops at the first failure, which it prints, and returns whether there was none.
  bool Run(const std::vector<ScriptStatement>& statements);

 private:
  void RunOne(const std::string& statement);
  int64_t Print(Result& result, ProgressBar& bar);

  Session& session_;
  OutputFormat format_;
  Destination& destination_;
};

}  // namespace sandur::cli
