#include <algorithm>
#include <unordered_set>

#include "analyzer/binder.h"
#include "analyzer/cast.h"
#include "analyzer/functions.h"
#include "analyzer/operators.h"
#include "analyzer/types.h"
#include "core/text.h"
#include "core/value_text.h"
#include "sql/parser.h"

namespace sandur::analyzer {
namespace {

using enum TypeKind;
using Visibility = NamedColumn::Visibility;

ExprPtr ParameterLiteral(const Parameter& parameter) {
  if (const auto* flag = std::get_if<bool>(&parameter)) return BooleanLiteral(*flag);
  if (const auto* integer = std::get_if<int64_t>(&parameter))
    return Literal({*integer}, Type::Of(kLong));
  if (const auto* real = std::get_if<double>(&parameter))
    return Literal({*real}, Type::Of(kDouble));
  const auto* text = std::get_if<std::string>(&parameter);
  if (text == nullptr) return NullLiteral();
  if (!IsValidUtf8(*text)) throw Error(errc::kInvalidArgument, "a string parameter is not UTF-8");
  return StringLiteral(*text);
}

// As queries see it, and with nothing inside promised not to be NULL.
Type WrittenType(const Type& type) {
  Type seen = IsInterval(type) ? IntervalType(type.kind, UnitsOf(type)) : QueryType(type);
  EditFields(seen.children, [](Field& field) { field.nullable |= field.name != "key"; });
  return seen;
}

class ExprBinder {
 public:
  ExprBinder(Binder& binder, const Scope& scope, TruthUse use = {})
      : binder_(binder), scope_(scope), use_(use) {}

  ExprPtr operator()(const sql::Literal& literal) const {
    return Literal({literal.value}, WrittenType(literal.type));
  }

  ExprPtr operator()(const sql::TypedLiteral& literal) const {
    if (auto value = ParseValue(literal.text, literal.type, binder_.zone())) {
      return Literal({std::move(*value)}, literal.type);
    }
    throw Error(errc::kInvalidTypedLiteral,
                Format("{} is not a valid {}", QuoteString(literal.text), TypeName(literal.type)));
  }

  ExprPtr ParameterValue(const Parameter& parameter) const {
    const auto* literal = std::get_if<SqlLiteral>(&parameter);
    if (literal == nullptr) return ParameterLiteral(parameter);
    std::string problem = "it is an expression";
    try {
      const sql::ExprPtr parsed = sql::ParseExpression(literal->text);
      if (const auto* plain = std::get_if<sql::Literal>(&parsed->node)) return (*this)(*plain);
      if (const auto* typed = std::get_if<sql::TypedLiteral>(&parsed->node)) return (*this)(*typed);
    } catch (const Error& error) {
      problem = error.message();
    }
    throw Error(errc::kInvalidArgument,
                Format("the parameter {} is not a literal: {}", literal->text, problem));
  }

  ExprPtr operator()(const sql::ColumnRef& column) const {
    if (const auto match = scope_.Find(column.parts)) {
      ExprPtr expr = match->column->expr;
      binder_.effort.CountCopies(expr->size - 1);
      for (size_t i = match->parts; i < column.parts.size(); ++i)
        expr = FieldOf(expr, column.parts[i]);
      return expr;
    }
    const std::string name = ToLower(Join(column.parts, "."));
    if (name == "current_date" || name == "current_timestamp") return CallNamed(name, {});
    if (name == "grouping__id" && scope_.allows_aggregates) return CallNamed("grouping_id", {});
    throw scope_.Unresolved(column.parts);
  }

  ExprPtr operator()(const sql::Star& /*star*/) const {
    throw Error(errc::kInvalidQuery, "`*` cannot be used here");
  }

  ExprPtr operator()(const sql::ParameterRef& parameter) const {
    const auto& [positional, named] = binder_.environment().parameters;
    if (parameter.name.empty() && parameter.index < positional.size()) {
      return ParameterValue(positional[parameter.index]);
    }
    if (const auto found = named.find(parameter.name); found != named.end()) {
      return ParameterValue(found->second);
    }
    const std::string name =
        parameter.name.empty() ? Format("number {}", parameter.index + 1) : ":" + parameter.name;
    throw Error(errc::kUnboundSqlParameter, Format("parameter {} has no value", name));
  }

  ExprPtr operator()(const sql::Default& /*keyword*/) const {
    return (*this)(sql::ColumnRef{{"DEFAULT"}});
  }
  ExprPtr operator()(const sql::FieldAccess& access) const {
    return FieldOf(Bind(access.base), access.field);
  }

