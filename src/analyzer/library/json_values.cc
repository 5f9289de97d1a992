#include "analyzer/library/json_values.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "analyzer/calendar_interval.h"
#include "analyzer/library/base64.h"
#include "analyzer/library/record_options.h"
#include "analyzer/library/unicode.h"
#include "analyzer/library/variant_values.h"
#include "analyzer/numbers.h"
#include "analyzer/types.h"
#include "core/calendar.h"
#include "core/text.h"
#include "core/value_text.h"

namespace sandur::analyzer {
namespace {

using enum TypeKind;
using Json = JsonValue::Kind;

void AppendQuoted(std::string_view text, bool escapes_surrogates, std::string& json) {
  constexpr std::string_view kEscaped = "\"\\\b\f\n\r\t";
  json += '"';
  for (const std::string_view character : Characters(text)) {
    if (const size_t at = kEscaped.find(character); at != std::string_view::npos) {
      json += {'\\', "\"\\bfnrt"[at]};
    } else if (static_cast<uint8_t>(character[0]) < 0x20) {
      json += Format("\\u{:04X}", int{character[0]});
    } else if (character.size() == 4 && escapes_surrogates) {
      const int32_t rest = CodePoint(character) - 0x10000;
      json += Format("\\u{:04X}\\u{:04X}", 0xD800 + (rest >> 10), 0xDC00 + (rest & 0x3FF));
    } else {
      json += character;
    }
  }
  json += '"';
}

bool IsWhole(const JsonValue& number) {
  return number.text.find_first_of(".eE") == std::string::npos;
}

// A fraction passes through a double on the way.
void AppendCopy(const JsonValue& value, bool escapes, std::string& json) {
  const bool is_object = value.kind == Json::kObject;
  if (value.kind == Json::kString) {
    AppendQuoted(value.text, escapes, json);
  } else if (value.kind == Json::kNumber && !IsWhole(value)) {
    json += FormatValue(ParseValue(value.text, Type::Of(kDouble)).value(), Type::Of(kDouble));
  } else if (!is_object && value.kind != Json::kArray) {
    json += value.text;
  } else {
    json += is_object ? '{' : '[';
    for (const JsonValue& child : value.children) {
      if (&child != value.children.data()) json += ',';
      if (is_object) AppendQuoted(child.key, escapes, json);
      if (is_object) json += ':';
      AppendCopy(child, escapes, json);
    }
    json += is_object ? '}' : ']';
  }
}

Error Misfit(const JsonValue& value, const Type& type) {
  return Error(errc::kCastInvalidInput,
               Format("the JSON value {} is not a valid {}", FirstCodePoints(value.ToJson(), 100),
                      TypeName(type)))
      .Hint("Read it as STRING, which takes any value, and convert it in SQL.");
}

struct JsonReader {
  const RecordOptions& options;
  const TimeZone& zone;

  // Empty for a value that does not fit. Spark makes such a member of an object NULL. In an array
  // or a map it loses its place, and gives what happens to be left.
  std::optional<Datum> Read(const JsonValue& value, const Type& type) const {
    if (type.kind == kVariant) return Variant::Of(value).Pack();
    if (value.kind == Json::kNull || type.kind == kString) return TextOf(value);
    if (!type.IsNested()) {
      std::optional<Value> scalar = Scalar(value, type);
      return scalar ? std::optional(Datum{*std::move(scalar)}) : std::nullopt;
    }
    if (value.kind != (type.kind == kArray ? Json::kArray : Json::kObject)) return std::nullopt;
    std::vector<Datum> items;
    if (type.kind == kStruct) {
      for (const Field& field : type.children) items.push_back(Member(value, field));
      return Datum::Nested(std::move(items));
    }
    for (const JsonValue& child : value.children) {
      Datum item = Required(child, type.children.back().type);
      items.push_back(type.kind == kMap ? Datum::Nested({{child.key}, item}) : std::move(item));
    }
    return Datum::Nested(std::move(items));
  }

  Datum Required(const JsonValue& value, const Type& type) const {
    if (std::optional<Datum> read = Read(value, type)) return *std::move(read);
    throw Misfit(value, type);
  }

  Datum Member(const JsonValue& object, const Field& field) const {
    const auto member = std::ranges::find(object.children, field.name, &JsonValue::key);
    if (member == object.children.end()) return {};
    return options.fail_fast ? Required(*member, field.type)
                             : Read(*member, field.type).value_or(Datum{});
  }

  std::optional<Value> Scalar(const JsonValue& value, const Type& type) const {
    const std::string& text = value.text;
    if (IsInterval(type) || type.kind == kNull)
      throw Unsupported(Format("{} in JSON", TypeName(type)));
    if (value.kind == Json::kString) return FromString(value, type);
    if (value.kind == Json::kBoolean && type.kind == kBoolean) return text == "true";
    if (value.kind != Json::kNumber) return std::nullopt;
    if (type.kind == kTimestamp && IsWhole(value))
      return FitInteger(Int128{ParseInteger(text).value_or(INT64_MAX)} * kMicrosPerSecond, type);
    if (!type.IsNumeric() || (type.IsIntegral() && !IsWhole(value))) return std::nullopt;
    std::optional<Value> number = ParseValue(text, type);
    // Spark takes up to 255 as a byte.
    if (!number && type.kind == kByte) throw Misfit(value, type);
    return number;
  }

