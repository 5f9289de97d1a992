#include "analyzer/binder.h"
#include "analyzer/functions.h"
#include "analyzer/operators.h"
#include "core/text.h"

namespace sandur::analyzer {

bool IsGenerator(const sql::Name& name) {
  return Located(name.span, [&] { return TraitOf(ToLower(Join(name.parts, "."))); }) ==
         Trait::kGenerator;
}

Rows BindGenerator(Binder& binder, const sql::Name& name,
                   const std::vector<sql::ExprPtr>& arguments, const Scope& scope) {
  const std::string function = ToLower(name.parts.back());
  binder.effort.CountOperator();
  Scope inner = scope;
  inner.clause = "the argument of a generator";
  inner.allows_windows = false;
  inner.aliases = nullptr;
  Exprs args;
  for (const sql::ExprPtr& argument : arguments) args.push_back(BindExpr(binder, *argument, inner));
  const ExprPtr array =
      Fold(BindFunction({function, args, binder.environment(), binder.zone()}), binder.zone());

  Node node{.kind = Node::Kind::kUnnest,
            .join = function.ends_with("_outer") ? JoinKind::kLeft : JoinKind::kInner,
            .key_count = 1};
  const Type& type = array->type.children[0].type;
  const ExprPtr element = binder.AddItem(node, type, array);
  std::vector<NamedColumn> columns;
  if (function.starts_with("explode") && args[0]->type.kind != TypeKind::kMap) {
    columns.push_back({"col", element});
  } else {
    for (size_t i = 0; i < type.children.size(); ++i) {
      const Field& field = type.children[i];
      columns.push_back({field.name, binder.AddItem(node, field.type, FieldAt(element, i))});
    }
  }
  return {Share(std::move(node)), std::move(columns)};
}

}  // namespace sandur::analyzer