  ExprPtr operator()(const sql::Subscript& access) const {
    ExprPtr base = Bind(access.base);
    return ElementOf(std::move(base), Bind(access.index));
  }

  ExprPtr operator()(const sql::Unary& unary) const {
    using enum sql::UnaryOp;
    ExprPtr operand = unary.op == kNot ? BindTest(*unary.operand, true) : Bind(unary.operand);
    switch (unary.op) {
      case kNot:
        return Not(operand);
      case kNegate:
        return Negate(operand);
      case kPlus:
        return CallNamed("positive", {operand});
      case kBitNot:
        return CallNamed("~", {operand});
      case kIsNull:
        return IsNullTest(operand);
      case kIsNotNull:
        return Not(IsNullTest(operand));
      case kIsTrue:
      case kIsFalse:
        break;
    }
    return Comparison(Op::kNullSafeEqual, AsCondition(operand, "IS TRUE or IS FALSE"),
                      BooleanLiteral(unary.op == kIsTrue));
  }

  ExprPtr operator()(const sql::Binary& binary) const {
    using enum sql::BinaryOp;
    const ExprPtr left = BindSide(binary.op, *binary.left, *binary.right);
    const ExprPtr right = BindSide(binary.op, *binary.right, *binary.left);
    switch (binary.op) {
      case kAdd:
        return Calculate(Arithmetic::kAdd, left, right);
      case kSubtract:
        return Calculate(Arithmetic::kSubtract, left, right);
      case kMultiply:
        return Calculate(Arithmetic::kMultiply, left, right);
      case kDivide:
        return Calculate(Arithmetic::kDivide, left, right);
      case kModulo:
        return Calculate(Arithmetic::kModulo, left, right);
      case kIntegerDivide:
        return Calculate(Arithmetic::kIntegerDivide, left, right);
      case kConcat:
        return CallNamed("concat", {left, right});
      case kBitAnd:
        return CallNamed("&", {left, right});
      case kBitOr:
        return CallNamed("|", {left, right});
      case kBitXor:
        return CallNamed("^", {left, right});
      case kShiftLeft:
        return CallNamed("shiftleft", {left, right});
      case kShiftRight:
        return CallNamed("shiftright", {left, right});
      case kShiftRightUnsigned:
        return CallNamed("shiftrightunsigned", {left, right});
      case kEqual:
        return Comparison(Op::kEqual, left, right);
      case kNotEqual:
        return Not(Comparison(Op::kEqual, left, right));
      case kNullSafeEqual:
        return Comparison(Op::kNullSafeEqual, left, right);
      case kLess:
        return Comparison(Op::kLess, left, right);
      case kLessOrEqual:
        return Comparison(Op::kLessOrEqual, left, right);
      case kGreater:
        return Comparison(Op::kLess, right, left);
      case kGreaterOrEqual:
        break;
    }
    return Comparison(Op::kLessOrEqual, right, left);
  }

  ExprPtr operator()(const sql::Logical& logical) const {
    Exprs operands;
    operands.reserve(logical.operands.size());
    for (const sql::ExprPtr& operand : logical.operands) operands.push_back(BindTest(*operand));
    return Logical(logical.op == sql::LogicalOp::kAnd ? Op::kAnd : Op::kOr, std::move(operands));
  }

  ExprPtr operator()(const sql::Between& between) const {
    const ExprPtr value = Bind(between.value);
    if (value->nondeterministic) {
      throw Unsupported("BETWEEN on a random value").Hint("Compute it in a subquery.");
    }
    return Logical(Op::kAnd, {Comparison(Op::kLessOrEqual, Bind(between.low), value),
                              Comparison(Op::kLessOrEqual, value, Bind(between.high))});
  }

  ExprPtr operator()(const sql::InList& in) const {
    Exprs operands = {Bind(in.value)};
    for (const sql::ExprPtr& item : in.list) operands.push_back(Bind(item));
    return In(std::move(operands));
  }

  ExprPtr operator()(const sql::InSubquery& in) const { return BindIn(binder_, in, scope_, use_); }

  ExprPtr operator()(const sql::Exists& exists) const {
    return BindExists(binder_, *exists.query, scope_);
  }

  ExprPtr operator()(const sql::ScalarSubquery& scalar) const {
    return BindScalar(binder_, *scalar.query, scope_);
  }

  ExprPtr operator()(const sql::Like& like) const {
    const ExprPtr value = Bind(like.value);
    const ExprPtr pattern = Bind(like.pattern);
    if (like.kind == sql::LikeKind::kRlike) return CallNamed("rlike", {value, pattern});
    return CallNamed(like.kind == sql::LikeKind::kLike ? "like" : "ilike",
                     {value, pattern, StringLiteral(like.escape)});
  }

