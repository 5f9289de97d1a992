#include "fuzz/samples.h"

#include "core/value_text.h"

namespace sandur::fuzz {

Schema SampleSchema() {
  const auto column = [](const char* name, TypeKind kind) { return Field{name, Type::Of(kind)}; };
  const Type point =
      Type::Struct({column("x", TypeKind::kDouble), column("on", TypeKind::kBoolean)});
  return Schema::Numbered(
      {column("id", TypeKind::kInt),
       column("name", TypeKind::kString),
       column("day", TypeKind::kDate),
       column("at", TypeKind::kTimestamp),
       {"price", Type::Decimal(20, 2)},
       {"point", point},
       {"tags", Type::Map(Type::Of(TypeKind::kString), Type::Array(Type::Of(TypeKind::kLong)))}});
}

Value SampleValue(const Type& type) {
  if (type.IsNested() || type.kind == TypeKind::kVariant || type.kind == TypeKind::kNull) return {};
  for (const char* text : {"1", "2024-02-29"}) {
    if (auto value = ParseValue(text, type)) return *std::move(value);
  }
  return {};
}

Predicate FilterOnEverything(const Schema& schema) {
  using Op = Predicate::Op;
  std::vector<Predicate> tests;
  WalkFields(schema.fields, [&](const FieldChain& chain) {
    const Field& field = *chain.back();
    const Value value = SampleValue(field.type);
    if (IsRepeated(chain) || IsNull(value)) return;
    tests.push_back(Predicate::Or({Predicate::Test(Op::kIsNull, field),
                                   Predicate::Test(Op::kLess, field, {value}),
                                   Predicate::Test(Op::kIn, field, {value})}));
  });
  return Predicate::And(std::move(tests));
}

}  // namespace sandur::fuzz
