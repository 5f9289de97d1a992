#include <algorithm>

#include "analyzer/cast.h"
#include "analyzer/pushdown.h"
#include "analyzer/types.h"
#include "core/text.h"

namespace sandur::analyzer {
namespace {

using Test = Predicate::Op;

// Looks through projections and changes of name.
const Expr& Defined(const Expr& expr, const Definitions& definitions) {
  if (expr.op == Op::kRelabel) return Defined(*expr.args[0], definitions);
  const auto found = expr.op == Op::kColumn ? definitions.find(expr.index) : definitions.end();
  return found == definitions.end() ? expr : Defined(*found->second, definitions);
}

// A query sees a CHAR padded, but a file may hold it with fewer spaces or none.
Predicate TestChar(Test test, const Field& field, const std::vector<Value>& values) {
  constexpr size_t kMostSpellings = 100'000;
  std::vector<Value> spellings;
  for (const Value& value : values) {
    std::string text = std::get<std::string>(value);
    const auto length = static_cast<int64_t>(CountCodePoints(text));
    const auto is_below_space = [](unsigned char byte) { return byte < ' '; };
    if (test == Test::kStartsWith
            ? text.ends_with(' ')
            : length != field.type.length || std::ranges::any_of(text, is_below_space) ||
                  spellings.size() + length > kMostSpellings) {
      return Predicate::Opaque();
    }
    for (spellings.emplace_back(text); text.ends_with(' '); spellings.emplace_back(text))
      text.pop_back();
  }
  const auto of_values = [&](Test op) { return Predicate::Test(op, field, values); };
  const auto of_spellings = [&](Test op) { return Predicate::Test(op, field, spellings); };
  if (spellings.size() == values.size()) return of_values(test);
  if (test == Test::kLess)
    return Predicate::And({of_values(Test::kLess), of_spellings(Test::kNotIn)});
  if (test == Test::kGreaterOrEqual)
    return Predicate::Or({of_values(Test::kGreater), of_spellings(Test::kIn)});
  return test == Test::kIn || test == Test::kNotIn ? of_spellings(test) : of_values(test);
}

class Translator {
 public:
  Translator(const Node& scan, const Definitions& definitions, const TimeZone& zone)
      : scan_(scan), definitions_(definitions), zone_(zone) {}

  // The rows for which `expr` is `truth`, rather than its opposite or NULL.
  Predicate When(const Expr& expr, bool truth) const {
    const Exprs& args = expr.args;
    switch (expr.op) {
      case Op::kLiteral:
        return Predicate::Constant(!expr.literal.null() && expr.literal.flag() == truth);
      case Op::kNot:
        return When(*args[0], !truth);
      case Op::kAnd:
      case Op::kOr:
        return Junction(expr, truth);
      case Op::kIsNull:
        return Leaf(truth ? Test::kIsNull : Test::kNotNull, *args[0], {});
      case Op::kIn:
        return Among(*args[0], std::span(args).subspan(1), truth);
      case Op::kEqual:
      case Op::kNullSafeEqual:
      case Op::kLess:
      case Op::kLessOrEqual:
        return Compared(expr, truth);
      case Op::kStartsWith:
        if (!truth || !IsLiteral(args[1]) || args[1]->literal.null()) return Predicate::Opaque();
        return Leaf(Test::kStartsWith, *args[0], {args[1]->literal});
      default:
        return Leaf(Test::kIn, expr, {{truth}});
    }
  }

 private:
  Predicate Junction(const Expr& expr, bool truth) const {
    std::vector<Predicate> parts;
    parts.reserve(expr.args.size());
    for (const ExprPtr& arg : expr.args) parts.push_back(When(*arg, truth));
    return (expr.op == Op::kAnd) == truth ? Predicate::And(std::move(parts))
                                          : Predicate::Or(std::move(parts));
  }

