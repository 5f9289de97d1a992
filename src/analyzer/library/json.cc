#include <algorithm>

#include "analyzer/functions.h"
#include "analyzer/library/inferred_types.h"
#include "analyzer/library/json_path.h"
#include "analyzer/library/json_values.h"
#include "analyzer/library/record_options.h"
#include "analyzer/types.h"
#include "core/text.h"

namespace sandur::analyzer {
namespace {

using enum TypeKind;
using Json = JsonValue::Kind;

const JsonValue* MemberOf(const JsonValue* object, std::string_view name) {
  if (object == nullptr || object->kind != Json::kObject) return nullptr;
  const auto found = std::ranges::find(object->children, name, &JsonValue::key);
  return found == object->children.end() || found->kind == Json::kNull ? nullptr : &*found;
}

Datum GetObject(const Arguments& args) {
  const std::string_view path = args[1].text();
  const std::optional<JsonValue> root = ReadJson(args[0].text());
  if (!root || !path.starts_with('$')) return {};
  std::optional<std::string> found =
      FollowPath(*root, ReadPath(path.substr(1), /*of_variant=*/false));
  return found ? Datum{*std::move(found)} : Datum{};
}

Datum Tuple(const Arguments& args) {
  const std::optional<JsonValue> root = args[0].null() ? std::nullopt : ReadJson(args[0].text());
  Datum row = Datum::Nested({});
  for (const Datum* key : args.values.subspan(1)) {
    const JsonValue* member = root && !key->null() ? MemberOf(&*root, key->text()) : nullptr;
    row.items.push_back(member == nullptr ? Datum{} : TextOf(*member));
  }
  return Datum::Nested({std::move(row)});
}

ExprPtr BindTuple(const Call& call) {
  std::vector<Field> fields;
  while (fields.size() + 1 < call.args.size())
    fields.push_back({Format("c{}", fields.size()), Type::Of(kString)});
  return NullAwareCall(Tuple, call.args, Type::Array(Type::Struct(std::move(fields))));
}

Datum ArrayLength(const Arguments& args) {
  const std::optional<JsonValue> root = ReadJson(args[0].text());
  return root && root->kind == Json::kArray ? Datum{std::ssize(root->children)} : Datum{};
}

Datum ObjectKeys(const Arguments& args) {
  const std::optional<JsonValue> root = ReadJson(args[0].text());
  if (!root || root->kind != Json::kObject) return {};
  Datum keys = Datum::Nested({});
  for (const JsonValue& member : root->children) keys.items.push_back({member.key});
  return keys;
}

Datum Parse(const Arguments& args) {
  const std::string_view text = Trim(args[0].text());
  const RecordOptions options = RecordOptions::Of(args);
  if (text.empty()) return {};
  const std::optional<JsonValue> root = ReadJson(text);
  if (!root && (options.fail_fast || args.result_type().kind == kVariant || text.starts_with('{') ||
                text.starts_with('['))) {
    throw Error(errc::kMalformedRecord,
                Format("{} is not valid JSON", QuoteString(FirstCodePoints(text, 100))))
        .Hint("Spark may give part of it. Test get_json_object(text, '$') IS NOT NULL first.");
  }
  return FromJson(root.value_or(JsonValue{}), args.result_type(), options, args.zone);
}

ExprPtr BindParse(const Call& call) {
  const Type type = SchemaOf(call.Constant(1));
  if (!type.IsNested() && type.kind != kVariant)
    throw Error(errc::kInvalidParameterValue, "`from_json` gives a struct, array, map or variant");
  return KernelCall(Parse, ValueAndOptions(call, 2), type);
}

ExprPtr BindPrint(const Call& call) {
  if (!call.args[0]->type.IsNested() && call.args[0]->type.kind != kVariant)
    throw Mismatch("`to_json` takes a struct, array, map or variant");
  const Kernel kernel = [](const Arguments& args) {
    return Datum{ToJson(args[0], args.type(0), RecordOptions::Of(args), args.zone)};
  };
  return KernelCall(kernel, ValueAndOptions(call, 1), Type::Of(kString));
}

Type Inferred(const JsonValue& value) {
  if (value.kind == Json::kBoolean) return Type::Of(kBoolean);
  if (value.kind == Json::kNumber) {
    if (ParseInteger(value.text)) return Type::Of(kLong);
    const auto digits = static_cast<int>(value.text.size()) - (value.text.starts_with('-') ? 1 : 0);
    const bool whole = value.text.find_first_of(".eE") == std::string::npos;
    return whole && digits <= kMaxDecimalPrecision ? Type::Decimal(digits, 0) : Type::Of(kDouble);
  }
  if (value.kind == Json::kArray) {
    Type element;
    for (const JsonValue& child : value.children)
      element = MergeInferred(element, Inferred(child), kString);
    return Type::Array(element);
  }
  // An empty string says as little as null.
  if (value.kind != Json::kObject)
    return Type::Of(value.kind == Json::kNull || value.text.empty() ? kNull : kString);
  std::vector<Field> fields;
  fields.reserve(value.children.size());
  for (const JsonValue& member : value.children) fields.push_back({member.key, Inferred(member)});
  std::ranges::sort(fields, {}, &Field::name);
  return Type::Struct(std::move(fields));
}

// Makes what was only ever null a string, and drops what holds no values. False if that is all.
bool Settle(Type& type) {
  if (type.kind == kNull) type.kind = kString;
  if (type.kind == kArray) return Settle(type.children[0].type);
  std::vector<Field> kept;
  for (Field& field : type.children) {
    if (!field.name.empty() && Settle(field.type)) kept.push_back(std::move(field));
  }
  type.children = std::move(kept);
  return type.kind != kStruct || !type.children.empty();
}

ExprPtr SchemaOfJson(const Call& call) {
  const Datum text = call.Constant(0);
  const std::optional<JsonValue> root = text.null() ? std::nullopt : ReadJson(text.text());
  if (!root) throw Error(errc::kMalformedRecord, "the argument of `schema_of_json` is not JSON");
  Type type = Inferred(*root);
  if (!Settle(type) && type.kind == kArray && type.children[0].type.kind != kStruct)
    type = Type::Of(kString);
  return StringLiteral(InferredName(type, "STRUCT"));
}

constexpr Function kFunctions[] = {
    {"get_json_object", "string, string -> string", GetObject},
    {"json_tuple", "string, string, string...", BindTuple, Trait::kGenerator},
    {"json_array_length", "string -> int", ArrayLength},
    {"json_object_keys", "string -> array<string>", ObjectKeys},
    {"from_json", "string, string, map?", BindParse},
    {"to_json", "any, map?", BindPrint},
    {"schema_of_json", "string", SchemaOfJson},
};

}  // namespace

std::span<const Function> JsonFunctions() { return kFunctions; }

}  // namespace sandur::analyzer
