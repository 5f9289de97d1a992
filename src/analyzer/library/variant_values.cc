#include "analyzer/library/variant_values.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "analyzer/cast.h"
#include "analyzer/library/base64.h"
#include "analyzer/library/json_values.h"
#include "analyzer/library/time_format.h"
#include "analyzer/numbers.h"
#include "analyzer/types.h"
#include "core/text.h"
#include "core/value_text.h"
#include "datafile/variant_encoding.h"

namespace sandur::analyzer {
namespace {

using enum TypeKind;
using Json = JsonValue::Kind;
namespace encoding = datafile::variant;

// Spark keeps no width for an integer, and reads a decimal without its last zeros.
Variant Scalar(Value value, Type type) {
  if (type.IsIntegral()) type = Type::Of(kLong);
  if (auto* unscaled = std::get_if<Int128>(&value)) {
    for (; type.scale > 0 && *unscaled % 10 == 0; --type.scale) *unscaled /= 10;
    const auto digits =
        static_cast<int>(FormatDecimal(*unscaled < 0 ? -*unscaled : *unscaled, 0).size());
    type.precision = std::max(digits, type.scale);
  }
  return {std::move(type), std::move(value)};
}

Variant Number(const std::string& text) {
  if (const std::optional<int64_t> integer = ParseInteger(text)) return {Type::Of(kLong), *integer};
  const auto scale = static_cast<int>(text.size() - std::min(text.find('.'), text.size() - 1) - 1);
  const Type decimal = Type::Decimal(kMaxDecimalPrecision, scale);
  if (text.find_first_of("eE") == std::string::npos && scale <= kMaxDecimalPrecision) {
    if (const auto exact = ParseValue(text, decimal)) return Scalar(*exact, decimal);
  }
  return {Type::Of(kDouble), ParseValue(text, Type::Of(kDouble)).value_or(Value{})};
}

void SortMembers(Variant& object) {
  std::ranges::sort(object.children, {}, &Variant::key);
  const auto twice = std::ranges::adjacent_find(object.children, {}, &Variant::key);
  if (twice != object.children.end())
    throw Error(errc::kDuplicatedMapKey,
                Format("a variant has the key {} twice", QuoteString(twice->key)));
}

class Unpacker {
 public:
  explicit Unpacker(const Datum& packed)
      : names_(encoding::ParseNames(packed.items[0].text())),
        values_left_(packed.items[1].text().size()) {}

  Variant Read(std::string_view bytes, int depth) {
    if (depth > kMaxNestingDepth)
      throw Error(errc::kLimitExceeded, "a variant is nested too deeply");
    if (values_left_-- == 0) throw Malformed();
    if (encoding::IsArray(bytes)) {
      Variant array{Type::Of(kArray)};
      for (const std::string_view element : encoding::ParseArray(bytes))
        array.children.push_back(Read(element, depth + 1));
      return array;
    }
    if (!encoding::IsObject(bytes)) {
      auto [value, type] = encoding::ParsePrimitive(bytes);
      if (IsOpaque(type)) throw Unsupported(Format("{} in a variant", TypeName(type)));
      if (type.kind == kString && !IsValidUtf8(std::get<std::string>(value))) throw Malformed();
      return Scalar(std::move(value), std::move(type));
    }
    const encoding::Object parsed = encoding::ParseObject(bytes);
    Variant object{Type::Of(kStruct)};
    for (const auto [id, offset] : parsed.members) {
      if (id >= names_.size() || !IsValidUtf8(names_[id])) throw Malformed();
      object.children.push_back(Read(std::string_view(parsed.values).substr(offset), depth + 1));
      object.children.back().key = names_[id];
    }
    SortMembers(object);
    return object;
  }

 private:
  static Error Malformed() { return {errc::kCorruptFile, "a variant is malformed"}; }

  std::vector<std::string_view> names_;
  // Each takes a byte at least, unless damaged offsets lead to the same one over and over.
  size_t values_left_;
};

class Packer {
 public:
  void Append(const Variant& variant, std::string& out) {
    if (!variant.type.IsNested()) {
      encoding::AppendPrimitive(variant.scalar, Narrowest(variant), out);
      return;
    }
    encoding::Object object;
    std::vector<size_t> offsets;
    for (const Variant& child : variant.children) {
      offsets.push_back(object.values.size());
      if (variant.type.kind == kStruct) object.members.push_back({IdOf(child.key), offsets.back()});
      Append(child, object.values);
    }
    if (variant.type.kind == kStruct) {
      encoding::AppendObject(object, out);
    } else {
      encoding::AppendArray(offsets, object.values, out);
    }
  }

  std::string Names() const { return encoding::EncodeNames(names_); }

 private:
  static Type Narrowest(const Variant& scalar) {
    if (scalar.type.kind != kLong) return scalar.type;
    for (const TypeKind kind : {kByte, kShort, kInt}) {
      if (FitsInteger(std::get<int64_t>(scalar.scalar), Type::Of(kind))) return Type::Of(kind);
    }
    return scalar.type;
  }

  uint32_t IdOf(std::string_view name) {
    const auto [entry, is_new] = ids_.emplace(name, names_.size());
    if (is_new) names_.push_back(name);
    return entry->second;
  }

