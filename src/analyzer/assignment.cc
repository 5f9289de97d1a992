#include "analyzer/assignment.h"

#include <algorithm>

#include "analyzer/cast.h"
#include "analyzer/types.h"
#include "core/text.h"
#include "sql/parser.h"

namespace sandur::analyzer {
namespace {

using enum TypeKind;

Error Incompatible(const std::string& path, std::string_view problem) {
  return {errc::kIncompatibleDataForTable, Format("cannot write column `{}`: {}", path, problem)};
}

bool MayAssignScalar(const Type& from, const Type& to, AssignmentRules rules) {
  if (from.kind == kNull || (from.kind == to.kind && !from.IsNested())) return true;
  if (from.IsNumeric() && to.IsNumeric()) return true;
  if (to.kind == kTime) return from.kind == kString && rules.literal;
  if (IsPointInTime(to)) return IsPointInTime(from) || (from.kind == kString && rules.literal);
  return to.kind == kString && !from.IsNested() && rules.policy == AssignmentPolicy::kAnsi;
}

// Throws unless `from` may be written to `to`. Returns `from` with its struct fields in the order
// of `to`, and any that it lacks added as NULL.
Type Align(const Type& from, const Type& to, const std::string& path, AssignmentRules rules) {
  if (!from.IsNested() || from.kind != to.kind) {
    if (MayAssignScalar(from, to, rules)) return from;
    throw Incompatible(path, Format("it is {} and the value is {}", ToUpper(TypeName(to)),
                                    ToUpper(TypeName(from))))
        .Hint("Convert the value with CAST, if that is what you mean.");
  }
  const bool by_name = rules.by_name && from.kind == kStruct;
  if (by_name) {
    CheckUniqueNames(from.children);
    for (const Field& given : from.children) {
      if (!IndexOfName(to.children, given.name))
        throw Incompatible(path, Format("it has no field `{}`", given.name));
    }
  } else if (from.children.size() != to.children.size()) {
    throw Incompatible(path, Format("it has {} fields and the value has {}", to.children.size(),
                                    from.children.size()));
  }
  Type aligned = Type::Of(from.kind);
  for (size_t i = 0; i < to.children.size(); ++i) {
    const Field& wanted = to.children[i];
    const auto index = by_name ? IndexOfName(from.children, wanted.name) : i;
    if (!index && rules.needs_every_field) {
      throw Incompatible(path, Format("the value has no field `{}`", wanted.name))
          .Hint("Give every field by name, with named_struct.");
    }
    Field child = index ? from.children[*index] : Field{wanted.name, {}};
    child.type = Align(child.type, wanted.type, path + "." + wanted.name, rules);
    aligned.children.push_back(std::move(child));
  }
  return aligned;
}

Datum Reorder(const Datum& value, const Type& from, const Type& to) {
  if (value.null() || !from.IsNested()) return value;
  const auto child = [&](const Datum& item, size_t i) {
    return Reorder(item, from.children[i].type, to.children[i].type);
  };
  Datum result = Datum::Nested({});
  if (from.kind == kStruct) {
    for (const Field& wanted : to.children) {
      const auto found = std::ranges::find(from.children, wanted.name, &Field::name);
      result.items.push_back(
          found == from.children.end()
              ? Datum{}
              : Reorder(value.items[found - from.children.begin()], found->type, wanted.type));
    }
    return result;
  }
  for (const Datum& item : value.items) {
    result.items.push_back(from.kind == kArray
                               ? child(item, 0)
                               : Datum::Nested({child(item.items[0], 0), child(item.items[1], 1)}));
  }
  return result;
}

void CheckUnchanged(const Datum& value, const Type& from, const Type& to, const TimeZone& zone) {
  if (value.null() || from.kind == kString) return;
  for (size_t i = 0; i < value.items.size(); ++i) {
    if (from.kind == kMap) {
      CheckUnchanged(value.items[i], Type::Struct(from.children), Type::Struct(to.children), zone);
    } else {
      const size_t child = from.kind == kStruct ? i : 0;
      CheckUnchanged(value.items[i], from.children[child].type, to.children[child].type, zone);
    }
  }
  if (from.IsNested() || CastsExactly(value, from, to, zone)) return;
  throw Error(
      errc::kIncompatibleDataForTable,
      Format("the {} value {} would change as {}", ToUpper(TypeName(from)),
             CastValue(value, from, Type::Of(kString), zone).text(), ToUpper(TypeName(to))));
}

// The arguments are the value, the column's path and whether the policy is strict.
Datum Convert(const Arguments& args) {
  try {
    if (args[2].flag()) CheckUnchanged(args[0], args.type(0), args.result_type(), args.zone);
    Datum result = CastValue(args[0], args.type(0), args.result_type(), args.zone);
    if (result.null()) throw Error(errc::kCastOverflow, "a decimal cannot hold NaN or infinity");
    return result;
  } catch (const Error& error) {
    throw Error(error.code(),
                Format("cannot write column `{}`: {}", args[1].text(), error.message()))
        .Hint("Correct the value, convert it with CAST or try_cast, or widen the column.");
  }
}

}  // namespace

ExprPtr Assign(ExprPtr value, const Field& field, const std::string& path, AssignmentRules rules) {
  const Type type = QueryType(field.type);
  if (!value->type.IsNested() && SameStorage(value->type, type)) return value;
  const Type aligned = Align(value->type, type, path, rules);
  if (!SameType(aligned, value->type)) {
    value = KernelCall(
        [](const Arguments& args) { return Reorder(args[0], args.type(0), args.result_type()); },
        {value}, aligned);
  }
  if (value->type.kind == kNull) return NullLiteral(type);
  ExprPtr cast = Cast(value, type);
  if (SameStorage(value->type, type) || IsWidening(value->type, type)) return cast;
  return KernelCall(
      Convert,
      {value, StringLiteral(path), BooleanLiteral(rules.policy == AssignmentPolicy::kStrict)},
      type);
}

ExprPtr BindAssigned(Binder& binder, const sql::Expr& expr, const Scope& scope, const Field& field,
                     const std::string& path, AssignmentPolicy policy) {
  const ExprPtr value = Fold(BindExpr(binder, expr, scope), binder.zone());
  const auto* name = std::get_if<sql::ColumnRef>(&expr.node);
  const auto column = name == nullptr ? std::nullopt : scope.Find(name->parts);
  const AssignmentRules rules{.policy = policy,
                              .by_name = true,
                              .literal = IsLiteral(value) || (column && column->column->literal),
                              .needs_every_field = true};
  return Located(expr.span, [&] { return Fold(Assign(value, field, path, rules), binder.zone()); });
}

ExprPtr PartitionConstant(Binder& binder, const sql::Expr& expr, const Field& field) {
  return Located(expr.span, [&] {
    const ExprPtr value =
        BindExpr(binder, expr, {.clause = "PARTITION", .allows_subqueries = false});
    if (value->nondeterministic)
      throw Error(errc::kInvalidQuery, "a partition's value must be a constant");
    return FoldOrThrow(Cast(value, QueryType(field.type)), binder.zone());
  });
}

ExprPtr BindStored(Binder& binder, const std::string& text, const Columns* columns) {
  try {
    const int random_calls = binder.random_calls;
    ExprPtr expr = BindExpr(binder, *sql::ParseExpression(text),
                            {.clause = "an expression that a table stores",
                             .columns = columns,
                             .allows_subqueries = false});
    if (columns != nullptr && binder.random_calls > random_calls) {
      throw Error(errc::kInvalidQuery,
                  "a random function cannot be used in an expression that a table stores");
    }
    return expr;
  } catch (const Error& error) {
    // Its span would point into the wrong text.
    throw Error(error.code(), Format("in `{}`: {}", text, error.message())).Hint(error.hint());
  }
}

ExprPtr DefaultOf(Binder& binder, const Field& field) {
  if (!field.default_sql) return Literal({field.write_default}, QueryType(field.type));
  const ExprPtr value = BindStored(binder, *field.default_sql, nullptr);
  return FoldOrThrow(Assign(value, field, field.name, {.literal = true}), binder.zone());
}

ExprPtr GeneratedValue(Binder& binder, const Field& field, const Columns& row) {
  const ExprPtr value = BindStored(binder, field.generated_sql.value_or("NULL"), &row);
  return Fold(Assign(value, field, field.name, {}), binder.zone());
}

}  // namespace sandur::analyzer
