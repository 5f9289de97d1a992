#include <algorithm>
#include <set>

#include "analyzer/calendar_interval.h"
#include "analyzer/cast.h"
#include "analyzer/functions.h"
#include "analyzer/operators.h"
#include "analyzer/time_arithmetic.h"
#include "analyzer/types.h"
#include "analyzer/value_limits.h"
#include "core/calendar.h"
#include "core/text.h"

namespace sandur::analyzer {
namespace {

using enum TypeKind;
using Items = std::vector<Datum>;
using DatumSet = std::set<Datum, DatumLess>;

ExprPtr MakeArray(const Exprs& elements) {
  const Kernel pack = [](const Arguments& args) {
    Datum array = Datum::Nested({});
    for (const Datum* value : args.values) array.items.push_back(*value);
    return array;
  };
  const Type element = CommonType(elements, "the elements");
  return NullAwareCall(pack, Unify(elements, "the elements"), Type::Array(element));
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

Datum Prepend(const Arguments& args) {
  Datum array = args[0];
  if (!array.null()) array.items.insert(array.items.begin(), args[1]);
  return array;
}

Datum Repeated(const Arguments& args) {
  if (args[1].null()) return {};
  const int64_t count = std::max<int64_t>(args[1].integer(), 0);
  CheckCopies(args[0], count);
  return Datum::Nested(Items(count, args[0]));
}

// A position beyond either end is reached by adding NULLs.
Datum Insert(const Arguments& args) {
  if (args[0].null() || args[1].null()) return {};
  Items items = args[0].items;
  const int64_t position = args[1].integer();
  const int64_t offset = OffsetOf(position, items) + (position < 0 ? 1 : 0);
  CheckItemCount(std::abs(position));
  if (offset < 0) items.insert(items.begin(), -offset, Datum{});
  if (offset > std::ssize(items)) items.resize(offset);
  items.insert(items.begin() + std::max<int64_t>(offset, 0), args[2]);
  return Datum::Nested(std::move(items));
}

Datum Zip(const Arguments& args) {
  size_t longest = 0;
  for (const Datum* array : args.values) longest = std::max(longest, array->items.size());
  CheckItemCount(Int128{longest} * args.size());
  Items rows(longest, Datum::Nested(Items(args.size())));
  for (size_t field = 0; field < args.size(); ++field) {
    for (size_t i = 0; i < args[field].items.size(); ++i)
      rows[i].items[field] = args[field].items[i];
  }
  return Datum::Nested(std::move(rows));
}

ExprPtr BindZip(const Call& call) {
  std::vector<Field> fields;
  for (size_t i = 0; i < call.args.size(); ++i) {
    const bool named = i < call.argument_names.size() && !call.argument_names[i].empty();
    fields.push_back(
        {named ? call.argument_names[i] : std::to_string(i), call.args[i]->type.children[0].type});
  }
  return KernelCall(Zip, call.args, Type::Array(Type::Struct(std::move(fields))));
}

ExprPtr Flatten(const Call& call) {
  const Type& inner = call.args[0]->type.children[0].type;
  if (inner.kind != kArray) throw Mismatch("`flatten` takes an array of arrays");
  const Kernel kernel = [](const Arguments& args) -> Datum {
    Items items;
    for (const Datum& array : args[0].items) {
      if (array.null()) return {};
      items.append_range(array.items);
    }
    return Datum::Nested(std::move(items));
  };
  return KernelCall(kernel, call.args, inner);
}

Datum Overlap(const Arguments& args) {
  if (!std::ranges::all_of(SetFilter<true>(args).items, &Datum::null)) return {true};
  if (args[0].items.empty() || args[1].items.empty()) return {false};
  const auto has_null = [](const Datum* array) {
    return std::ranges::any_of(array->items, &Datum::null);
  };
  return std::ranges::any_of(args.values, has_null) ? Datum{} : Datum{false};
}

Datum JoinItems(const Arguments& args) {
  CheckTextSize(Int128{std::ssize(args[0].items)} *
                (args[1].text().size() + (args.size() > 2 ? args[2].text().size() : 0)));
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
  CheckItemCount(count);
  Datum array = Datum::Nested({});
  for (Int128 i = 0; i < count; ++i)
    array.items.push_back({static_cast<int64_t>(start + i * step)});
  return array;
}

ExprPtr BindSequence(const Call& call) {
  const Exprs args = Unify(call.args, "the arguments");
  return KernelCall(Sequence, args, Type::Array(args[0]->type));
}

CalendarInterval StepOf(const Arguments& args) {
  if (args.size() == 2) return {.days = args[1].integer() < args[0].integer() ? -1 : 1};
  if (IsCalendarInterval(args.type(2))) return CalendarInterval::Of(args[2]);
  const int64_t count = args[2].integer();
  if (args.type(2).kind == kYearMonthInterval) return CalendarInterval::Checked(count, 0, 0);
  return CalendarInterval::Checked(0, count / kMicrosPerDay, count % kMicrosPerDay);
}

// Each element is reckoned from the start, so the end of a short month does not carry on.
Datum TimeSequence(const Arguments& args) {
  const auto [months, days, micros] = StepOf(args);
  const Type& type = args.type(0);
  const int64_t start = args[0].integer();
  const int64_t end = args[1].integer();
  const bool forward = months > 0 || days > 0 || micros > 0;
  if (forward == (months < 0 || days < 0 || micros < 0) ||
      (end != start && forward != (end > start)))
    throw Error(errc::kInvalidParameterValue, "the step of a sequence must lead to its end");
  if (type.kind == kDate && micros != 0)
    throw Unsupported("a sequence of dates whose step is not whole days");
  const Int128 least = (Int128{months} * 28 + days) * kMicrosPerDay + micros;
  CheckItemCount((Int128{end} - start) * (type.kind == kDate ? kMicrosPerDay : 1) / least);
  Items times;
  for (int64_t time = start; forward ? time <= end : time >= end;) {
    times.push_back({time});
    const int64_t n = std::ssize(times);
    time = type.kind == kDate
               ? AddMonthsToDate(start, n * months) + n * days
               : AddToTimestamp(start, type, args.zone, n * months, n * days, Int128{n} * micros);
  }
  return Datum::Nested(std::move(times));
}

ExprPtr BindTimeSequence(const Call& call) {
  Exprs args = Unify({call.args[0], call.args[1]}, "the ends of a sequence");
  if (call.args.size() > 2) args.push_back(call.args[2]);
  const Type& last = args.back()->type;
  if (!IsDatetime(args[0]->type) ||
      (args.size() > 2 && !IsInterval(last) && !IsCalendarInterval(last)))
    throw Mismatch("`sequence` takes integers, or dates or timestamps with an interval");
  return KernelCall(TimeSequence, args, Type::Array(args[0]->type));
}

ExprPtr MapValue(const Call& call) { return ElementOf(call.args[0], call.args[1]); }

constexpr Function kFunctions[] = {
    {"array", "any...", [](const Call& call) { return MakeArray(call.args); }},
    {"size cardinality array_size", "array -> int", {"len($0)", Size}},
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
    {"sequence", "any, any, any?", BindTimeSequence},
    {"array_prepend", "array<T>, T -> array<T>", Prepend, Trait::kTakesNulls},
    {"array_repeat", "T, int -> array<T>", Repeated, Trait::kTakesNulls},
    {"arrays_overlap", "array<T>, array<T> -> boolean", Overlap},
    {"flatten", "array", Flatten},
    {"array_insert", "array<T>, int, T -> array<T>", Insert, Trait::kTakesNulls},
    {"arrays_zip", "array, array...", BindZip},
};

}  // namespace

std::span<const Function> CollectionFunctions() { return kFunctions; }

}  // namespace sandur::analyzer