  ExprPtr operator()(const sql::Case& choice) const {
    const ExprPtr operand = choice.operand ? Bind(choice.operand) : nullptr;
    Exprs conditions;
    Exprs results;
    for (const auto& [condition, result] : choice.branches) {
      conditions.push_back(operand ? Comparison(Op::kEqual, operand, Bind(condition))
                                   : Bind(condition));
      results.push_back(Bind(result));
    }
    if (choice.otherwise) results.push_back(Bind(choice.otherwise));
    return Case(conditions, std::move(results));
  }

  ExprPtr operator()(const sql::Cast& cast) const {
    const ExprPtr operand = Bind(cast.operand);
    const Type type = WrittenType(cast.type);
    ExprPtr result = cast.is_try ? TryCast(operand, type) : Cast(operand, type);
    if (!IsLiteral(result) || !type.IsIntegral()) return result;
    // Beside a decimal, a cast integer counts with all the digits of its type, unlike a literal.
    return KernelCall([](const Arguments& args) { return args[0]; }, {std::move(result)}, type);
  }

  ExprPtr operator()(const sql::Row& row) const {
    std::vector<std::string> names;
    Exprs fields;
    for (const sql::NamedExpr& item : row.fields) {
      const auto& node = item.value->node;
      const bool named = item.alias || std::holds_alternative<sql::ColumnRef>(node) ||
                         std::holds_alternative<sql::FieldAccess>(node) ||
                         std::holds_alternative<sql::Star>(node);
      for (const NamedColumn& column : BindItem(binder_, item, scope_)) {
        names.push_back(named ? column.name : Format("col{}", names.size() + 1));
        fields.push_back(column.expr);
      }
    }
    return MakeStruct(names, std::move(fields));
  }

  ExprPtr operator()(const sql::Lambda& /*lambda*/) const {
    throw Error(errc::kInvalidQuery,
                "a lambda can only be the argument of a function that takes one");
  }
  ExprPtr operator()(const sql::FunctionCall& call) const {
    return BindCall(binder_, call, scope_);
  }

  // An operand of AND, OR or, if it `negates`, NOT.
  ExprPtr BindTest(const sql::Expr& expr, bool negates = false) const {
    const Effort::Level level(binder_.effort);
    const ExprBinder inner(binder_, scope_, {use_.negated != negates, use_.in_condition});
    return Located(expr.span, [&] { return std::visit(inner, expr.node); });
  }

 private:
  // Spark reads `test = false` as NOT test.
  ExprPtr BindSide(sql::BinaryOp op, const sql::Expr& side, const sql::Expr& other) const {
    const auto* literal = std::get_if<sql::Literal>(&other.node);
    const bool* flag = literal == nullptr ? nullptr : std::get_if<bool>(&literal->value);
    if (flag == nullptr || (op != sql::BinaryOp::kEqual && op != sql::BinaryOp::kNotEqual))
      return BindExpr(binder_, side, scope_);
    return BindTest(side, *flag != (op == sql::BinaryOp::kEqual));
  }

  ExprPtr Bind(const sql::ExprPtr& expr) const { return BindExpr(binder_, *expr, scope_); }

  ExprPtr CallNamed(std::string name, Exprs args) const {
    return BindFunction({std::move(name), std::move(args), binder_.environment(), binder_.zone()});
  }

