#include "analyzer/library/record_options.h"

#include "analyzer/library/time_format.h"
#include "analyzer/types.h"
#include "core/schema.h"
#include "core/text.h"
#include "core/value_text.h"
#include "sql/parser.h"

namespace sandur::analyzer {
namespace {

using enum TypeKind;

Type ParseSchema(const std::string& ddl) {
  if (EqualsIgnoreCase(Trim(ddl), "VARIANT")) return Type::Of(kVariant);
  for (const std::string& spelling : {ddl, "STRUCT<" + ddl + ">"}) {
    try {
      return QueryType(sql::ParseType(spelling));
    } catch (const Error&) {
      continue;
    }
  }
  throw Error(errc::kInvalidParameterValue, Format("{} is not a type", QuoteString(ddl)))
      .Hint("Write it like 'a INT, b STRING' or 'ARRAY<STRUCT<a: INT>>'.");
}

}  // namespace

RecordOptions RecordOptions::Of(const Datum& map) {
  RecordOptions options;
  for (const Datum& entry : map.items) {
    const std::string key = ToLower(entry.items[0].text());
    const std::string value = entry.items[1].null() ? "" : entry.items[1].text();
    const std::string word = ToLower(value);
    if (key == "dateformat") {
      options.date_format = value;
    } else if (key == "timestampformat") {
      options.timestamp_format = value;
    } else if (key == "timestampntzformat") {
      options.timestamp_ntz_format = value;
    } else if (key == "mode" && (word == "permissive" || word == "failfast")) {
      options.fail_fast = word == "failfast";
    } else if (key == "ignorenullfields" && (word == "true" || word == "false")) {
      options.omit_nulls = word == "true";
    } else if ((key == "sep" || key == "delimiter") && value.size() == 1 &&
               std::string_view(",;|:\t").contains(value)) {
      options.separator = value[0];
    } else {
      throw Unsupported(Format("the option {} = {}", entry.items[0].text(), QuoteString(value)))
          .Hint(
              "Use dateFormat, timestampFormat, timestampNTZFormat, mode, ignoreNullFields or "
              "sep.");
    }
  }
  return options;
}

RecordOptions RecordOptions::Of(const Arguments& args) {
  return args.size() > 1 ? Of(args[1]) : RecordOptions{};
}

const std::optional<std::string>& RecordOptions::FormatOf(const Type& datetime) const {
  if (datetime.kind == kDate) return date_format;
  return datetime.kind == kTimestamp ? timestamp_format : timestamp_ntz_format;
}

std::string RecordOptions::TimeText(int64_t value, const Type& type, const TimeZone& zone) const {
  if (const auto& format = FormatOf(type)) return FormatTime(value, type, *format, zone);
  if (type.kind == kDate) return FormatTime(value, type, "yyyy-MM-dd", zone);
  return FormatTime(
      value, type,
      type.kind == kTimestamp ? "yyyy-MM-dd'T'HH:mm:ss.SSSXXXXX" : "yyyy-MM-dd'T'HH:mm:ss.SSS",
      zone);
}

std::optional<Value> RecordOptions::ReadTime(const std::string& text, const Type& type,
                                             const TimeZone& zone) const {
  if (const auto& format = FormatOf(type)) {
    if (const auto time = ParseTime(text, type, *format, zone)) return *time;
  } else if (text.size() >= 10 && text[4] == '-' && text[7] == '-' &&
             (type.kind != kTimestampNtz || text.find_first_of("Z+-", 10) == std::string::npos)) {
    if (auto time = ParseValue(text, type, zone)) return time;
  }
  // Spark goes on to try the ways of its older versions.
  if (text.find_first_of("0123456789") == std::string::npos) return std::nullopt;
  throw Error(
      errc::kCastInvalidInput,
      Format("{} is not a valid {}", QuoteString(FirstCodePoints(text, 100)), TypeName(type)))
      .Hint("Give its format in the options, or read it as STRING and convert it in SQL.");
}

Exprs ValueAndOptions(const Call& call, size_t index) {
  if (call.args.size() <= index) return {call.args[0]};
  const Type& type = call.args[index]->type;
  const Datum options = call.Constant(index);
  if (!options.items.empty() && !SameStorage(type, Type::Map(Type::Of(kString), Type::Of(kString))))
    throw Mismatch(Format("the options of `{}` are a map of strings", call.name));
  RecordOptions::Of(options);
  return {call.args[0], Literal(Datum::Nested(options.items), type)};
}

Type SchemaOf(const Datum& text) {
  std::vector<Field> root = {{"", ParseSchema(text.null() ? "" : text.text())}};
  EditFields(root, [](Field& field) {
    for (Field& child : field.type.children) child.nullable = true;
    if (field.type.kind != kMap) return;
    field.type.children[0].nullable = false;
    if (field.type.children[0].type.kind != kString)
      throw Mismatch("the keys of a map that is read from text are strings");
  });
  return root[0].type;
}

}  // namespace sandur::analyzer
