#include "datafile/value_filter.h"

#include <arrow/array/data.h>
#include <arrow/type.h>
#include <arrow/util/bit_util.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <string_view>

namespace sandur::datafile {
namespace {

using Op = Predicate::Op;
using Flags = std::span<uint8_t>;

// Each costs a pass over the rows, which the caller repeats for those that are left.
constexpr int kMostTests = 32;

template <typename Held>
bool AllHold(const std::vector<Value>& values) {
  return std::ranges::all_of(values, [](const Value& value) {
    return std::holds_alternative<Held>(value) && !IsNaN(value);
  });
}

bool CanTest(const Predicate& test, const Type& type) {
  using enum TypeKind;
  if (type.kind != test.type.kind || type.scale != test.type.scale) return false;
  if (type.kind == kString || type.kind == kBinary) return AllHold<std::string>(test.values);
  if (test.op == Op::kStartsWith) return false;
  if (type.kind == kDecimal) return AllHold<Int128>(test.values);
  if (type.IsFloating()) return AllHold<double>(test.values);
  return (type.IsIntegral() || type.kind == kDate || type.kind == kTimestamp ||
          type.kind == kTimestampNtz) &&
         AllHold<int64_t>(test.values);
}

// `at` gives a row's value. Written so that a NaN is above every constant.
template <typename Held, typename At>
void TestValues(const Predicate& test, At at, Flags flags) {
  using T = decltype(at(0));
  const auto keep = [at, flags](bool wanted, auto holds) {
    for (size_t row = 0; row < flags.size(); ++row) flags[row] &= holds(at(row)) == wanted ? 1 : 0;
  };
  const auto constant = [](const Value& value) -> T { return std::get<Held>(value); };
  if (test.op == Op::kIn || test.op == Op::kNotIn) {
    if (test.values.size() == 1) {
      return keep(test.op == Op::kIn, [c = constant(test.values[0])](T x) { return x == c; });
    }
    return keep(test.op == Op::kIn, [&](T x) {
      const auto found = std::ranges::lower_bound(test.values, x, std::less(), constant);
      return found != test.values.end() && constant(*found) == x;
    });
  }
  const T c = constant(test.values.at(0));
  if (test.op == Op::kLess || test.op == Op::kGreaterOrEqual) {
    keep(test.op == Op::kLess, [c](T x) { return x < c; });
  } else if (test.op == Op::kLessOrEqual || test.op == Op::kGreater) {
    keep(test.op == Op::kLessOrEqual, [c](T x) { return x <= c; });
  } else if constexpr (std::is_same_v<T, std::string_view>) {
    keep(true, [c](T x) { return x.starts_with(c); });
  }
}

template <typename Stored, typename Held>
void TestNumbers(const Predicate& test, const arrow::ArrayData& array, Flags flags) {
  const auto at = [bytes = array.GetValues<uint8_t>(1)](size_t row) -> Held {
    Stored value;
    std::memcpy(&value, bytes + row * sizeof value, sizeof value);
    return value;
  };
  TestValues<Held>(test, at, flags);
}

void TestPresent(const Predicate& test, const arrow::ArrayData& array, Flags flags) {
  const int width = array.type->byte_width();
  if (width <= 0) {
    const auto at = [starts = array.GetValues<int32_t>(1),
                     text = array.GetValues<char>(2)](size_t row) {
      return std::string_view(text + starts[row], starts[row + 1] - starts[row]);
    };
    return TestValues<std::string>(test, at, flags);
  }
  if (test.type.kind == TypeKind::kFloat) return TestNumbers<float, double>(test, array, flags);
  if (test.type.kind == TypeKind::kDouble) return TestNumbers<double, double>(test, array, flags);
  if (width == 1) TestNumbers<int8_t, int64_t>(test, array, flags);
  if (width == 2) TestNumbers<int16_t, int64_t>(test, array, flags);
  if (width == 4) TestNumbers<int32_t, int64_t>(test, array, flags);
  if (width == 8) TestNumbers<int64_t, int64_t>(test, array, flags);
  if (width == 16) TestNumbers<Int128, Int128>(test, array, flags);
}

void Test(const Predicate& test, const arrow::ArrayData& array, Flags flags) {
  const bool wants_null = test.op == Op::kIsNull;
  if (!wants_null && test.op != Op::kNotNull) TestPresent(test, array, flags);
  if (array.MayHaveNulls()) {
    const uint8_t* valid = array.buffers[0]->data();
    for (size_t row = 0; row < flags.size(); ++row)
      flags[row] &= arrow::bit_util::GetBit(valid, row) != wants_null ? 1 : 0;
  } else if (wants_null) {
    std::ranges::fill(flags, 0);
  }
}

// Eight rows at a time, which spares most loads and stores of flags, and all work for those gone.
void KeepEntries(const uint8_t* entries, const int32_t* indices, Flags flags) {
  static_assert(std::endian::native == std::endian::little);
  size_t row = 0;
  for (; row + 8 <= flags.size(); row += 8) {
    uint64_t eight = 0;
    std::memcpy(&eight, &flags[row], sizeof eight);
    if (eight == 0) continue;
    uint64_t passed = 0;
    for (size_t i = 0; i < 8; ++i) passed |= uint64_t{entries[indices[row + i]]} << (8 * i);
    eight &= passed;
    std::memcpy(&flags[row], &eight, sizeof eight);
  }
  for (; row < flags.size(); ++row) flags[row] &= entries[indices[row]];
}

bool AnyLeft(Flags flags) { return std::memchr(flags.data(), 1, flags.size()) != nullptr; }

}  // namespace

ValueFilter::ValueFilter(const Predicate& predicate, const std::vector<Field>& fields)
    : root_(Plan(predicate, fields)) {}

ValueFilter::Part ValueFilter::Plan(const Predicate& predicate, const std::vector<Field>& fields) {
  using enum Part::Kind;
  if (predicate.op == Op::kAnd || predicate.op == Op::kOr) {
    Part junction{.kind = predicate.op == Op::kAnd ? kAll : kAny};
    for (const Predicate& child : predicate.children) {
      Part part = Plan(child, fields);
      if (part.kind == kPass && junction.kind == kAny) return {};
      if (part.kind == kPass) continue;
      // The two ends of a range share one pass over a dictionary's indices.
      const auto twin = std::ranges::find_if(junction.children, [&](const Part& other) {
        return other.kind == kColumn && other.column == part.column;
      });
      if (junction.kind == kAll && part.kind == kColumn && twin != junction.children.end()) {
        twin->tests.append_range(part.tests);
      } else {
        junction.children.push_back(std::move(part));
      }
    }
    return junction.children.empty() ? Part{} : junction;
  }
  if (predicate.field == kNoFieldId || tests_ == kMostTests) return {};
  const auto field = std::ranges::find(fields, predicate.field, &Field::id);
  if (field == fields.end() || !CanTest(predicate, field->type)) return {};
  ++tests_;
  return {
      .kind = kColumn, .tests = {predicate}, .column = static_cast<size_t>(field - fields.begin())};
}

void ValueFilter::Apply(Part& part, const ColumnAt& column, std::span<uint8_t> flags) {
  using enum Part::Kind;
  if (part.kind == kPass || !AnyLeft(flags)) return;
  if (part.kind == kAll) {
    for (Part& child : part.children) Apply(child, column, flags);
  } else if (part.kind == kAny) {
    const std::vector<uint8_t> before(flags.begin(), flags.end());
    std::ranges::fill(flags, 0);
    for (Part& child : part.children) {
      std::vector<uint8_t> passed = before;
      Apply(child, column, passed);
      std::ranges::transform(flags, passed, flags.begin(), std::bit_or<uint8_t>());
    }
  } else if (const ColumnRows& rows = column(part.column); rows.indices.empty()) {
    for (const Predicate& test : part.tests) Test(test, *rows.values, flags);
  } else {
    if (part.entries.empty()) {
      part.entries.assign(rows.values->length, 1);
      for (const Predicate& test : part.tests) Test(test, *rows.values, part.entries);
    }
    KeepEntries(part.entries.data(), rows.indices.data(), flags);
  }
}

}  // namespace sandur::datafile
