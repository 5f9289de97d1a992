#include <algorithm>

#include "analyzer/cast.h"
#include "analyzer/operators.h"
#include "analyzer/types.h"
#include "core/schema.h"
#include "core/text.h"

namespace sandur::analyzer {
namespace {

using enum TypeKind;

size_t FindField(const Type& type, const std::string& name) {
  const auto index = IndexOfName(type.children, name);
  if (!index) {
    throw Error(errc::kFieldNotFound, Format("no field named `{}` in {}", name, TypeName(type)))
        .Suggest(ClosestNames(name, NamesOf(type.children)));
  }
  const auto named = [&](const Field& field) { return EqualsIgnoreCase(field.name, name); };
  if (std::ranges::count_if(type.children, named) > 1) {
    throw Error(errc::kAmbiguousReference, Format("more than one field is named `{}`", name));
  }
  return *index;
}

Datum FieldOfEach(const Arguments& args) {
  Datum fields = Datum::Nested({});
  for (const Datum& item : args[0].items) {
    fields.items.push_back(item.null() ? item : item.items[args[1].integer()]);
  }
  return fields;
}

Datum ArrayElement(const Arguments& args) {
  const int64_t index = args[1].integer();
  if (index >= 0 && index < std::ssize(args[0].items)) return args[0].items[index];
  throw Error(errc::kInvalidArrayIndex,
              Format("index {} is outside an array of {} elements", index, args[0].items.size()))
      .Hint("Indexes in [] start at 0. Use get(array, index) to have NULL instead.");
}

Datum MapValue(const Arguments& args) {
  for (const Datum& entry : args[0].items) {
    if (Compare(entry.items[0], args[1]) == 0) return entry.items[1];
  }
  return {};
}

Datum Pack(const Arguments& args) {
  Datum packed = Datum::Nested({});
  for (const Datum* value : args.values) packed.items.push_back(*value);
  return packed;
}

}  // namespace

ExprPtr FieldAt(ExprPtr base, size_t index) {
  Type type = base->type.children[index].type;
  return Share({.op = Op::kField,
                .type = std::move(type),
                .args = {std::move(base)},
                .sql = Format("struct_extract($0, 'f{}')", index),
                .kernel = [](const Arguments& args) { return args[0].items[args.call.index]; },
                .index = static_cast<int>(index)});
}

ExprPtr FieldOf(ExprPtr base, const std::string& name) {
  const Type type = base->type;
  if (type.kind == kStruct) return FieldAt(std::move(base), FindField(type, name));
  if (type.kind == kMap) return ElementOf(std::move(base), StringLiteral(name));
  if (type.kind != kArray || type.children[0].type.kind != kStruct) {
    throw Error(errc::kDatatypeMismatch,
                Format("cannot take field `{}` of {}", name, TypeName(type)));
  }
  const Type& element = type.children[0].type;
  const size_t index = FindField(element, name);
  return KernelCall(FieldOfEach, {std::move(base), IntLiteral(static_cast<int64_t>(index))},
                    Type::Array(element.children[index].type));
}

ExprPtr ElementOf(ExprPtr base, ExprPtr index) {
  const Type type = base->type;
  const Type given = index->type;
  if (type.kind != kMap && given.kind == kString && IsLiteral(index) && !index->literal.null()) {
    return FieldOf(std::move(base), index->literal.text());
  }
  if (type.kind == kArray && (given.IsIntegral() || given.kind == kNull)) {
    return KernelCall(ArrayElement, {std::move(base), Cast(std::move(index), Type::Of(kLong))},
                      type.children[0].type);
  }
  if (type.kind == kMap) {
    const Type& key = type.children[0].type;
    if (key.kind == kString || CommonType(key, given)) {
      return KernelCall(MapValue, {std::move(base), Cast(std::move(index), key)},
                        type.children[1].type);
    }
  }
  throw Mismatch(Format("cannot index {} with {}", TypeName(type), TypeName(given)));
}

ExprPtr MakeStruct(const std::vector<std::string>& names, Exprs fields) {
  Type type = Type::Struct({});
  std::vector<std::string> sql;
  for (size_t i = 0; i < fields.size(); ++i) {
    type.children.push_back({names[i], fields[i]->type});
    sql.push_back(Format("f{0} := ${0}", i));
  }
  return Share({.type = std::move(type),
                .args = std::move(fields),
                .sql = "struct_pack(" + Join(sql, ", ") + ")",
                .kernel = Pack,
                .kernel_takes_nulls = true});
}

}  // namespace sandur::analyzer
