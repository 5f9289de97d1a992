#include <algorithm>

#include "core/text.h"
#include "sql/parser.h"
#include "sql/region_tracker.h"

namespace sandur::sql {
namespace {

// The length of the ${...} that `text` starts with, or 0.
size_t ReferenceLength(std::string_view text) {
  if (!text.starts_with("${")) return 0;
  const size_t end = text.find_first_of("}$ \t\r\n'\"`", 2);
  return end != std::string_view::npos && end > 2 && text[end] == '}' ? end + 1 : 0;
}

std::string VariableName(std::string_view reference) {
  std::string_view name = reference.substr(2, reference.size() - 3);
  for (const std::string_view prefix : {"var:", "hivevar:"}) {
    if (name.starts_with(prefix)) return std::string(name.substr(prefix.size()));
  }
  return std::string(name);
}

}  // namespace

std::string SubstituteVariables(std::string_view text, const VariableLookup& lookup) {
  if (!text.contains("${")) return std::string(text);
  std::string result;
  RegionTracker tracker;
  for (size_t at = 0; at < text.size();) {
    const size_t length = tracker.InComment() ? 0 : ReferenceLength(text.substr(at));
    tracker.Advance(text[at]);
    if (length == 0) {
      result += text[at++];
      continue;
    }
    const std::string name = VariableName(text.substr(at, length));
    const std::optional<std::string> value = lookup(name);
    if (!value) {
      throw Error(errc::kUndefinedVariable, Format("the variable {} is not defined", name))
          .At({at, at + length})
          .Hint(Format("Define it with --define {}=VALUE.", name));
    }
    result += *value;
    at += length;
  }
  return result;
}

}  // namespace sandur::sql