  Binder& binder_;
  const Scope& scope_;
  TruthUse use_;
};

// `*`, a table's columns or a struct's fields.
std::vector<NamedColumn> ExpandStar(Binder& binder, const sql::Star& star, const Scope& scope) {
  std::vector<NamedColumn> columns;
  if (scope.columns != nullptr) {
    // Under USING, a table's own key columns come first.
    for (const Visibility wanted : {Visibility::kQualified, Visibility::kVisible}) {
      if (wanted == Visibility::kQualified && star.qualifier.empty()) continue;
      for (const NamedColumn& column : scope.columns->all()) {
        if (column.visibility != wanted || !HasQualifier(column, star.qualifier)) continue;
        columns.push_back(column);
        columns.back().visibility = Visibility::kVisible;
      }
    }
  }
  if (!columns.empty()) return columns;
  if (star.qualifier.empty()) throw Error(errc::kInvalidQuery, "`*` needs a FROM clause");
  const ExprPtr base = ExprBinder(binder, scope)(sql::ColumnRef{star.qualifier});
  if (base->type.kind != kStruct)
    throw Mismatch("only a table or a struct can be expanded with `.*`");
  for (size_t i = 0; i < base->type.children.size(); ++i) {
    columns.push_back({base->type.children[i].name, FieldAt(base, i)});
  }
  return columns;
}

// As in Spark, a struct that is NULL becomes one of NULL fields.
ExprPtr WithoutField(const ExprPtr& base, std::span<const std::string> path) {
  if (base->type.kind != kStruct) throw Mismatch("EXCEPT can remove fields only from a struct");
  const auto removed = static_cast<size_t>(FieldOf(base, path[0])->index);
  std::vector<std::string> names;
  Exprs fields;
  for (size_t i = 0; i < base->type.children.size(); ++i) {
    if (i == removed && path.size() == 1) continue;
    // An earlier name of the list may have taken the struct apart already.
    const bool packed = base->sql.starts_with("struct_pack(");
    const ExprPtr field = packed ? base->args[i] : FieldAt(base, i);
    names.push_back(base->type.children[i].name);
    fields.push_back(i == removed ? WithoutField(field, path.subspan(1)) : field);
  }
  if (fields.empty()) throw Unsupported("removing every field of a struct");
  return MakeStruct(names, std::move(fields));
}

void RemoveExcepted(std::vector<NamedColumn>& columns, const std::vector<sql::Name>& names) {
  const Columns candidates(columns);
  std::unordered_set<ExprPtr> removed;
  for (const sql::Name& name : names) {
    const auto match = candidates.Find(name.parts);
    if (!match) throw Scope{"EXCEPT", &candidates}.Unresolved(name.parts).At(name.span);
    NamedColumn& column = columns[match->column - candidates.all().data()];
    const auto path = std::span(name.parts).subspan(match->parts);
    if (path.empty()) {
      removed.insert(column.expr);
    } else if (!removed.contains(column.expr)) {
      column = {column.name, Located(name.span, [&] { return WithoutField(column.expr, path); })};
    }
  }
  std::erase_if(columns, [&](const NamedColumn& column) { return removed.contains(column.expr); });
}

}  // namespace

ExprPtr BindExpr(Binder& binder, const sql::Expr& expr, const Scope& scope) {
  const Effort::Level level(binder.effort);
  return Located(expr.span, [&] { return std::visit(ExprBinder(binder, scope), expr.node); });
}

ExprPtr BindCondition(Binder& binder, const sql::Expr& expr, const Scope& scope) {
  return Located(expr.span, [&] {
    const ExprPtr test = ExprBinder(binder, scope, {.in_condition = true}).BindTest(expr);
    return Fold(AsCondition(test, scope.clause), binder.zone());
  });
}

Datum BindConstant(Binder& binder, const sql::Expr& expr, const Type& type, const char* clause) {
  return Located(expr.span, [&] {
    const ExprPtr given = BindExpr(binder, expr, {.clause = clause, .allows_subqueries = false});
    const bool fits = type.IsIntegral() ? given->type.IsIntegral() : !given->type.IsNumeric();
    if (!fits)
      throw Mismatch(Format("{} needs {}, not {}", clause, TypeName(type), TypeName(given->type)));
    const ExprPtr value = FoldOrThrow(Cast(FoldOrThrow(given, binder.zone()), type), binder.zone());
    if (!IsLiteral(value))
      throw Unsupported(Format("this expression in {}", clause)).Hint("Write a literal.");
    if (value->literal.null())
      throw Error(errc::kInvalidQuery, Format("{} cannot be NULL", clause));
    return value->literal;
  });
}

std::vector<NamedColumn> BindItem(Binder& binder, const sql::NamedExpr& item, const Scope& scope) {
  const sql::Expr& expr = *item.value;
  if (!item.aliases.empty()) {
    throw Error(errc::kInvalidQuery, "only a generator, such as explode, takes a list of aliases")
        .At(item.aliases[0].span);
  }
  if (const auto* star = std::get_if<sql::Star>(&expr.node)) {
    return Located(expr.span, [&] {
      std::vector<NamedColumn> columns = ExpandStar(binder, *star, scope);
      if (!star->except.empty()) RemoveExcepted(columns, star->except);
      return columns;
    });
  }
  NamedColumn column{"", BindExpr(binder, expr, scope)};
  if (const auto* name = std::get_if<sql::ColumnRef>(&expr.node)) {
    const auto match = scope.Find(name->parts);
    if (match && match->parts == name->parts.size()) column = *match->column;
    column.name = match ? name->parts.back() : ToLower(name->parts.back());
    if (!match && column.name != "grouping__id") column.name += "()";
  } else if (!item.alias) {
    column.name = ColumnName(expr);
  }
  column.visibility = Visibility::kVisible;
  if (item.alias) {
    column.name = item.alias->text;
    column.qualifier.clear();
  }
  return {column};
}

}  // namespace sandur::analyzer
