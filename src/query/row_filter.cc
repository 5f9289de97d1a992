#include "query/row_filter.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <span>

#include "datafile/arrow_bridge.h"

namespace sandur::query {
namespace {

using analyzer::Expr;
using analyzer::Node;
using analyzer::Op;
using ArrayPtr = std::shared_ptr<arrow::Array>;

// In this order AND is the lesser and OR the greater.
constexpr uint8_t kFalse = 0;
constexpr uint8_t kUnknown = 1;
constexpr uint8_t kTrue = 2;
// One for each row.
using Truths = std::vector<uint8_t>;

// A column, or a literal that is not NULL.
struct Operand {
  const Expr* expr = nullptr;
  ArrayPtr array{};
};

constexpr auto kLess = []<typename T>(const T& a, const T& b) {
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(b)) return !std::isnan(a);  // NaN is the greatest.
  }
  return a < b;
};

constexpr auto kEqual = []<typename T>(const T& a, const T& b) {
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(b)) return std::isnan(a);
  }
  return a == b;
};

bool ComparableAsStored(const Type& a, const Type& b) {
  return (a.IsIntegral() && b.IsIntegral()) || (a.kind == b.kind && a.scale == b.scale);
}

bool ChangesNoValue(const Type& from, const Type& to) {
  if (from.kind == TypeKind::kDecimal)
    return ComparableAsStored(from, to) && to.precision >= from.precision;
  return (from.IsIntegral() && to.kind == TypeKind::kLong) ||
         (from.kind == TypeKind::kByte && to.IsIntegral()) ||
         (from.kind == TypeKind::kShort && to.kind == TypeKind::kInt) ||
         (from.kind == TypeKind::kFloat && to.kind == TypeKind::kDouble);
}

// Calls `use` with a function from a row to the operand's value there, as a T.
template <typename T, typename Use>
void WithValues(const Operand& operand, Use use) {
  const auto stored_as = [&]<typename Stored>(Stored) {
    const auto& data = *operand.array->data();
    use([bytes = data.GetValues<char>(1, data.offset * sizeof(Stored))](size_t row) {
      Stored value;
      std::memcpy(&value, bytes + row * sizeof value, sizeof value);
      return T{value};
    });
  };
  constexpr bool kIsText = std::is_same_v<T, std::string_view>;
  if (!operand.array) {
    using Held = std::conditional_t<kIsText, std::string, T>;
    use([value = T(std::get<Held>(operand.expr->literal.value))](size_t) { return value; });
  } else if constexpr (kIsText) {
    use([&strings = static_cast<const arrow::StringArray&>(*operand.array)](size_t row) {
      return strings.GetView(static_cast<int64_t>(row));
    });
  } else if constexpr (std::is_same_v<T, Int128>) {
    stored_as(Int128{});
  } else if constexpr (std::is_same_v<T, double>) {
    operand.array->type_id() == arrow::Type::FLOAT ? stored_as(float{}) : stored_as(double{});
  } else {
    const int width = operand.array->type()->byte_width();
    if (width == 1) stored_as(int8_t{});
    if (width == 2) stored_as(int16_t{});
    if (width == 4) stored_as(int32_t{});
    if (width == 8) stored_as(int64_t{});
  }
}

void MarkNulls(const ArrayPtr& array, uint8_t mark, Truths& truths) {
  if (!array || array->null_count() == 0) return;
  const uint8_t* valid = array->null_bitmap_data();
  const auto offset = static_cast<size_t>(array->offset());
  for (size_t row = 0; row < truths.size(); ++row) {
    if (valid == nullptr || !arrow::bit_util::GetBit(valid, offset + row)) truths[row] = mark;
  }
}

// Each function gives nothing for an expression that it does not know.
class Evaluator {
 public:
  Evaluator(const Node& scan, const Batch& batch) : scan_(scan), batch_(batch) {}

  std::optional<Truths> Evaluate(const Expr& expr) const {
    const analyzer::Exprs& args = expr.args;
    switch (expr.op) {
      case Op::kNot:
        return Map(*args[0], [](uint8_t truth) { return kTrue - truth; });
      case Op::kNullSafeEqual:
        if (!IsTrue(*args[1])) return {};
        return Map(*args[0], [](uint8_t truth) { return truth & kTrue; });
      case Op::kAnd:
      case Op::kOr:
        return Combine(args, expr.op == Op::kAnd, [&](const Expr& arg) { return Evaluate(arg); });
      case Op::kIn:
        return Combine(std::span(args).subspan(1), false,
                       [&](const Expr& item) { return Compare(*args[0], item, kEqual); });
      case Op::kIsNull:
        return IsNull(*args[0]);
      case Op::kEqual:
        return Compare(*args[0], *args[1], kEqual);
      case Op::kLess:
        return Compare(*args[0], *args[1], kLess);
      case Op::kLessOrEqual:
        return Compare(*args[0], *args[1], [](auto a, auto b) { return !kLess(b, a); });
      case Op::kStartsWith:
        return TestText(args, [](auto text, auto part) { return text.starts_with(part); });
      default:
        if (expr.sql != "contains($0, $1)") return {};
        return TestText(args, [](auto text, auto part) { return text.contains(part); });
    }
  }

