#include <algorithm>

#include "analyzer/functions.h"
#include "analyzer/library/record_options.h"
#include "analyzer/numbers.h"
#include "analyzer/types.h"
#include "core/text.h"
#include "core/value_text.h"

namespace sandur::analyzer {
namespace {

using enum TypeKind;

void CheckColumns(const Call& call, const Type& type) {
  const auto plain = [](const Field& field) {
    const Type& column = field.type;
    return column.kind == kString || column.kind == kBoolean || column.IsNumeric() ||
           IsDatetime(column);
  };
  if (type.kind != kStruct || !std::ranges::all_of(type.children, plain)) {
    throw Unsupported(Format("`{}` with {}", call.name, TypeName(type)))
        .Hint("It takes a struct of strings, booleans, numbers, dates and timestamps.");
  }
}

// Spark's parser has many ways with stray quotes, escapes and line breaks.
std::vector<std::string> Cells(std::string_view line, char separator) {
  std::vector<std::string> cells;
  for (std::string_view rest = line;; rest.remove_prefix(1)) {
    const size_t quotes = rest.starts_with('"') ? 1 : 0;
    const size_t end =
        quotes == 0 ? std::min(rest.find(separator), rest.size()) : rest.find('"', 1);
    const std::string& cell = cells.emplace_back(rest.substr(quotes, end - quotes));
    if (end != std::string_view::npos) rest.remove_prefix(end + quotes);
    if (cell.find_first_of(quotes == 0 ? "\"\r\n" : "\\\r\n") != std::string::npos ||
        cell.contains('\0') || (!rest.empty() && rest[0] != separator)) {
      throw Unsupported(Format("the CSV {}, with its quotes, escapes or line breaks,",
                               QuoteString(FirstCodePoints(line, 100))));
    }
    if (rest.empty()) return cells;
  }
}

// Empty if it does not fit. Java passes over spaces only around a floating-point number.
std::optional<Value> CellValue(std::string cell, const Type& type, const RecordOptions& options,
                               const TimeZone& zone) {
  if (cell.empty()) return Value{};
  if (type.kind == kString) return cell;
  if (IsDatetime(type)) return options.ReadTime(cell, type, zone);
  if (CountCodePoints(cell) != cell.size()) throw Unsupported("a number in CSV that is not ASCII");
  const std::string word = ToLower(Trim(cell));
  if (type.IsFloating()) {
    const bool named = word.contains("nan") || word.contains("inf");
    const bool known = Trim(cell).ends_with("NaN") || Trim(cell).ends_with("Infinity") ||
                       cell == "Inf" || cell == "-Inf";
    return named && !known ? std::nullopt : ParseValue(cell, type);
  }
  if (word.size() != cell.size() || (type.kind == kBoolean && word != "true" && word != "false"))
    return std::nullopt;
  if (type.kind == kDecimal) std::erase(cell, ',');
  return ParseValue(cell, type);
}

Datum Parse(const Arguments& args) {
  const RecordOptions options = RecordOptions::Of(args);
  const std::vector<Field>& fields = args.result_type().children;
  std::vector<std::string> cells = Cells(args[0].text(), options.separator);
  bool fits = cells.size() == fields.size() && !args[0].text().empty();
  cells.resize(fields.size());
  Datum row = Datum::Nested({});
  for (size_t i = 0; i < fields.size(); ++i) {
    const std::optional<Value> value = CellValue(cells[i], fields[i].type, options, args.zone);
    fits = fits && value;
    row.items.push_back({value.value_or(Value{})});
  }
  if (fits || !options.fail_fast) return row;
  throw Error(errc::kMalformedRecord,
              Format("{} does not fit {}", QuoteString(FirstCodePoints(args[0].text(), 100)),
                     TypeName(args.result_type())));
}

std::string Quoted(std::string_view text, char separator) {
  if (std::ranges::any_of(text, [](uint8_t c) { return c < ' '; }) || text.contains('\\') ||
      text.starts_with('#'))
    throw Unsupported("writing a control character, a backslash or a leading # as CSV");
  text = Trim(text);
  if (!text.empty() && !text.contains(separator) && !text.contains('"')) return std::string(text);
  return '"' + Join(Split(text, '"'), "\\\"") + '"';
}

Datum Print(const Arguments& args) {
  const RecordOptions options = RecordOptions::Of(args);
  std::vector<std::string> cells;
  for (const Datum& value : args[0].items) {
    const Type& type = args.type(0).children[cells.size()].type;
    std::string& cell = cells.emplace_back();
    if (value.null()) continue;
    if (IsDatetime(type)) {
      cell = options.TimeText(value.integer(), type, args.zone);
    } else {
      cell = type.kind == kDecimal ? JavaDecimalText(value.unscaled(), type.scale)
                                   : FormatValue(value.value, type);
    }
    cell = Quoted(cell, options.separator);
  }
  return {Join(cells, {&options.separator, 1})};
}

ExprPtr BindParse(const Call& call) {
  const Type type = SchemaOf(call.Constant(1));
  CheckColumns(call, type);
  return KernelCall(Parse, ValueAndOptions(call, 2), type);
}

ExprPtr BindPrint(const Call& call) {
  CheckColumns(call, call.args[0]->type);
  return KernelCall(Print, ValueAndOptions(call, 1), Type::Of(kString));
}

constexpr Function kFunctions[] = {
    {"from_csv", "string, string, map?", BindParse},
    {"to_csv", "any, map?", BindPrint},
};

}  // namespace

std::span<const Function> CsvFunctions() { return kFunctions; }

}  // namespace sandur::analyzer
