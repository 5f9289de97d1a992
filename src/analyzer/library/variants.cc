#include <algorithm>

#include "analyzer/functions.h"
#include "analyzer/library/inferred_types.h"
#include "analyzer/library/json_path.h"
#include "analyzer/library/json_values.h"
#include "analyzer/library/record_options.h"
#include "analyzer/library/variant_values.h"
#include "analyzer/types.h"
#include "core/text.h"

namespace sandur::analyzer {
namespace {

using enum TypeKind;

template <bool lenient>
Datum ParseJson(const Arguments& args) {
  if (const std::optional<JsonValue> json = ReadJson(args[0].text()))
    return Variant::Of(*json).Pack();
  if (lenient) return {};
  throw Error(errc::kMalformedRecord,
              Format("{} is not valid JSON", QuoteString(FirstCodePoints(args[0].text(), 100))))
      .Hint("Use try_parse_json to get NULL instead.");
}

template <bool lenient>
Datum Get(const Arguments& args) {
  const std::string_view path = args[1].text();
  if (!path.starts_with('$'))
    throw Error(errc::kInvalidParameterValue, "a variant's path starts with $");
  const Variant root = Variant::Unpack(args[0]);
  const Variant* found = &root;
  for (const auto& [name, index] : ReadPath(path.substr(1), /*of_variant=*/true)) {
    const std::vector<Variant>& children = found->children;
    const int64_t at = name ? std::ranges::find(children, *name, &Variant::key) - children.begin()
                            : index.value_or(0);
    if (found->type.kind != (name ? kStruct : kArray) || at >= std::ssize(children)) return {};
    found = &children[at];
  }
  return found->As(args.result_type(), args.zone, lenient);
}

template <bool lenient>
ExprPtr BindGet(const Call& call) {
  const Type type = call.args.size() > 2 ? SchemaOf(call.Constant(2)) : Type::Of(kVariant);
  if (!FitsVariant(type, /*with_objects=*/true))
    throw Error(errc::kDatatypeMismatch, "cannot cast variant to " + TypeName(type));
  return KernelCall(Get<lenient>, {call.args[0], call.args[1]}, type);
}

ExprPtr ToObject(const Call& call) {
  const Type& type = call.args[0]->type;
  if (!type.IsNested() || !FitsVariant(type, /*with_objects=*/true))
    throw Mismatch("`to_variant_object` cannot take " + TypeName(type));
  return KernelCall([](const Arguments& args) { return Variant::Of(args[0], args.type(0)).Pack(); },
                    call.args, Type::Of(kVariant));
}

Type Inferred(const Variant& variant) {
  Type type = variant.type;
  Type element;
  for (const Variant& child : variant.children) {
    if (type.kind == kStruct) type.children.push_back({child.key, Inferred(child)});
    if (type.kind == kArray) element = MergeInferred(element, Inferred(child), kVariant);
  }
  return type.kind == kArray ? Type::Array(element) : type;
}

Datum Schema(const Arguments& args) {
  return {InferredName(Inferred(Variant::Unpack(args[0])), "OBJECT")};
}

Datum IsVariantNull(const Arguments& args) {
  return {!args[0].null() && Variant::Unpack(args[0]).type.kind == kNull};
}

constexpr Function kFunctions[] = {
    {"parse_json", "string -> variant", ParseJson<false>},
    {"try_parse_json", "string -> variant", ParseJson<true>},
    {"variant_get", "variant, string, string?", BindGet<false>},
    {"try_variant_get", "variant, string, string?", BindGet<true>},
    {"to_variant_object", "any", ToObject},
    {"is_variant_null", "variant -> boolean", IsVariantNull, Trait::kTakesNulls},
    {"schema_of_variant", "variant -> string", Schema},
};

}  // namespace

std::span<const Function> VariantFunctions() { return kFunctions; }

}  // namespace sandur::analyzer