  std::optional<Value> FromString(const JsonValue& value, const Type& type) const {
    std::string text = value.text;
    if (IsDatetime(type)) return options.ReadTime(text, type, zone);
    if (type.kind == kBinary) {
      if (auto bytes = text.size() % 4 == 0 ? DecodeBase64(text) : std::nullopt) return bytes;
      throw Misfit(value, type);
    }
    if (type.kind == kDecimal) {
      std::erase(text, ',');
      return Trim(text) == text ? ParseValue(text, type) : std::nullopt;
    }
    constexpr std::string_view kWords[] = {"NaN",       "Infinity", "+Infinity",
                                           "-Infinity", "+INF",     "-INF"};
    return type.IsFloating() && std::ranges::contains(kWords, text) ? ParseValue(text, type)
                                                                    : std::nullopt;
  }
};

struct JsonWriter {
  const RecordOptions& options;
  const TimeZone& zone;
  std::string json{};

  void Write(const Datum& value, const Type& type) {
    if (value.null()) {
      json += "null";
    } else if (type.kind == kStruct || type.kind == kMap) {
      WriteMembers(value, type);
    } else if (type.kind == kArray) {
      json += '[';
      for (const Datum& item : value.items) {
        if (&item != value.items.data()) json += ',';
        Write(item, type.children[0].type);
      }
      json += ']';
    } else if (type.kind == kVariant) {
      json += Variant::Unpack(value).ToJson(zone);
    } else if (type.kind == kDecimal) {
      json += JavaDecimalText(value.unscaled(), type.scale);
    } else if (type.kind == kBoolean || type.IsIntegral() ||
               (type.IsFloating() && std::isfinite(value.real()))) {
      json += FormatValue(value.value, type);
    } else {
      AppendJsonString(Text(value, type), json);
    }
  }

  std::string Text(const Datum& value, const Type& type) const {
    if (type.kind == kBinary) return EncodeBase64(value.text());
    if (IsDatetime(type)) return options.TimeText(value.integer(), type, zone);
    if (IsInterval(type)) return FormatInterval(value.integer(), type);
    if (IsCalendarInterval(type)) return CalendarInterval::Of(value).ToText();
    if (!IsOpaque(type)) return FormatValue(value.value, type);
    throw Unsupported(Format("writing {} as JSON", TypeName(type))).Hint("Cast it first.");
  }

  // Spark prints a key as it holds it, so a date is its number of days.
  static std::string KeyText(const Datum& key, const Type& type) {
    if (type.kind == kDecimal) return JavaDecimalText(key.unscaled(), type.scale);
    if (IsDatetime(type) || IsInterval(type)) return std::to_string(key.integer());
    if (type.kind == kString || type.kind == kBoolean || type.IsNumeric())
      return FormatValue(key.value, type);
    throw Unsupported(Format("a key of {} in JSON", TypeName(type))).Hint("Cast it to string.");
  }

  void WriteMembers(const Datum& value, const Type& type) {
    const bool is_map = type.kind == kMap;
    json += '{';
    for (size_t i = 0; i < value.items.size(); ++i) {
      const Datum& item = value.items[i];
      if (item.null() && options.omit_nulls) continue;
      if (!json.ends_with('{')) json += ',';
      const Field& first = type.children[is_map ? 0 : i];
      AppendJsonString(is_map ? KeyText(item.items[0], first.type) : first.name, json);
      json += ':';
      Write(is_map ? item.items[1] : item, type.children[is_map ? 1 : i].type);
    }
    json += '}';
  }
};

}  // namespace

std::optional<JsonValue> ReadJson(std::string_view text) {
  try {
    JsonValue value = files::ParseLeadingJson(text);
    // More may follow a value, but a bare word must end at a space.
    const std::string_view word = Trim(text).substr(0, Trim(text).find_first_of(" \t\r\n"));
    const bool bare = word.find_first_of("{[\"") != 0;
    if (bare && word != value.text && word != "-0") return std::nullopt;
    return value;
  } catch (const Error& error) {
    const std::string_view start = Trim(text);
    const bool could_be_json = !start.empty() && std::string_view("{[\"'").contains(start[0]);
    const std::string& cause = error.message();
    const auto mentions = [&](const char* word) { return cause.contains(word); };
    const auto holds = [&](const char* word) { return text.contains(word); };
    if (!could_be_json ||
        (mentions("syntax error") &&
         std::ranges::none_of(std::array{"control character", "surrogate", "UTF-8"}, mentions) &&
         std::ranges::none_of(std::array{"'", "NaN", "Infinity", "INF"}, holds))) {
      return std::nullopt;
    }
    throw error.Hint("Spark may take it, but Sandur takes only standard JSON with distinct keys.");
  }
}

Datum TextOf(const JsonValue& value) {
  if (value.kind == Json::kNull) return {};
  return {value.kind == Json::kString ? value.text : CopyOf(value, /*escapes=*/true)};
}

std::string CopyOf(const JsonValue& value, bool escapes) {
  std::string json;
  AppendCopy(value, escapes, json);
  return json;
}

void AppendJsonString(std::string_view text, std::string& json) {
  AppendQuoted(text, /*escapes_surrogates=*/false, json);
}

Datum FromJson(const JsonValue& value, const Type& type, const RecordOptions& options,
               const TimeZone& zone) {
  const JsonReader reader{options, zone};
  if (type.kind == kArray && type.children[0].type.kind == kStruct && value.kind == Json::kObject)
    return Datum::Nested({reader.Required(value, type.children[0].type)});
  if (options.fail_fast && value.kind == Json::kNull && type.IsNested()) throw Misfit(value, type);
  if (options.fail_fast) return reader.Required(value, type);
  if (Datum read = reader.Read(value, type).value_or(Datum{}); !read.null()) return read;
  return type.kind == kStruct ? Datum::Nested(std::vector<Datum>(type.children.size())) : Datum{};
}

std::string ToJson(const Datum& value, const Type& type, const RecordOptions& options,
                   const TimeZone& zone) {
  JsonWriter writer{options, zone};
  writer.Write(value, type);
  return std::move(writer.json);
}

}  // namespace sandur::analyzer