  std::map<std::string_view, uint32_t> ids_;
  std::vector<std::string_view> names_;
};

void AppendVariant(const Variant& variant, const TimeZone& zone, std::string& json) {
  const auto& [type, scalar, key, children] = variant;
  if (type.IsNested()) {
    json += type.kind == kStruct ? '{' : '[';
    for (const Variant& child : children) {
      if (&child != children.data()) json += ',';
      if (type.kind == kStruct) AppendJsonString(child.key, json);
      if (type.kind == kStruct) json += ':';
      AppendVariant(child, zone, json);
    }
    json += type.kind == kStruct ? '}' : ']';
  } else if (type.kind == kNull) {
    json += "null";
  } else if (type.kind == kBinary) {
    AppendJsonString(EncodeBase64(std::get<std::string>(scalar)), json);
  } else if (type.kind == kBoolean ||
             (type.IsNumeric() &&
              (!type.IsFloating() || std::isfinite(std::get<double>(scalar))))) {
    json += FormatValue(scalar, type);
  } else {
    const std::string offset =
        type.kind == kTimestamp ? FormatTime(std::get<int64_t>(scalar), type, "xxx", zone) : "";
    AppendJsonString(FormatValue(scalar, type, zone) + offset, json);
  }
}

// Empty if it does not fit.
std::optional<Datum> Converted(const Variant& variant, const Type& target, const TimeZone& zone,
                               bool lenient) {
  const Type& type = variant.type;
  if (!target.IsNested()) {
    if (target.kind == kString && type.IsNested()) return Datum{variant.ToJson(zone)};
    if (target.kind == kString && type.kind == kUuid) return Datum{variant.scalar};
    if (type.IsNested() || type.kind == kUuid || !CanCast(type, target)) return std::nullopt;
    // Unlike CAST, this notices seconds that no timestamp holds.
    if (target.kind == kTimestamp && type.IsNumeric() &&
        std::abs(CastValue({variant.scalar}, type, Type::Of(kDouble), zone).real()) >
            0x1p63 / 1e6) {
      return std::nullopt;
    }
    Datum cast = TryCastValue({variant.scalar}, type, target, zone);
    return cast.null() ? std::nullopt : std::optional(std::move(cast));
  }
  if (type.kind != (target.kind == kArray ? kArray : kStruct)) return std::nullopt;
  std::vector<Datum> items;
  if (target.kind == kStruct) {
    for (const Field& field : target.children) {
      const auto member = std::ranges::find(variant.children, field.name, &Variant::key);
      items.push_back(member == variant.children.end() ? Datum{}
                                                       : member->As(field.type, zone, lenient));
    }
    return Datum::Nested(std::move(items));
  }
  for (const Variant& child : variant.children) {
    Datum item = child.As(target.children.back().type, zone, lenient);
    items.push_back(target.kind == kMap ? Datum::Nested({{child.key}, item}) : std::move(item));
  }
  return Datum::Nested(std::move(items));
}

}  // namespace

Variant Variant::Unpack(const Datum& packed) {
  if (packed.items[0].null() || packed.items[1].null())
    throw Error(errc::kCorruptFile, "a variant lacks its names or its value");
  return Unpacker(packed).Read(packed.items[1].text(), 0);
}

Variant Variant::Of(const JsonValue& json) {
  if (json.kind == Json::kNull) return {};
  if (json.kind == Json::kBoolean) return {Type::Of(kBoolean), json.text == "true"};
  if (json.kind == Json::kString) return {Type::Of(kString), json.text};
  if (json.kind == Json::kNumber) return Number(json.text);
  Variant variant{Type::Of(json.kind == Json::kObject ? kStruct : kArray)};
  for (const JsonValue& child : json.children)
    variant.children.emplace_back(Of(child)).key = child.key;
  if (json.kind == Json::kObject) SortMembers(variant);
  return variant;
}

Variant Variant::Of(const Datum& value, const Type& type) {
  if (value.null()) return {};
  if (type.kind == kVariant) return Unpack(value);
  if (!type.IsNested()) return Scalar(value.value, type);
  Variant variant{Type::Of(type.kind == kArray ? kArray : kStruct)};
  for (size_t i = 0; i < value.items.size(); ++i) {
    const Datum& item = value.items[i];
    const bool entry = type.kind == kMap;
    const Field& field = type.kind == kStruct ? type.children[i] : type.children.back();
    variant.children.emplace_back(Of(entry ? item.items[1] : item, field.type)).key =
        entry ? item.items[0].text() : field.name;
  }
  if (type.kind != kArray) SortMembers(variant);
  return variant;
}

Datum Variant::Pack() const {
  Packer packer;
  std::string value;
  packer.Append(*this, value);
  return Datum::Nested({{packer.Names()}, {std::move(value)}});
}

std::string Variant::ToJson(const TimeZone& zone) const {
  std::string json;
  AppendVariant(*this, zone, json);
  return json;
}

Datum Variant::As(const Type& target, const TimeZone& zone, bool lenient) const {
  if (target.kind == kVariant) return Pack();
  if (type.kind == kNull) return {};
  if (std::optional<Datum> value = Converted(*this, target, zone, lenient))
    return *std::move(value);
  if (lenient) return {};
  throw Error(errc::kCastInvalidInput, Format("the variant {} cannot be cast to {}",
                                              FirstCodePoints(ToJson(zone), 100), TypeName(target)))
      .Hint("Use try_variant_get or try_cast to get NULL instead.");
}

bool FitsVariant(const Type& type, bool with_objects) {
  if (!type.IsNested())
    return type.kind == kVariant || (type.kind != kNull && !IsInterval(type) && !IsOpaque(type));
  if (type.kind != kArray && !with_objects) return false;
  return (type.kind != kMap || type.children[0].type.kind == kString) &&
         std::ranges::all_of(type.children, [&](const Field& child) {
           return FitsVariant(child.type, with_objects);
         });
}

}  // namespace sandur::analyzer
