#include <algorithm>
#include <numeric>
#include <ranges>
#include <utility>

#include "analyzer/cast.h"
#include "analyzer/functions.h"
#include "analyzer/library/unicode.h"
#include "analyzer/types.h"
#include "analyzer/value_limits.h"
#include "core/text.h"

namespace sandur::analyzer {
namespace {

using enum TypeKind;

constexpr size_t kMostOperands = 4;

int64_t Length(std::string_view text, bool bytes = false) {
  return static_cast<int64_t>(bytes ? text.size() : CountCodePoints(text));
}

// Positions count from 1, or from the end if negative.
std::string Slice(std::string_view text, int64_t position, int64_t count, bool bytes = false) {
  const int64_t length = Length(text, bytes);
  const int64_t start = position < 0 ? length + position : std::max<int64_t>(position - 1, 0);
  const int64_t first = std::clamp<int64_t>(start, 0, length);
  const auto taken = static_cast<size_t>(std::clamp(start + count, first, length) - first);
  if (bytes) return std::string(text.substr(first, taken));
  text.remove_prefix(FirstCodePoints(text, first).size());
  return std::string(FirstCodePoints(text, taken));
}

Datum Substring(const Arguments& args) {
  return {
      Slice(args[0].text(), args[1].integer(), args[2].integer(), args.type(0).kind == kBinary)};
}

// DuckDB agrees, except where the position or the count is negative or zero.
ExprPtr BindSubstring(const Call& call) {
  const auto positive = [](const ExprPtr& arg) {
    return IsLiteral(arg) && !arg->literal.null() && arg->literal.integer() > 0;
  };
  const bool plain = positive(call.args[1]) && positive(call.args[2]);
  return Share({.type = Type::Of(kString),
                .args = call.args,
                .sql = plain ? "substring($0, $1, $2)" : "",
                .kernel = Substring});
}

ExprPtr Left(const Call& call) {
  return call.Bind("substring", {call.args[0], IntLiteral(1), call.args[1]});
}

Datum Right(const Arguments& args) {
  return {args[1].integer() <= 0 ? "" : Slice(args[0].text(), -args[1].integer(), INT32_MAX)};
}

Datum Overlay(const Arguments& args) {
  const int64_t position = args[2].integer();
  const bool bytes = args.type(0).kind == kBinary;
  const int64_t count = args[3].integer() < 0 ? Length(args[1].text(), bytes) : args[3].integer();
  return {Slice(args[0].text(), 1, position - 1, bytes) + args[1].text() +
          Slice(args[0].text(), position + count, INT32_MAX, bytes)};
}

Datum Concatenate(const Arguments& args) {
  ValueSize size;
  for (const Datum* part : args.values) size.Add(*part);
  CheckTextSize(size.bytes);
  CheckItemCount(size.items);
  Datum result = args[0];
  for (const Datum* part : args.values.subspan(1)) {
    if (args.result_type().IsNested()) {
      result.items.insert(result.items.end(), part->items.begin(), part->items.end());
    } else {
      std::get<std::string>(result.value) += part->text();
    }
  }
  return result;
}

ExprPtr BindConcat(const Call& call) {
  const auto is = [](TypeKind kind) {
    return [kind](const ExprPtr& arg) { return arg->type.kind == kind; };
  };
  if (call.args.empty()) return StringLiteral("");
  Type type = Type::Of(std::ranges::all_of(call.args, is(kBinary)) ? kBinary : kString);
  if (std::ranges::any_of(call.args, [](const ExprPtr& arg) { return arg->type.IsNested(); })) {
    if (!std::ranges::all_of(call.args, is(kArray)))
      throw Mismatch("`concat` takes only strings or only arrays");
    type = CommonType(call.args, "the arguments");
  }
  Exprs args;
  for (const ExprPtr& arg : call.args) args.push_back(Cast(arg, type));
  // Each operator is a level of DuckDB's syntax tree.
  const bool plain = type.kind == kString && args.size() <= kMostOperands;
  std::string sql = plain ? Placeholders(0, args.size(), " || ") : "";
  return Share(
      {.type = type, .args = std::move(args), .sql = std::move(sql), .kernel = Concatenate});
}

Datum JoinPresent(const Arguments& args) {
  if (args[0].null()) return {};
  std::vector<std::string> parts;
  for (size_t i = 1; i < args.size(); ++i) {
    for (const Datum& part :
         args.type(i).IsNested() ? std::span(args[i].items) : std::span(&args[i], 1)) {
      if (!part.null()) parts.push_back(part.text());
    }
  }
  CheckTextSize(Int128{std::ssize(parts)} * std::ssize(args[0].text()));
  return {Join(parts, args[0].text())};
}

ExprPtr BindConcatWs(const Call& call) {
  const Type text = Type::Of(kString);
  Exprs args;
  for (const ExprPtr& arg : call.args) {
    if (arg->type.IsNested() && arg->type.kind != kArray)
      throw Mismatch("`concat_ws` takes strings and arrays");
    args.push_back(Cast(arg, arg->type.kind == kArray ? Type::Array(text) : text));
  }
  return NullAwareCall(JoinPresent, std::move(args), text);
}

std::string Strip(std::string_view text, std::string_view unwanted, bool left, bool right) {
  while (left && !text.empty() && unwanted.contains(text.substr(0, CharacterBytes(text)))) {
    text.remove_prefix(CharacterBytes(text));
  }
  while (right && !text.empty()) {
    size_t last = text.size() - 1;
    while (last > 0 && (text[last] & 0xC0) == 0x80) --last;
    if (!unwanted.contains(text.substr(last))) break;
    text = text.substr(0, last);
  }
  return std::string(text);
}

// With two arguments, the characters to remove come first.
template <bool left, bool right>
Datum Trimmed(const Arguments& args) {
  return {
      Strip(args[args.size() - 1].text(), args.size() == 1 ? " " : args[0].text(), left, right)};
}

template <bool left>
Datum Pad(const Arguments& args) {
  const std::string& text = args[0].text();
  const std::string& filler = args[2].text();
  const bool bytes = args.type(0).kind == kBinary;
  const int64_t missing = args[1].integer() - Length(text, bytes);
  if (missing <= 0 || filler.empty()) return {Slice(text, 1, args[1].integer(), bytes)};
  const int64_t copies = missing / Length(filler, bytes);
  CheckTextSize(Int128{copies} * filler.size());
  std::string padding;
  for (int64_t i = 0; i < copies; ++i) padding += filler;
  padding += Slice(filler, 1, missing % Length(filler, bytes), bytes);
  return {left ? padding + text : text + padding};
}

template <bool left>
ExprPtr PadBytes(const Call& call) {
  const Type bytes = Type::Of(kBinary);
  const ExprPtr filler =
      call.args.size() > 2 ? call.args[2] : Literal({std::string(1, '\0')}, bytes);
  if (filler->type.kind == kBinary)
    return KernelCall(Pad<left>, {call.args[0], call.args[1], filler}, bytes);
  return call.Bind(call.name, {Cast(call.args[0], Type::Of(kString)), call.args[1], filler});
}

std::string Repeat(const std::string& text, int64_t count) {
  CheckTextSize(Int128{count} * text.size());
  std::string result;
  for (int64_t i = 0; i < count && !text.empty(); ++i) result += text;
  return result;
}

Datum Replace(const Arguments& args) {
  const std::string& text = args[0].text();
  const std::string& search = args[1].text();
  if (search.empty()) return args[0];
  std::string result;
  size_t done = 0;
  for (size_t at = text.find(search); at != std::string::npos; at = text.find(search, done)) {
    result.append(text, done, at - done).append(args[2].text());
    CheckTextSize(result.size());
    done = at + search.size();
  }
  return {result.append(text, done)};
}

Datum Translate(const Arguments& args) {
  const auto from = Characters(args[1].text());
  const auto to = Characters(args[2].text());
  std::string result;
  for (const std::string_view character : Characters(args[0].text())) {
    const auto index = static_cast<size_t>(std::ranges::find(from, character) - from.begin());
    if (index == from.size()) result += character;
    if (index < std::min(from.size(), to.size())) result += to[index];
  }
  return {std::move(result)};
}

Datum Find(std::string_view text, std::string_view wanted, int64_t start) {
  if (start < 1) return {int64_t{0}};
  if (wanted.empty()) return {int64_t{1}};
  const size_t at = text.find(wanted, FirstCodePoints(text, start - 1).size());
  return {at == std::string_view::npos ? 0 : Length(text.substr(0, at)) + 1};
}

Datum Locate(const Arguments& args) {
  if (args[2].null()) return {int64_t{0}};
  return args[0].null() || args[1].null() ? Datum{}
                                          : Find(args[1].text(), args[0].text(), args[2].integer());
}

Datum SubstringIndex(const Arguments& args) {
  const std::string& text = args[0].text();
  const std::string& delimiter = args[1].text();
  const int64_t count = args[2].integer();
  if (count == 0 || delimiter.empty()) return {std::string()};
  size_t at = count > 0 ? text.find(delimiter) : text.rfind(delimiter);
  for (int64_t seen = 1; seen < std::abs(count) && at != std::string::npos; ++seen) {
    if (count < 0 && at == 0) return args[0];
    at = count > 0 ? text.find(delimiter, at + 1) : text.rfind(delimiter, at - 1);
  }
  if (at == std::string::npos) return args[0];
  return {count > 0 ? text.substr(0, at) : text.substr(at + delimiter.size())};
}

Datum SplitPart(const Arguments& args) {
  std::string_view rest = args[0].text();
  const std::string& delimiter = args[1].text();
  const int64_t index = args[2].integer();
  if (index == 0)
    throw Error(errc::kInvalidParameterValue, "the parts of `split_part` count from 1");
  std::vector<std::string_view> parts;
  for (size_t at = 0;
       !delimiter.empty() && (at = rest.find(delimiter)) != std::string_view::npos;) {
    parts.push_back(rest.substr(0, at));
    rest.remove_prefix(at + delimiter.size());
  }
  parts.push_back(rest);
  if (std::abs(index) > std::ssize(parts)) return {std::string()};
  return {std::string(parts[index > 0 ? index - 1 : std::ssize(parts) + index])};
}

Datum InitialCapitals(const Arguments& args) {
  std::vector<std::string> words = Split(args[0].text(), ' ');
  for (std::string& word : words) {
    if (word.empty()) continue;
    const size_t first = CharacterBytes(word);
    const std::string capital = UpperCase(word.substr(0, first));
    const size_t kept = CharacterBytes(capital);
    word = capital.substr(0, kept) + LowerCase(capital.substr(kept)) +
           LowerCase(word).substr(LowerCase(word.substr(0, first)).size());
  }
  return {Join(words, " ")};
}

Datum Reverse(const Arguments& args) {
  std::string result;
  for (const std::string_view character : Characters(args[0].text()) | std::views::reverse)
    result += character;
  return {std::move(result)};
}

Datum Character(const Arguments& args) {
  std::string text;
  if (args[0].integer() >= 0) AppendCodePoint(static_cast<int32_t>(args[0].integer() % 256), text);
  return {std::move(text)};
}

Datum ByteCount(const Arguments& args) { return {int64_t{std::ssize(args[0].text())}}; }

Datum BitCount(const Arguments& args) { return {8 * std::ssize(args[0].text())}; }

Datum Levenshtein(const Arguments& args) {
  constexpr size_t kMostPairs = 1'000'000'000;
  if (args[0].null() || args[1].null()) return {};
  // Spark's answer then depends on whether it compiles the query.
  if (args.size() > 2 && args[2].null()) throw Unsupported("a NULL threshold in `levenshtein`");
  const std::vector<std::string_view> a = Characters(args[0].text());
  const std::vector<std::string_view> b = Characters(args[1].text());
  if (a.size() * b.size() > kMostPairs)
    throw Error(errc::kLimitExceeded, "`levenshtein` compares at most 10^9 pairs of characters");
  std::vector<int64_t> row(b.size() + 1);
  std::ranges::iota(row, 0);
  for (const std::string_view character : a) {
    int64_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const int64_t replaced = diagonal + (character == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return {args.size() > 2 && row.back() > args[2].integer() ? int64_t{-1} : row.back()};
}

Datum FindInSet(const Arguments& args) {
  const std::vector<std::string> items = Split(args[1].text(), ',');
  const auto found = std::ranges::find(items, args[0].text());
  return {int64_t{found == items.end() ? 0 : found - items.begin() + 1}};
}

constexpr Function kFunctions[] = {
    {"length char_length character_length len",
     "string -> int",
     {"length($0)", [](const Arguments& args) { return Datum{Length(args[0].text())}; }}},
    {"length char_length character_length len", "binary -> int", ByteCount},
    {"octet_length", "string -> int", {"strlen($0)", ByteCount}},
    {"octet_length", "binary -> int", ByteCount},
    {"bit_length", "string -> int", BitCount},
    {"bit_length", "binary -> int", BitCount},
    {"levenshtein", "string, string, int? -> int", Levenshtein, Trait::kTakesNulls},
    {"find_in_set", "string, string -> int", FindInSet},
    {"upper ucase", "string -> string",
     [](const Arguments& args) { return Datum{UpperCase(args[0].text())}; }},
    {"lower lcase", "string -> string",
     [](const Arguments& args) { return Datum{LowerCase(args[0].text())}; }},
    {"initcap", "string -> string", InitialCapitals},
    {"concat", "any...", BindConcat},
    {"concat_ws", "string, any...", BindConcatWs},
    {"substring substr", "string, int, int=2147483647", BindSubstring},
    {"substring substr", "binary, int, int=2147483647 -> binary", Substring},
    {"left", "string, int", Left},
    {"left", "binary, int", Left},
    {"right", "string, int -> string", Right},
    {"overlay", "string, string, int, int=-1 -> string", Overlay},
    {"overlay", "binary, binary, int, int=-1 -> binary", Overlay},
    {"trim", "string -> string", {"trim($0, ' ')", Trimmed<true, true>}},
    {"trim", "string, string -> string", Trimmed<true, true>},
    {"ltrim", "string -> string", {"ltrim($0, ' ')", Trimmed<true, false>}},
    {"ltrim", "string, string -> string", Trimmed<true, false>},
    {"rtrim", "string -> string", {"rtrim($0, ' ')", Trimmed<false, true>}},
    {"rtrim", "string, string -> string", Trimmed<false, true>},
    {"btrim", "string, string? -> string",
     [](const Arguments& args) {
       return Datum{Strip(args[0].text(), args.size() == 1 ? " " : args[1].text(), true, true)};
     }},
    {"lpad", "string, int, string=' ' -> string", Pad<true>},
    {"rpad", "string, int, string=' ' -> string", Pad<false>},
    {"lpad", "binary, int, any?", PadBytes<true>},
    {"rpad", "binary, int, any?", PadBytes<false>},
    {"repeat", "string, int -> string",
     [](const Arguments& args) { return Datum{Repeat(args[0].text(), args[1].integer())}; }},
    {"space", "int -> string",
     [](const Arguments& args) { return Datum{Repeat(" ", args[0].integer())}; }},
    {"replace", "string, string, string='' -> string", Replace},
    {"translate", "string, string, string -> string", Translate},
    {"instr",
     "string, string -> int",
     {"instr($0, $1)",
      [](const Arguments& args) { return Find(args[0].text(), args[1].text(), 1); }}},
    {"locate position", "string, string, int=1 -> int", Locate, Trait::kTakesNulls},
    {"substring_index", "string, string, int -> string", SubstringIndex},
    {"split_part", "string, string, int -> string", SplitPart},
    {"reverse", "string -> string", Reverse},
    {"ascii", "string -> int",
     [](const Arguments& args) {
       return Datum{int64_t{args[0].text().empty() ? 0 : CodePoint(args[0].text())}};
     }},
    {"chr char", "bigint -> string", Character},
};

}  // namespace

std::span<const Function> StringFunctions() { return kFunctions; }

}  // namespace sandur::analyzer