 private:
  static bool IsTrue(const Expr& expr) {
    return expr.op == Op::kLiteral && expr.literal.value == Value(true);
  }

  template <typename Change>
  std::optional<Truths> Map(const Expr& expr, Change change) const {
    std::optional<Truths> truths = Evaluate(expr);
    if (truths) std::ranges::transform(*truths, truths->begin(), change);
    return truths;
  }

  template <typename Part>
  std::optional<Truths> Combine(std::span<const analyzer::ExprPtr> parts, bool all,
                                Part evaluate) const {
    // The engine searches a long list faster.
    constexpr size_t kMostParts = 32;
    if (parts.size() > kMostParts) return {};
    Truths truths(batch_->num_rows(), all ? kTrue : kFalse);
    for (const analyzer::ExprPtr& part : parts) {
      const std::optional<Truths> more = evaluate(*part);
      if (!more) return {};
      std::ranges::transform(truths, *more, truths.begin(), [all](uint8_t a, uint8_t b) {
        return all ? std::min(a, b) : std::max(a, b);
      });
    }
    return truths;
  }

  std::optional<Truths> IsNull(const Expr& expr) const {
    const ArrayPtr array = ArrayOf(expr);
    if (!array) return {};
    Truths truths(batch_->num_rows(), kFalse);
    MarkNulls(array, kTrue, truths);
    return truths;
  }

  template <typename Test>
  std::optional<Truths> Compare(const Expr& a, const Expr& b, Test test) const {
    using enum TypeKind;
    const TypeKind kind = a.type.kind;
    if (!ComparableAsStored(a.type, b.type)) return {};
    if (kind == kString) return Apply<std::string_view>(a, b, test);
    if (kind == kDecimal) return Apply<Int128>(a, b, test);
    if (kind == kFloat || kind == kDouble) return Apply<double>(a, b, test);
    if (a.type.IsIntegral() || kind == kDate || kind == kTimestamp || kind == kTimestampNtz)
      return Apply<int64_t>(a, b, test);
    return {};
  }

  template <typename Test>
  std::optional<Truths> TestText(const analyzer::Exprs& args, Test test) const {
    if (args[0]->type.kind != TypeKind::kString || args[1]->type.kind != TypeKind::kString)
      return {};
    return Apply<std::string_view>(*args[0], *args[1], test);
  }

  template <typename T, typename Test>
  std::optional<Truths> Apply(const Expr& a, const Expr& b, Test test) const {
    const Operand left{&a, ArrayOf(a)};
    const Operand right{&b, ArrayOf(b)};
    for (const Operand& side : {left, right}) {
      if (!side.array && (side.expr->op != Op::kLiteral || side.expr->literal.null())) return {};
    }
    Truths truths(batch_->num_rows());
    WithValues<T>(left, [&](auto left_at) {
      WithValues<T>(right, [&](auto right_at) {
        const std::span out(truths);
        for (size_t row = 0; row < out.size(); ++row)
          out[row] = test(left_at(row), right_at(row)) ? kTrue : kFalse;
      });
    });
    MarkNulls(left.array, kUnknown, truths);
    MarkNulls(right.array, kUnknown, truths);
    return truths;
  }

  // Null unless the expression has the values of a column, or of a field in one.
  ArrayPtr ArrayOf(const Expr& expr) const {
    if (expr.op == Op::kRelabel ||
        (expr.op == Op::kCast && ChangesNoValue(expr.args[0]->type, expr.type)))
      return ArrayOf(*expr.args[0]);
    if (expr.op == Op::kField) {
      const ArrayPtr parent = ArrayOf(*expr.args[0]);
      if (!parent) return nullptr;
      return Unwrap(static_cast<const arrow::StructArray&>(*parent).GetFlattenedField(expr.index));
    }
    const auto item = std::ranges::find(scan_.items, expr.index, &analyzer::Item::id);
    if (expr.op != Op::kColumn || item == scan_.items.end()) return nullptr;
    return batch_->column(static_cast<int>(item - scan_.items.begin()));
  }

  const Node& scan_;
  const Batch& batch_;
};

}  // namespace

std::optional<std::vector<int64_t>> RowsKept(const Node& filter, const Batch& scanned) {
  const std::optional<Truths> truths =
      Evaluator(*filter.inputs[0], scanned).Evaluate(*filter.condition);
  if (!truths) return std::nullopt;
  std::vector<int64_t> rows;
  const uint8_t* const first = truths->data();
  for (size_t row = 0; row < truths->size(); ++row) {
    const void* kept = std::memchr(first + row, kTrue, truths->size() - row);
    if (kept == nullptr) break;
    row = static_cast<const uint8_t*>(kept) - first;
    rows.push_back(static_cast<int64_t>(row));
  }
  return rows;
}

}  // namespace sandur::query
