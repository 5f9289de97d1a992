#include <algorithm>

#include "analyzer/functions.h"
#include "analyzer/library/java_regex.h"
#include "analyzer/library/unicode.h"
#include "analyzer/types.h"
#include "analyzer/value_limits.h"
#include "core/text.h"

namespace sandur::analyzer {
namespace {

Datum StartsWith(const Arguments& args) { return {args[0].text().starts_with(args[1].text())}; }
Datum EndsWith(const Arguments& args) { return {args[0].text().ends_with(args[1].text())}; }
Datum Holds(const Arguments& args) { return {args[0].text().contains(args[1].text())}; }

ExprPtr TextTest(const char* sql, Kernel kernel, Exprs args, Op op = Op::kCall) {
  return Share({.op = op,
                .type = Type::Of(TypeKind::kBoolean),
                .args = std::move(args),
                .sql = sql,
                .kernel = kernel});
}

ExprPtr BindStartsWith(const Call& call) {
  return TextTest("starts_with($0, $1)", StartsWith, call.args, Op::kStartsWith);
}

void CheckEscapes(std::string_view pattern, std::string_view escape) {
  for (size_t at = pattern.find(escape); at != std::string_view::npos; at = pattern.find(escape)) {
    pattern.remove_prefix(at + escape.size());
    if (!pattern.starts_with('_') && !pattern.starts_with('%') && !pattern.starts_with(escape)) {
      throw Error(
          errc::kInvalidParameterValue,
          Format("in a LIKE pattern, {} must be followed by _, % or itself", QuoteString(escape)));
    }
    pattern.remove_prefix(CharacterBytes(pattern));
  }
}

// Only the last % is ever retried, so the time is at most the product of the lengths.
Datum Like(const Arguments& args) {
  std::string_view text = args[0].text();
  std::string_view pattern = args[1].text();
  const std::string& escape = args[2].text();
  CheckEscapes(pattern, escape);
  std::optional<std::pair<std::string_view, std::string_view>> retry;
  while (!text.empty() || !pattern.empty()) {
    const bool escaped = pattern.starts_with(escape);
    if (escaped) pattern.remove_prefix(escape.size());
    const std::string_view wanted =
        pattern.substr(0, pattern.empty() ? 0 : CharacterBytes(pattern));
    pattern.remove_prefix(wanted.size());
    if (!escaped && wanted == "%") {
      retry = {text, pattern};
    } else if (!text.empty() && !wanted.empty() &&
               ((!escaped && wanted == "_") || text.starts_with(wanted))) {
      text.remove_prefix(CharacterBytes(text));
    } else if (retry && !retry->first.empty()) {
      retry->first.remove_prefix(CharacterBytes(retry->first));
      std::tie(text, pattern) = *retry;
    } else {
      return {false};
    }
  }
  return {true};
}

ExprPtr LikeTest(const Call& call, const ExprPtr& value, const ExprPtr& pattern) {
  const Datum escape = call.Constant(2);
  if (escape.null() || CountCodePoints(escape.text()) != 1) {
    throw Error(errc::kInvalidParameterValue, "the ESCAPE of LIKE must be one character");
  }
  const ExprPtr folded = Fold(pattern, call.zone);
  if (IsLiteral(folded) && !folded->literal.null() && folded->literal.text().ends_with('%')) {
    const std::string& text = folded->literal.text();
    const bool anywhere = text.size() > 1 && text.starts_with('%');
    const std::string plain = text.substr(anywhere ? 1 : 0, text.size() - (anywhere ? 2 : 1));
    if (plain.find_first_of("%_") == std::string::npos && !text.contains(escape.text())) {
      if (anywhere) return TextTest("contains($0, $1)", Holds, {value, StringLiteral(plain)});
      return BindStartsWith(
          {call.name, {value, StringLiteral(plain)}, call.environment, call.zone});
    }
  }
  // With any other wildcard than %, or a zero byte, DuckDB's time can grow exponentially.
  const auto has = [&](std::string_view part) { return folded->literal.text().contains(part); };
  const bool is_simple = IsLiteral(folded) && !folded->literal.null() && !has("_") &&
                         !has(escape.text()) && !has({"\0", 1});
  return TextTest(is_simple ? "$0 LIKE $1" : "", Like, {value, folded, call.args[2]});
}

ExprPtr BindIlike(const Call& call) {
  const auto lower = [&](size_t i) {
    return BindFunction({"lower", {call.args[i]}, call.environment, call.zone});
  };
  return LikeTest(call, lower(0), lower(1));
}

std::string_view Group(Groups groups, int64_t index) {
  if (index >= 0 && index < std::ssize(groups)) return groups[index];
  throw Error(errc::kInvalidParameterValue, Format("the pattern has no group {}", index))
      .Hint("Group 0 is the whole match.");
}

// After an empty match Java moves on by a UTF-16 unit, and may match again inside a character.
void CheckEmptyMatch(const Arguments& args, Groups groups) {
  const std::string_view rest(groups[0].begin(), std::string_view(args[0].text()).end());
  if (!groups[0].empty() || rest.empty() || CharacterBytes(rest) < 4) return;
  constexpr std::string_view kHalves = "\x01\x01";
  ForEachMatch(kHalves, args[1].text(), [&](Groups inner) {
    if (inner[0].data() != &kHalves[1]) return true;
    throw Unsupported("a pattern that matches nothing, before a character beyond U+FFFF,")
        .Hint("Write + in place of *.");
  });
}

// The wanted group of each of the first `most` matches.
Datum Matches(const Arguments& args, int64_t group, size_t most) {
  Datum found = Datum::Nested({});
  ForEachMatch(args[0].text(), args[1].text(), [&](Groups groups) {
    found.items.push_back({std::string(Group(groups, group))});
    CheckItemCount(found.items.size());
    if (most > 1) CheckEmptyMatch(args, groups);
    return found.items.size() < most;
  });
  return found;
}

Datum Extract(const Arguments& args) {
  const Datum found = Matches(args, args[2].integer(), 1);
  return found.items.empty() ? Datum{std::string()} : found.items[0];
}

Datum FirstPosition(const Arguments& args) {
  const std::string_view text = args[0].text();
  int64_t position = 0;
  ForEachMatch(text, args[1].text(), [&](Groups groups) {
    position = static_cast<int64_t>(CountCodePoints({text.begin(), groups[0].begin()})) + 1;
    return false;
  });
  return {position};
}

// As Java reads a replacement: $1 is a group, and a backslash quotes the next character.
void AppendReplacement(std::string_view replacement, Groups groups, std::string& out) {
  const auto digit = [&](size_t i) {
    return i < replacement.size() && replacement[i] >= '0' && replacement[i] <= '9';
  };
  for (size_t i = 0; i < replacement.size(); ++i) {
    if (replacement[i] == '$' && digit(i + 1)) {
      int64_t index = replacement[++i] - '0';
      while (digit(i + 1) && index * 10 + (replacement[i + 1] - '0') < std::ssize(groups)) {
        index = index * 10 + (replacement[++i] - '0');
      }
      out += Group(groups, index);
      CheckTextSize(out.size());
    } else if (replacement[i] == '$' || replacement.substr(i) == "\\") {
      throw Error(errc::kInvalidParameterValue,
                  "in a replacement, $ needs a group's number and \\ a character")
          .Hint("Write \\$ for a dollar sign.");
    } else {
      if (replacement[i] == '\\') ++i;
      out += replacement[i];
    }
  }
}

Datum ReplaceMatches(const Arguments& args) {
  const std::string_view text = args[0].text();
  if (args[3].integer() < 1)
    throw Error(errc::kInvalidParameterValue, "the position in `regexp_replace` counts from 1");
  const std::string_view skipped = FirstCodePoints(text, args[3].integer() - 1);
  if (JavaLength(skipped) != CountCodePoints(skipped))
    throw Unsupported("a position that follows a character beyond U+FFFF");
  if (args[3].integer() > 1 && skipped.size() == text.size()) return args[0];
  std::string result;
  const char* done = text.begin();
  ForEachMatch(text.substr(skipped.size()), args[1].text(), [&](Groups groups) {
    result.append(done, groups[0].begin());
    if (!args[2].text().empty()) CheckEmptyMatch(args, groups);
    AppendReplacement(args[2].text(), groups, result);
    CheckTextSize(result.size());
    done = groups[0].end();
    return true;
  });
  return {result.append(done, text.end())};
}

Datum SplitAtMatches(const Arguments& args) {
  const std::string_view text = args[0].text();
  const int64_t limit = args[2].integer() > 0 ? args[2].integer() : INT64_MAX;
  Datum parts = Datum::Nested({});
  const char* done = text.begin();
  ForEachMatch(text, args[1].text(), [&](Groups groups) {
    // Spark leaves no empty part after the last character when the pattern itself is empty.
    const bool at_edge = groups[0].end() == text.begin() ||
                         (args[1].text().empty() && groups[0].begin() == text.end());
    if (std::ssize(parts.items) + 1 == limit) return false;
    if (!args[1].text().empty()) CheckEmptyMatch(args, groups);
    if (at_edge) return true;
    CheckItemCount(parts.items.size());
    parts.items.push_back({std::string(done, groups[0].begin())});
    done = groups[0].end();
    return true;
  });
  parts.items.push_back({std::string(done, text.end())});
  return parts;
}

constexpr Function kFunctions[] = {
    {"like", "string, string, string='\\'",
     [](const Call& call) { return LikeTest(call, call.args[0], call.args[1]); }},
    {"ilike", "string, string, string='\\'", BindIlike},
    {"startswith", "string, string", BindStartsWith},
    {"endswith", "string, string -> boolean", {"ends_with($0, $1)", EndsWith}},
    {"contains", "string, string -> boolean", {"contains($0, $1)", Holds}},
    {"rlike regexp regexp_like", "string, string -> boolean",
     [](const Arguments& args) { return Datum{!Matches(args, 0, 1).items.empty()}; }},
    {"regexp_count", "string, string -> int",
     [](const Arguments& args) {
       return Datum{int64_t{std::ssize(Matches(args, 0, SIZE_MAX).items)}};
     }},
    {"regexp_extract", "string, string, int=1 -> string", Extract},
    {"regexp_substr", "string, string -> string",
     [](const Arguments& args) {
       const Datum found = Matches(args, 0, 1);
       return found.items.empty() || found.items[0].text().empty() ? Datum{} : found.items[0];
     }},
    {"regexp_extract_all", "string, string, int=1 -> array<string>",
     [](const Arguments& args) { return Matches(args, args[2].integer(), SIZE_MAX); }},
    {"regexp_replace", "string, string, string, int=1 -> string", ReplaceMatches},
    {"regexp_instr", "string, string, int=0 -> int", FirstPosition},
    {"split", "string, string, int=-1 -> array<string>", SplitAtMatches},
};

}  // namespace

std::span<const Function> PatternFunctions() { return kFunctions; }

}  // namespace sandur::analyzer
