#pragma once

#include <compare>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/time_zone.h"
#include "core/type.h"

namespace sandur::analyzer {

// A value of any type. A nested one that is not NULL has `value` true and holds a struct's fields,
// an array's elements or a map's entries, each a struct of key and value.
struct Datum {
  Value value{};
  std::vector<Datum> items{};

  static Datum Nested(std::vector<Datum> items) { return {true, std::move(items)}; }

  bool null() const { return IsNull(value); }
  bool flag() const { return std::get<bool>(value); }
  int64_t integer() const { return std::get<int64_t>(value); }
  double real() const { return std::get<double>(value); }
  Int128 unscaled() const { return std::get<Int128>(value); }
  const std::string& text() const { return std::get<std::string>(value); }

  bool operator==(const Datum&) const = default;
};

// Spark's order, with NULL first at every depth.
std::weak_ordering Compare(const Datum& a, const Datum& b);

struct DatumLess {
  bool operator()(const Datum& a, const Datum& b) const { return Compare(a, b) < 0; }
};

struct Expr;

// One row's arguments to a kernel.
struct Arguments {
  std::span<const Datum* const> values;
  const Expr& call;
  const TimeZone& zone;

  size_t size() const { return values.size(); }
  const Datum& operator[](size_t index) const { return *values[index]; }
  const Type& type(size_t index) const;
  const Type& result_type() const;
};

// Computes a function by Spark's rules. The analyzer folds constants with it, and the engine runs
// it over vectors, from many threads at once.
using Kernel = Datum (*)(const Arguments&);

}  // namespace sandur::analyzer
