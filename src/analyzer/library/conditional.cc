#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "analyzer/cast.h"
#include "analyzer/functions.h"
#include "analyzer/operators.h"
#include "analyzer/types.h"
#include "core/text.h"

namespace sandur::analyzer {
namespace {

using enum TypeKind;

ExprPtr If(const Call& call) { return Case({call.args[0]}, {call.args[1], call.args[2]}); }

ExprPtr NullIf(const ExprPtr& value, ExprPtr unwanted) {
  return Case({Comparison(Op::kEqual, value, std::move(unwanted))}, {NullLiteral(), value});
}

template <bool greatest>
Datum Extreme(const Arguments& args) {
  Datum best;
  for (const Datum* value : args.values) {
    if (value->null()) continue;
    if (best.null() || (greatest ? Compare(*value, best) > 0 : Compare(*value, best) < 0))
      best = *value;
  }
  return best;
}

template <bool greatest>
ExprPtr BindExtreme(const Call& call) {
  const auto is_string = [](const ExprPtr& arg) { return arg->type.kind == kString; };
  const Exprs args = Unify(call.args, "the arguments");
  if (std::ranges::any_of(call.args, is_string) && !is_string(args[0])) {
    throw Mismatch(Format("`{}` cannot mix string and {}", call.name, TypeName(args[0]->type)));
  }
  CheckOrderable(args[0]->type, call.name);
  return NullAwareCall(Extreme<greatest>, args, args[0]->type);
}

Datum RaiseError(const Arguments& args) {
  throw Error(errc::kUserRaisedException, args[0].null() ? "NULL" : args[0].text());
}

ExprPtr AssertTrue(const Call& call) {
  const ExprPtr message =
      call.args.size() > 1 ? call.args[1] : StringLiteral("the condition is not true");
  return Case({call.args[0]}, {NullLiteral(), NullAwareCall(RaiseError, {message}, {})});
}

ExprPtr Decode(const Call& call) {
  const Exprs& args = call.args;
  if (args[0]->nondeterministic)
    throw Unsupported("`decode` of a random value").Hint("Compute it in a subquery.");
  Exprs conditions;
  Exprs results;
  for (size_t i = 1; i + 1 < args.size(); i += 2) {
    conditions.push_back(Comparison(Op::kNullSafeEqual, args[0], args[i]));
    results.push_back(args[i + 1]);
  }
  results.push_back(args.size() % 2 == 0 ? args.back() : NullLiteral(Type::Of(kString)));
  return Case(conditions, std::move(results));
}

Datum Elt(const Arguments& args) {
  if (args[0].null()) return {};
  const int64_t index = args[0].integer();
  if (index >= 1 && index < std::ssize(args.values)) return args[index];
  throw Error(errc::kInvalidArrayIndex,
              Format("`elt` has no value {} among its {}", index, args.size() - 1));
}

ExprPtr BindElt(const Call& call) {
  Exprs args = call.args;
  const auto values = std::span(args).subspan(1);
  const bool bytes =
      std::ranges::all_of(values, [](const ExprPtr& value) { return value->type.kind == kBinary; });
  const Type type = Type::Of(bytes ? kBinary : kString);
  for (ExprPtr& value : values) {
    if (value->type.IsNested()) throw Mismatch("`elt` cannot take " + TypeName(value->type));
    value = Cast(value, type);
  }
  return NullAwareCall(Elt, std::move(args), type);
}

ExprPtr CurrentUser(const Call& /*call*/) {
  if (const char* name = std::getenv("SPARK_USER")) return StringLiteral(name);
  std::array<char, 16'384> buffer{};
  passwd entry{};
  passwd* found = nullptr;
  getpwuid_r(geteuid(), &entry, buffer.data(), buffer.size(), &found);
  if (found != nullptr) return StringLiteral(found->pw_name);
  throw Error(errc::kInvalidSetting, "the user has no name").Hint("Set $SPARK_USER.");
}

template <TypeKind kind>
ExprPtr CastTo(const Call& call) {
  return Cast(call.args[0], Type::Of(kind));
}

constexpr Function kFunctions[] = {
    {"if", "any, any, any", If},
    {"coalesce", "any, any...", [](const Call& call) { return Coalesce(call.args); }},
    {"nvl ifnull", "any, any", [](const Call& call) { return Coalesce(call.args); }},
    {"nvl2", "any, any, any",
     [](const Call& call) {
       return Case({IsNullTest(call.args[0])}, {call.args[2], call.args[1]});
     }},
    {"nullif", "any, any", [](const Call& call) { return NullIf(call.args[0], call.args[1]); }},
    {"nullifzero", "any", [](const Call& call) { return NullIf(call.args[0], IntLiteral(0)); }},
    {"zeroifnull", "any", [](const Call& call) { return Coalesce({call.args[0], IntLiteral(0)}); }},
    {"isnull", "any", [](const Call& call) { return IsNullTest(call.args[0]); }},
    {"isnotnull", "any", [](const Call& call) { return Not(IsNullTest(call.args[0])); }},
    {"equal_null", "any, any",
     [](const Call& call) { return Comparison(Op::kNullSafeEqual, call.args[0], call.args[1]); }},
    {"greatest", "any, any, any...", BindExtreme<true>},
    {"least", "any, any, any...", BindExtreme<false>},
    {"typeof", "any", [](const Call& call) { return StringLiteral(TypeName(call.args[0]->type)); }},
    {"raise_error", "string",
     [](const Call& call) { return NullAwareCall(RaiseError, call.args, {}); }},
    {"assert_true", "boolean, string?", AssertTrue},
    {"decode", "any, any, any, any...", Decode},
    {"elt", "int, any, any...", BindElt},
    {"current_user session_user user", "", CurrentUser},
    {"current_catalog", "",
     [](const Call& call) { return StringLiteral(call.environment.current_catalog); }},
    {"current_database current_schema", "",
     [](const Call& call) { return StringLiteral(call.environment.current_namespace); }},
    {"boolean", "any", CastTo<kBoolean>},
    {"tinyint", "any", CastTo<kByte>},
    {"smallint", "any", CastTo<kShort>},
    {"int", "any", CastTo<kInt>},
    {"bigint", "any", CastTo<kLong>},
    {"float", "any", CastTo<kFloat>},
    {"double", "any", CastTo<kDouble>},
    {"decimal", "any", [](const Call& call) { return Cast(call.args[0], Type::Decimal(10, 0)); }},
    {"string", "any", CastTo<kString>},
    {"binary", "any", CastTo<kBinary>},
    {"date", "any", CastTo<kDate>},
    {"timestamp", "any", CastTo<kTimestamp>},
};

}  // namespace

std::span<const Function> ConditionalFunctions() { return kFunctions; }

}  // namespace sandur::analyzer
