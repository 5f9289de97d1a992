#include "fuzz/sql_values.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <map>
#include <stdexcept>

#include "analyzer/types.h"
#include "core/text.h"

namespace sandur::fuzz {
namespace {

using analyzer::Datum;
using analyzer::ExprPtr;
using analyzer::Node;
using enum TypeKind;

constexpr auto kTexts = std::to_array<std::string_view>(
    {"", " ", "a", "Hello World", " größe 雪 😀", "12", "-1e999", "100%", "\\", "(a)|", "$1", "a,b",
     "2024-02-29 13:14:15.678901", "yyyy-MM-dd", "UTC", R"({"a": [1, {"b": null}]})", "$.a[1]"});
constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr std::array kReals = {
    0.0,    -0.0,    0.5,       -2.5,       0x1p31,
    0x1p63, 0x1p127, kInfinity, -kInfinity, std::numeric_limits<double>::quiet_NaN()};

Int128 MostUnscaled(const Type& decimal) {
  Int128 power = 1;
  for (int digit = 0; digit < decimal.precision; ++digit) power *= 10;
  return power - 1;
}

int64_t MostOf(const Type& type) {
  if (type.IsIntegral()) return INT64_MAX >> (64 - analyzer::IntegerBits(type));
  return type.kind == kDate || type.kind == kYearMonthInterval ? INT32_MAX : INT64_MAX;
}

bool IsScalarOf(const Value& value, const Type& type) {
  switch (type.kind) {
    case kNull:
      return false;
    case kBoolean:
      return std::holds_alternative<bool>(value);
    case kFloat:
    case kDouble:
      return std::holds_alternative<double>(value);
    case kDecimal: {
      const auto* unscaled = std::get_if<Int128>(&value);
      return unscaled != nullptr && *unscaled <= MostUnscaled(type) &&
             *unscaled >= -MostUnscaled(type);
    }
    case kString:
    case kBinary:
    case kUuid:
    case kFixed: {
      const auto* text = std::get_if<std::string>(&value);
      return text != nullptr && (type.kind != kString || IsValidUtf8(*text));
    }
    default: {
      const auto* integer = std::get_if<int64_t>(&value);
      return integer != nullptr && *integer <= MostOf(type) && *integer >= -MostOf(type) - 1;
    }
  }
}

bool IsValueOf(const Datum& datum, const Type& type) {
  if (datum.null()) return datum.items.empty();
  if (type.kind == kVariant) return true;
  if (!type.IsNested()) return IsScalarOf(datum.value, type);
  const auto fills_fields = [&](const Datum& row) {
    return std::ranges::equal(row.items, type.children, IsValueOf, {}, &Field::type);
  };
  if (type.kind == kStruct) return fills_fields(datum);
  return std::ranges::all_of(datum.items, [&](const Datum& item) {
    if (type.kind == kArray) return IsValueOf(item, type.children[0].type);
    return fills_fields(item) && !item.items[0].null();
  });
}

class KernelRunner {
 public:
  KernelRunner(const TimeZone& zone, EdgeValues& values) : zone_(zone), values_(values) {}

  void Visit(const Node& node) {
    for (const analyzer::NodePtr& input : node.inputs) Visit(*input);
    for (const analyzer::Item& item : node.items) {
      const Type& type = item.expr->type;
      const ExprPtr value =
          node.kind == Node::Kind::kScan ? Literal(values_.Of(type), type) : Run(item.expr);
      // The expression of the other kinds is not the column's value.
      if (IsLiteral(value) && (node.kind == Node::Kind::kScan || node.kind == Node::Kind::kProject))
        columns_[item.id] = value;
    }
    for (const analyzer::Exprs& row : node.rows) {
      for (const ExprPtr& cell : row) Run(cell);
    }
    for (const analyzer::SortKey& key : node.order) Run(key.expr);
    if (node.condition) Run(node.condition);
  }

 private:
  ExprPtr Run(const ExprPtr& expr) {
    if (expr->subquery) Visit(*expr->subquery);
    if (expr->op == analyzer::Op::kColumn && columns_.contains(expr->index))
      return columns_.at(expr->index);
    analyzer::Exprs args;
    args.reserve(expr->args.size());
    for (const ExprPtr& arg : expr->args) args.push_back(Run(arg));
    ExprPtr result = WithArgs(*expr, std::move(args));
    if (std::ranges::all_of(result->args, analyzer::IsLiteral)) result = Fold(result, zone_);
    if (!IsLiteral(result) || IsValueOf(result->literal, result->type)) return result;
    throw std::logic_error("a value is not of its type, " + analyzer::TypeName(result->type));
  }

  const TimeZone& zone_;
  EdgeValues& values_;
  std::map<analyzer::ColumnId, ExprPtr> columns_;
};

}  // namespace

int64_t EdgeValues::Within(int64_t most) {
  const auto edges = std::to_array<int64_t>({0, 1, -1, 2, 3, -7, 38, 100, most, -most, -most - 1});
  return edges.at(random_() % edges.size());
}

Value EdgeValues::Scalar(const Type& type) {
  if (type.kind == kBoolean) return OneIn(2);
  if (type.IsFloating()) return kReals.at(random_() % kReals.size());
  if (type.kind == kString || type.kind == kBinary)
    return std::string(kTexts.at(random_() % kTexts.size()));
  if (type.kind == kDecimal)
    return OneIn(2) ? Int128{Within(8) % 10} : MostUnscaled(type) * (OneIn(2) ? 1 : -1);
  if (type.kind == kTime) return int64_t{OneIn(2) ? 0 : 86'399'999'999};
  if (type.kind == kNull || type.kind == kVariant || type.kind == kUuid || type.kind == kFixed)
    return {};
  return Within(MostOf(type));
}

Datum EdgeValues::Of(const Type& type, bool nullable) {
  if (nullable && OneIn(8)) return {};
  if (!type.IsNested()) return {Scalar(type)};
  std::vector<Datum> items;
  if (type.kind == kArray) {
    const Field& element = type.children[0];
    // Several nested ones at each level would make a huge value.
    for (const size_t count = random_() % (element.type.IsNested() ? 2 : 4); items.size() < count;)
      items.push_back(Of(element.type, element.nullable));
    return Datum::Nested(std::move(items));
  }
  for (const Field& field : type.children) items.push_back(Of(field.type, field.nullable));
  if (type.kind == kStruct) return Datum::Nested(std::move(items));
  return items[0].null() ? Datum::Nested({}) : Datum::Nested({Datum::Nested(std::move(items))});
}

void RunKernels(const analyzer::Plan& plan, EdgeValues& values) {
  KernelRunner(plan.zone, values).Visit(*plan.root);
}

}  // namespace sandur::fuzz
