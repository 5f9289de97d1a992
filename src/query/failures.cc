#include <cstdlib>
#include <string_view>

#include "core/text.h"
#include "query/callbacks.h"
#include "sandur/error.h"

namespace sandur::query {
namespace {

constexpr std::string_view kMarker = "sandur failure #";
// When one thread fails DuckDB interrupts the others, and a stream may report only that.
constexpr std::string_view kInterrupted = "INTERRUPT";

// DuckDB's text without its category and without the generated SQL that it goes on to quote.
std::string Detail(std::string text) {
  text = text.substr(0, text.find('\n'));
  text = text.substr(0, text.find(" when casting from source column"));
  const size_t category = text.find("Error: ");
  return category == std::string::npos ? text : text.substr(category + 7);
}

// The operands in "Overflow in addition of INT32 (1 + 2)!".
std::string Operands(const std::string& detail) {
  const size_t open = detail.rfind(" (");
  const size_t close = detail.rfind(')');
  if (open == std::string::npos || close == std::string::npos || close < open) return "";
  return ": " + detail.substr(open + 2, close - open - 2);
}

Error Translate(const std::string& text) {
  const std::string detail = Detail(text);
  if (text.starts_with(kInterrupted)) {
    return Error(errc::kQueryFailed, "the query failed in one of its threads")
        .Hint("To see why, run it again with sandur.threads=1.");
  }
  if (text.starts_with("Out of Memory")) {
    return Error(errc::kOutOfMemory, "the query ran out of memory")
        .Hint("Raise sandur.memory, or lower sandur.threads.");
  }
  if (detail.starts_with("More than one row returned by a subquery")) {
    return Error(errc::kScalarSubqueryTooManyRows,
                 "a subquery used as an expression returned more than one row")
        .Hint("Aggregate its rows, or add LIMIT 1.");
  }
  if (text.starts_with("Out of Range") || text.starts_with("Conversion")) {
    return Error(errc::kArithmeticOverflow, "arithmetic overflow" + Operands(detail))
        .Hint("Cast to a wider type first, or use try_add and its like to get NULL instead.");
  }
  if (text.starts_with("Not implemented") || detail.contains("not supported") ||
      detail.contains("Cannot perform")) {
    return {errc::kUnsupportedFeature, "this form of query is not supported: " + detail};
  }
  if (text.starts_with("Parser") && detail.starts_with("memory exhausted")) {
    return Error(errc::kLimitExceeded, "the statement has too many steps on top of one another")
        .Hint("Do several steps in one SELECT, or write the rows to a table part of the way.");
  }
  if (text.starts_with("Binder") || text.starts_with("Parser") || text.starts_with("Catalog")) {
    return {errc::kInternalError, "DuckDB refused the plan of this query: " + detail};
  }
  if (text.starts_with("IO Error")) return {errc::kIoError, "cannot spill to disk: " + detail};
  return {errc::kQueryFailed, detail};
}

}  // namespace

std::string Failures::Keep() {
  const std::scoped_lock lock(mutex_);
  kept_.push_back(std::current_exception());
  return Format("{}{}", kMarker, kept_.size() - 1);
}

// DuckDB ignores failures while it folds constants, so the first one kept need not be the cause.
void Failures::Throw(const std::string& text) {
  if (const size_t at = text.find(kMarker); at != std::string::npos) {
    const size_t index = std::strtoull(text.c_str() + at + kMarker.size(), nullptr, 10);
    const std::scoped_lock lock(mutex_);
    if (index < kept_.size()) std::rethrow_exception(kept_[index]);
  }
  if (text.starts_with(kInterrupted)) {
    const std::scoped_lock lock(mutex_);
    if (!kept_.empty()) std::rethrow_exception(kept_.back());
  }
  throw Translate(text);
}

}  // namespace sandur::query
