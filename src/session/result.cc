#include "core/stack.h"
#include "session/output.h"
#include "session/result_state.h"
#include "session/streams.h"

namespace sandur {
namespace {

std::unique_ptr<BatchReader> TakeReader(Result::State& state) {
  if (!state.outcome.rows) {
    throw Error(errc::kInvalidArgument, state.has_rows ? "the result's rows have already been read"
                                                       : "the statement gives no rows");
  }
  return std::move(state.outcome.rows);
}

}  // namespace

Error CurrentError() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return Error(errc::kOutOfMemory, "out of memory")
        .Hint("Lower sandur.threads, or work on fewer rows at a time.");
  } catch (const std::exception& error) {
    return Error(errc::kInternalError, error.what())
        .Hint("This is a fault in Sandur. Please report it with the statement.");
  } catch (...) {
    return {errc::kInternalError, "an unknown exception was thrown"};
  }
}

Result::Result(std::unique_ptr<State> state) : state_(std::move(state)) {}
Result::Result(Result&&) noexcept = default;
Result& Result::operator=(Result&&) noexcept = default;
Result::~Result() = default;

bool Result::has_rows() const { return state_->has_rows; }

const std::optional<WriteSummary>& Result::summary() const { return state_->outcome.summary; }

ArrowStream Result::TakeRows() {
  return WithAmpleStack(
      [&] { return ExportRows(state_->outcome.fields, TakeReader(*state_), false); });
}

int64_t Result::Print(std::ostream& out, OutputFormat format) {
  try {
    return WithAmpleStack([&] {
      return PrintRows(*TakeReader(*state_), state_->outcome.fields, format, state_->time_zone,
                       out);
    });
  } catch (...) {
    throw CurrentError().In(state_->statement);
  }
}

}  // namespace sandur
