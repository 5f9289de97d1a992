#include <algorithm>
#include <set>

#include "analyzer/cast.h"
#include "analyzer/functions.h"
#include "analyzer/operators.h"
#include "analyzer/types.h"
#include "core/text.h"

namespace sandur::analyzer {
namespace {

using enum TypeKind;
using Items = std::vector<Datum>;
using DatumSet = std::set<Datum, DatumLess>;

Datum MapOf(Items entries, const Arguments& args) {
  DatumSet seen;
  for (const Datum& entry : entries) {
    const Datum& key = entry.items[0];
    if (key.null()) throw Error(errc::kNullMapKey, "a map key cannot be NULL");
    if (seen.insert(key).second) continue;
    const Datum text =
        CastValue(key, args.result_type().children[0].type, Type::Of(kString), args.zone);
    throw Error(errc::kDuplicatedMapKey, Format("the map key {} is given twice", text.text()));
  }
  return Datum::Nested(std::move(entries));
}

Datum Zip(const Arguments& args) {
  const Items& keys = args[0].items;
  if (keys.size() != args[1].items.size()) {
    throw Error(errc::kInvalidParameterValue, "a map needs as many values as keys");
  }
  Items entries;
  for (size_t i = 0; i < keys.size(); ++i)
    entries.push_back(Datum::Nested({keys[i], args[1].items[i]}));
  return MapOf(std::move(entries), args);
}

// Of several maps, or of one array of entries.
Datum JoinEntries(const Arguments& args) {
  Items entries;
  for (const Datum* part : args.values) entries.append_range(part->items);
  return std::ranges::any_of(entries, &Datum::null) ? Datum{} : MapOf(std::move(entries), args);
}

ExprPtr MapFromEntries(const Call& call) {
  const Type& entry = call.args[0]->type.children[0].type;
  if (entry.kind != kStruct || entry.children.size() != 2)
    throw Mismatch("`map_from_entries` takes an array of structs of a key and a value");
  CheckOrderable(entry.children[0].type, "a map's key");
  return KernelCall(JoinEntries, call.args,
                    Type::Map(entry.children[0].type, entry.children[1].type));
}

ExprPtr MapEntries(const Call& call) {
  return KernelCall([](const Arguments& args) { return args[0]; }, call.args,
                    Type::Array(Type::Struct(call.args[0]->type.children)));
}

ExprPtr MapConcat(const Call& call) {
  const Exprs maps = Unify(call.args, "the maps");
  return KernelCall(JoinEntries, maps, maps[0]->type);
}

ExprPtr TextToMap(const Call& call) {
  const auto split = [&](ExprPtr text, ExprPtr pattern, int limit) {
    return call.Bind("split", {std::move(text), std::move(pattern), IntLiteral(limit)});
  };
  const Kernel kernel = [](const Arguments& args) -> Datum {
    if (args[0].null() || args[1].null()) return {};
    LambdaRunner split_pair(args, 1);
    Items entries;
    for (const Datum& pair : args[0].items)
      entries.emplace_back(split_pair({&pair})).items.resize(2);
    return MapOf(std::move(entries), args);
  };
  const Type text = Type::Of(kString);
  const ExprPtr between = call.args.size() > 1 ? call.args[1] : StringLiteral(",");
  const ExprPtr within = call.args.size() > 2 ? call.args[2] : StringLiteral(":");
  return LambdaCall(kernel, {split(call.args[0], between, -1), within},
                    {split(ColumnRef(0, text), ColumnRef(1, text), 2), {within}},
                    Type::Map(text, text));
}

ExprPtr MapFromArrays(const Exprs& arrays) {
  const Type& key = arrays[0]->type.children[0].type;
  CheckOrderable(key, "a map's key");
  return KernelCall(Zip, arrays, Type::Map(key, arrays[1]->type.children[0].type));
}

std::pair<Exprs, Exprs> Pairs(const Call& call) {
  if (call.args.size() % 2 != 0)
    throw Error(errc::kWrongNumArgs, Format("`{}` takes its arguments in pairs", call.name));
  std::pair<Exprs, Exprs> pairs;
  for (size_t i = 0; i < call.args.size(); ++i)
    (i % 2 == 0 ? pairs.first : pairs.second).push_back(call.args[i]);
  return pairs;
}

ExprPtr MakeMap(const Call& call) {
  const auto [keys, values] = Pairs(call);
  return MapFromArrays({call.Bind("array", keys), call.Bind("array", values)});
}

ExprPtr NamedStruct(const Call& call) {
  const auto [keys, values] = Pairs(call);
  std::vector<std::string> names;
  for (size_t i = 0; i < keys.size(); ++i) {
    const Datum name = call.Constant(2 * i);
    if (keys[i]->type.kind != kString || name.null())
      throw Mismatch("the names in `named_struct` must be strings");
    names.push_back(name.text());
  }
  return MakeStruct(names, values);
}

template <size_t side>
ExprPtr MapSide(const Call& call) {
  const Kernel pick = [](const Arguments& args) {
    Datum array = Datum::Nested({});
    for (const Datum& entry : args[0].items) array.items.push_back(entry.items[side]);
    return array;
  };
  return KernelCall(pick, {call.args[0]}, Type::Array(call.args[0]->type.children[side].type));
}

// The parser reads `struct(a AS x)` itself, so this serves only callers that have no syntax.
ExprPtr Struct(const Call& call) {
  std::vector<std::string> names;
  while (names.size() < call.args.size()) names.push_back(Format("col{}", names.size() + 1));
  return MakeStruct(names, call.args);
}

constexpr Function kFunctions[] = {
    {"struct", "any...", Struct},
    {"named_struct", "any, any, any...", NamedStruct},
    {"map", "any...", MakeMap},
    {"map_from_arrays", "array, array", [](const Call& call) { return MapFromArrays(call.args); }},
    {"map_keys", "map", MapSide<0>},
    {"map_values", "map", MapSide<1>},
    {"map_contains_key", "map, any",
     [](const Call& call) {
       return call.Bind("array_contains", {MapSide<0>(call), call.args[1]});
     }},
    {"map_entries", "map", MapEntries},
    {"map_from_entries", "array", MapFromEntries},
    {"map_concat", "map, map...", MapConcat},
    {"str_to_map", "string, string?, string?", TextToMap},
};

}  // namespace

std::span<const Function> MapFunctions() { return kFunctions; }

}  // namespace sandur::analyzer