  Predicate Among(const Expr& column, std::span<const ExprPtr> list, bool truth) const {
    if (!std::ranges::all_of(list, IsLiteral)) return Predicate::Opaque();
    std::vector<Datum> values;
    for (const ExprPtr& item : list) {
      if (!item->literal.null()) values.push_back(item->literal);
    }
    if (values.empty() || (!truth && values.size() < list.size()))
      return Predicate::Constant(false);
    return Leaf(truth ? Test::kIn : Test::kNotIn, column, values);
  }

  Predicate Compared(const Expr& expr, bool truth) const {
    const bool column_first = IsLiteral(expr.args[1]);
    const Expr& column = *expr.args[column_first ? 0 : 1];
    const ExprPtr& value = expr.args[column_first ? 1 : 0];
    if (!IsLiteral(value)) return Predicate::Opaque();
    if (expr.op == Op::kNullSafeEqual) {
      if (value->literal.null()) return Leaf(truth ? Test::kIsNull : Test::kNotNull, column, {});
      if (!truth)
        return Predicate::Or({Leaf(Test::kIsNull, column, {}), Among(column, {&value, 1}, false)});
    }
    if (expr.op == Op::kEqual || expr.op == Op::kNullSafeEqual)
      return Among(column, {&value, 1}, truth);
    if (value->literal.null()) return Predicate::Constant(false);
    const bool strict = (expr.op == Op::kLess) == truth;
    if (column_first == truth)
      return Leaf(strict ? Test::kLess : Test::kLessOrEqual, column, {value->literal});
    return Leaf(strict ? Test::kGreater : Test::kGreaterOrEqual, column, {value->literal});
  }

  // Whether the cast never fails, and keeps distinct values distinct and in order.
  bool KeepsOrder(const Type& from, const Type& to) const {
    return IsWidening(from, to) || (from.kind == TypeKind::kDate && IsTimestamp(to) &&
                                    (to.kind == TypeKind::kTimestampNtz || zone_.IsUtc()));
  }

  // `values` have the type of `tested`.
  Predicate Leaf(Test test, const Expr& tested, std::vector<Datum> values) const {
    const Expr& expr = Defined(tested, definitions_);
    if (expr.op == Op::kCast && KeepsOrder(expr.args[0]->type, expr.type)) {
      for (Datum& value : values) {
        if (!CastsExactly(value, expr.type, expr.args[0]->type, zone_)) return Predicate::Opaque();
        value = CastValue(value, expr.type, expr.args[0]->type, zone_);
      }
      return Leaf(test, *expr.args[0], std::move(values));
    }
    const Field* field = SourceField(expr, scan_, definitions_);
    if (field == nullptr || field->type.IsNested() || field->type.kind == TypeKind::kVariant)
      return Predicate::Opaque();
    // Not every string is a uuid, nor every binary of the fixed length.
    if (!values.empty() && field->type.kind != expr.type.kind) return Predicate::Opaque();
    std::vector<Value> scalars;
    scalars.reserve(values.size());
    for (Datum& value : values) scalars.push_back(std::move(value.value));
    const bool is_padded = field->type.declared == Declared::kChar && expr.op == Op::kColumn;
    if (is_padded) return TestChar(test, *field, scalars);
    return Predicate::Test(test, *field, std::move(scalars));
  }

  const Node& scan_;
  const Definitions& definitions_;
  const TimeZone& zone_;
};

}  // namespace

const Field* SourceField(const Expr& expr, const Node& scan, const Definitions& definitions) {
  const Expr& defined = Defined(expr, definitions);
  if (defined.op == Op::kField) {
    const Field* parent = SourceField(*defined.args[0], scan, definitions);
    return parent == nullptr ? nullptr : &parent->type.children[defined.index];
  }
  if (defined.op != Op::kColumn) return nullptr;
  const auto item = std::ranges::lower_bound(scan.items, defined.index, {}, &Item::id);
  if (item == scan.items.end() || item->id != defined.index) return nullptr;
  return &scan.source->schema().fields[scan.source_columns[item - scan.items.begin()]];
}

Predicate ToPredicate(const Expr& condition, const Node& scan, const Definitions& definitions,
                      const TimeZone& zone) {
  return Translator(scan, definitions, zone).When(condition, true);
}

}  // namespace sandur::analyzer
