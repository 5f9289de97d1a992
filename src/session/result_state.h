#pragma once

#include <string>

#include "command/command.h"
#include "sandur/result.h"

namespace sandur {

struct Result::State {
  command::Outcome outcome;
  bool has_rows = false;
  TimeZone time_zone;
  // For errors that arise while the rows are read.
  std::string statement;
};

// Inside a catch block: the exception in flight, as the one kind that the API throws.
Error CurrentError();

}  // namespace sandur
