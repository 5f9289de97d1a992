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

constexpr Int128 kMaxSequence = 10'000'000;

ExprPtr MakeArray(const Exprs& elements) {
  const Kernel pack = [](const Arguments& args) {
    Datum array = Datum::Nested({});
    for (const Datum* value : args.values) array.items.push_back(*value);
    return array;
  };
  const Type element = CommonType(elements, "the elements");
  return NullAwareCall(pack, Unify(elements, "the elements"), Type::Array(element));
}

Datum Zip(const Arguments& args) {
  const Items& keys = args[0].items;
  if (keys.size() != args[1].items.size()) {
    throw Error(errc::kInvalidParameterValue, "a map needs as many values as keys");
  }
  Datum map = Datum::Nested({});
  DatumSet seen;
  for (size_t i = 0; i < keys.size(); ++i) {
    if (keys[i].null()) throw Error(errc::kNullMapKey, "a map key cannot be NULL");
    if (!seen.insert(keys[i]).second) {
      const Datum key =
          CastValue(keys[i], args.result_type().children[0].type, Type::Of(kString), args.zone);
      throw Error(errc::kDuplicatedMapKey, Format("the map key {} is given twice", key.text()));
    }
    map.items.push_back(Datum::Nested({keys[i], args[1].items[i]}));
  }
  return map;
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
  return MapFromArrays({MakeArray(keys), MakeArray(values)});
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

Datum Size(const Arguments& args) { return {int64_t{std::ssize(args[0].items)}}; }

// Where element `index` lies: it counts from 1, or from the end if negative.
int64_t OffsetOf(int64_t index, const Items& items) {
  if (index == 0) throw Error(errc::kInvalidArrayIndex, "this index counts from 1, not 0");
  return index > 0 ? index - 1 : std::ssize(items) + index;
}

template <bool lenient>
Datum ElementAt(const Arguments& args) {
  const Items& items = args[0].items;
  const int64_t offset = OffsetOf(args[1].integer(), items);
  if (offset >= 0 && offset < std::ssize(items)) return items[offset];
  if (lenient) return {};
  throw Error(errc::kInvalidArrayIndex, Format("index {} is outside an array of {} elements",
                                               args[1].integer(), items.size()))
      .Hint("Use try_element_at to get NULL instead.");
}

Datum Get(const Arguments& args) {
  const int64_t index = args[1].integer();
  return index >= 0 && index < std::ssize(args[0].items) ? args[0].items[index] : Datum{};
}

Datum Slice(const Arguments& args) {
  const Items& items = args[0].items;
  const int64_t first = OffsetOf(args[1].integer(), items);
  if (args[2].integer() < 0)
    throw Error(errc::kInvalidParameterValue, "the length of a slice cannot be negative");
  if (first < 0 || first >= std::ssize(items)) return Datum::Nested({});
  return Datum::Nested({items.begin() + first,
                        items.begin() + std::min(first + args[2].integer(), std::ssize(items))});
}

Datum Position(const Arguments& args) {
  const Items& items = args[0].items;
  const auto found =
      std::ranges::find_if(items, [&](const Datum& item) { return Compare(item, args[1]) == 0; });
  return {int64_t{found == items.end() ? 0 : found - items.begin() + 1}};
}

Datum ArrayContains(const Arguments& args) {
  if (Position(args).integer() > 0) return {true};
  return std::ranges::any_of(args[0].items, &Datum::null) ? Datum{} : Datum{false};
}

template <typename Test>
Datum Filtered(Items items, Test keep) {
  std::erase_if(items, [&](const Datum& item) { return !keep(item); });
  return Datum::Nested(std::move(items));
}

Datum Distinct(const Arguments& args) {
  Items items;
  for (const Datum* array : args.values)
    items.insert(items.end(), array->items.begin(), array->items.end());
  DatumSet seen;
  return Filtered(std::move(items), [&](const Datum& item) { return seen.insert(item).second; });
}

template <bool shared>
Datum SetFilter(const Arguments& args) {
  const DatumSet other(args[1].items.begin(), args[1].items.end());
  DatumSet seen;
  return Filtered(args[0].items, [&](const Datum& item) {
    return other.contains(item) == shared && seen.insert(item).second;
  });
}

Datum Compact(const Arguments& args) {
  return Filtered(args[0].items, [](const Datum& item) { return !item.null(); });
}

template <bool greatest>
Datum Extreme(const Arguments& args) {
  const Items items = Compact(args).items;
  if (items.empty()) return {};
  return greatest ? std::ranges::max(items, DatumLess()) : std::ranges::min(items, DatumLess());
}

Datum Sort(const Arguments& args) {
  Datum array = args[0];
  std::ranges::stable_sort(array.items, DatumLess());
  if (!args[1].flag()) std::ranges::reverse(array.items);
  return array;
}

Datum Append(const Arguments& args) {
  Datum array = args[0];
  if (!array.null()) array.items.push_back(args[1]);
  return array;
}

Datum JoinItems(const Arguments& args) {
  std::vector<std::string> parts;
  for (const Datum& item : args[0].items) {
    if (!item.null() || args.size() > 2) parts.push_back((item.null() ? args[2] : item).text());
  }
  return {Join(parts, args[1].text())};
}

Datum Sequence(const Arguments& args) {
  const Int128 start = args[0].integer();
  const Int128 distance = args[1].integer() - start;
  const int64_t step = args.size() > 2 ? args[2].integer() : (distance < 0 ? -1 : 1);
  if (distance != 0 && (step == 0 || (step < 0) != (distance < 0))) {
    throw Error(errc::kInvalidParameterValue, "the step of a sequence must lead to its end");
  }
  const Int128 count = distance == 0 ? 1 : distance / step + 1;
  if (count > kMaxSequence)
    throw Error(errc::kLimitExceeded, "a sequence has at most 10,000,000 elements");
  Datum array = Datum::Nested({});
  for (Int128 i = 0; i < count; ++i)
    array.items.push_back({static_cast<int64_t>(start + i * step)});
  return array;
}

ExprPtr BindSequence(const Call& call) {
  const Exprs args = Unify(call.args, "the arguments");
  return KernelCall(Sequence, args, Type::Array(args[0]->type));
}

ExprPtr MapValue(const Call& call) { return ElementOf(call.args[0], call.args[1]); }

constexpr Function kFunctions[] = {
    {"array", "any...", [](const Call& call) { return MakeArray(call.args); }},
    {"map", "any...", MakeMap},
    {"named_struct", "any, any, any...", NamedStruct},
    {"map_from_arrays", "array, array", [](const Call& call) { return MapFromArrays(call.args); }},
    {"map_keys", "map", MapSide<0>},
    {"map_values", "map", MapSide<1>},
    {"map_contains_key", "map, any",
     [](const Call& call) {
       return BindFunction(
           {"array_contains", {MapSide<0>(call), call.args[1]}, call.environment, call.zone});
     }},
    {"size cardinality array_size", "array -> int", Size},
    {"size cardinality", "map -> int", Size},
    {"element_at", "array<T>, int -> T", ElementAt<false>},
    {"try_element_at", "array<T>, int -> T", ElementAt<true>},
    {"element_at try_element_at", "map, any", MapValue},
    {"get", "array<T>, int -> T", Get},
    {"slice", "array, int, int -> first", Slice},
    {"array_contains", "array<T>, T -> boolean", ArrayContains},
    {"array_position", "array<T>, T -> bigint", Position},
    {"array_distinct", "array -> first", Distinct},
    {"array_union", "array<T>, array<T> -> array<T>", Distinct},
    {"array_intersect", "array<T>, array<T> -> array<T>", SetFilter<true>},
    {"array_except", "array<T>, array<T> -> array<T>", SetFilter<false>},
    {"array_compact", "array -> first", Compact},
    {"array_append", "array<T>, T -> array<T>", Append, Trait::kTakesNulls},
    {"array_remove", "array<T>, T -> array<T>",
     [](const Arguments& args) {
       return Filtered(args[0].items,
                       [&](const Datum& item) { return Compare(item, args[1]) != 0; });
     }},
    {"array_max", "array<T> -> T", Extreme<true>},
    {"array_min", "array<T> -> T", Extreme<false>},
    {"sort_array", "array, boolean=true -> first", Sort},
    {"reverse", "array -> first",
     [](const Arguments& args) {
       return Datum::Nested({args[0].items.rbegin(), args[0].items.rend()});
     }},
    {"array_join", "array<string>, string, string? -> string", JoinItems},
    {"sequence", "integral, integral, integral?", BindSequence},
};

}  // namespace

std::span<const Function> CollectionFunctions() { return kFunctions; }

}  // namespace sandur::analyzer
