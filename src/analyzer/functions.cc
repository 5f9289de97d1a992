#include "analyzer/functions.h"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <utility>

#include "analyzer/calendar_interval.h"
#include "analyzer/cast.h"
#include "analyzer/types.h"
#include "core/text.h"
#include "sql/parser.h"

namespace sandur::analyzer {
namespace {

using enum TypeKind;

struct Parameter {
  std::string type;
  std::optional<std::string> fallback{};
  bool optional = false;
  bool repeats = false;
};

struct Overload {
  const Function* function;
  std::vector<Parameter> parameters{};
  std::string result{};

  bool Takes(size_t count) const {
    const auto required = std::ranges::count(parameters, false, &Parameter::optional);
    const bool repeats = !parameters.empty() && parameters.back().repeats;
    return std::cmp_greater_equal(count, required) && (repeats || count <= parameters.size());
  }
  const Parameter& At(size_t index) const {
    return parameters[std::min(index, parameters.size() - 1)];
  }
};

Parameter ReadParameter(std::string_view text) {
  const size_t end = std::min(text.find_first_of("=?."), text.size());
  Parameter parameter{.type = std::string(text.substr(0, end)),
                      .optional = end < text.size(),
                      .repeats = text.ends_with("...")};
  if (text.substr(end).starts_with('=')) {
    const std::string_view value = text.substr(end + 1);
    parameter.fallback = value.starts_with('\'') ? value.substr(1, value.size() - 2) : value;
  }
  return parameter;
}

Overload ReadSignature(const Function& function) {
  Overload overload{&function};
  const size_t arrow = function.signature.find("->");
  if (arrow != std::string_view::npos) overload.result = Trim(function.signature.substr(arrow + 2));
  for (std::string_view rest = Trim(function.signature.substr(0, arrow)); !rest.empty();) {
    const size_t end = std::min(rest.find(", "), rest.size());
    overload.parameters.push_back(ReadParameter(rest.substr(0, end)));
    rest.remove_prefix(std::min(end + 2, rest.size()));
  }
  return overload;
}

using Index = std::map<std::string, std::vector<Overload>>;

const Index& OverloadsByName() {
  static const Index index = [] {
    Index all;
    for (const FunctionGroup& group : FunctionTable()) {
      for (const Function& function : group.functions) {
        for (const std::string& name : Split(function.names, ' ')) {
          all[name].push_back(ReadSignature(function));
        }
      }
    }
    return all;
  }();
  return index;
}

const std::vector<Overload>& OverloadsOf(const std::string& name) {
  const Index& index = OverloadsByName();
  if (const auto found = index.find(name); found != index.end()) return found->second;
  std::vector<std::string> names;
  for (const auto& [known, overloads] : index) names.push_back(known);
  throw Error(errc::kUnresolvedRoutine, Format("no function named `{}`", name))
      .Suggest(ClosestNames(name, names))
      .Hint("SHOW FUNCTIONS and docs/functions.md list the functions that Sandur has.");
}

// Spark's ANSI implicit casts.
bool CastsImplicitly(const Type& from, const Type& to) {
  if (from.kind == kNull || SameStorage(from, to)) return true;
  if (from.kind == kArray && to.kind == kArray) {
    return CastsImplicitly(from.children[0].type, to.children[0].type);
  }
  if (from.IsNested() || to.IsNested() || from.kind == kVariant) return false;
  return from.kind == kString || to.kind == kString || (from.IsNumeric() && to.IsNumeric()) ||
         (IsDatetime(from) && IsDatetime(to));
}

// The type that an argument has once it is passed as `parameter`, if it can be.
std::optional<Type> Passed(const Type& given, const std::string& parameter) {
  const bool null = given.kind == kNull;
  const auto keep_or = [&](bool fits, bool converts, const Type& to) -> std::optional<Type> {
    if (fits) return given;
    return converts ? std::optional(to) : std::nullopt;
  };
  if (parameter == "any" || parameter == "T" || parameter == "lambda") return given;
  if (parameter == "numeric")
    return keep_or(given.IsNumeric(), null || given.kind == kString, Type::Of(kDouble));
  if (parameter == "integral") return keep_or(given.IsIntegral(), null, Type::Of(kInt));
  if (parameter == "interval") return keep_or(IsInterval(given), false, {});
  if (parameter == "variant") return keep_or(given.kind == kVariant, null, Type::Of(kVariant));
  if (parameter == "map") return keep_or(given.kind == kMap, false, {});
  if (parameter == "array" || parameter == "array<T>")
    return keep_or(given.kind == kArray, null, Type::Array({}));
  const bool datetime = parameter == "datetime";
  const Type wanted = datetime ? Type::Of(kTimestamp) : sql::ParseType(parameter);
  return keep_or(datetime && IsTimestamp(given), CastsImplicitly(given, wanted), wanted);
}

// The types of the arguments as the overload takes them, followed by T.
std::optional<std::vector<Type>> Match(const Overload& overload, const Exprs& args) {
  std::vector<Type> types;
  std::optional<Type> common = Type{};
  for (size_t i = 0; i < args.size(); ++i) {
    const std::string& parameter = overload.At(i).type;
    auto type = Passed(args[i]->type, parameter);
    if (!type || (parameter == "lambda") != (args[i]->op == Op::kLambda)) return {};
    if (parameter == "T") common = CommonType(*common, *type);
    if (parameter == "array<T>") common = CommonType(*common, type->children[0].type);
    if (!common) return {};
    types.push_back(std::move(*type));
  }
  for (size_t i = 0; i < args.size(); ++i) {
    if (overload.At(i).type == "T") types[i] = *common;
    if (overload.At(i).type == "array<T>") types[i] = Type::Array(*common);
  }
  types.push_back(*common);
  return types;
}

Error NoOverload(const Call& call, const std::vector<Overload>& overloads) {
  std::vector<std::string> forms;
  bool count_fits = false;
  for (const Overload& overload : overloads) {
    const std::string_view signature = overload.function->signature;
    forms.push_back(Format("{}({})", call.name, Trim(signature.substr(0, signature.find("->")))));
    count_fits |= overload.Takes(call.args.size());
  }
  std::vector<std::string> given;
  given.reserve(call.args.size());
  for (const ExprPtr& arg : call.args)
    given.push_back(arg->op == Op::kLambda ? "lambda" : TypeName(arg->type));
  return Error(count_fits ? errc::kDatatypeMismatch : errc::kWrongNumArgs,
               Format("`{}` cannot take ({})", call.name, Join(given, ", ")))
      .Hint("Sandur has " + Join(forms, " and ") + ".");
}

Type ResultType(const std::string& result, const std::vector<Type>& types) {
  if (result == "first") return types.front();
  if (result == "variant") return Type::Of(kVariant);
  if (result == "interval") return CalendarInterval::type();
  if (result == "T") return types.back();
  return result == "array<T>" ? Type::Array(types.back()) : sql::ParseType(result);
}

ExprPtr Apply(const Overload& overload, const std::vector<Type>& types, Call& call) {
  for (size_t i = 0; i < call.args.size(); ++i) {
    if (call.args[i]->op != Op::kLambda) call.args[i] = Cast(call.args[i], types[i]);
  }
  for (size_t i = call.args.size(); i < overload.parameters.size(); ++i) {
    const Parameter& parameter = overload.parameters[i];
    if (!parameter.fallback) break;
    const ExprPtr value =
        parameter.fallback == "NULL" ? NullLiteral() : StringLiteral(*parameter.fallback);
    call.args.push_back(Fold(Cast(value, sql::ParseType(parameter.type)), {}));
  }
  const auto& [names, signature, body, trait] = *overload.function;
  if (body.builder != nullptr) return body.builder(call);
  const Op other = trait == Trait::kWindow ? Op::kWindow : Op::kCall;
  return Share({.op = trait == Trait::kAggregate ? Op::kAggregate : other,
                .type = ResultType(overload.result, types),
                .args = std::move(call.args),
                .sql = body.sql,
                .kernel = body.kernel,
                .kernel_takes_nulls = trait == Trait::kTakesNulls,
                .nondeterministic = trait == Trait::kRandom});
}

}  // namespace

Datum Call::Constant(size_t index) const {
  const ExprPtr folded = FoldOrThrow(args[index], zone);
  if (IsLiteral(folded)) return folded->literal;
  throw Error(errc::kDatatypeMismatch,
              Format("argument {} of `{}` must be a literal", index + 1, name));
}

ExprPtr Call::Bind(std::string function, Exprs arguments) const {
  return BindFunction({std::move(function), std::move(arguments), environment, zone});
}

std::span<const FunctionGroup> FunctionTable() {
  static const std::array groups = std::to_array<FunctionGroup>({
      {"Conditional and general", ConditionalFunctions()},
      {"String", StringFunctions()},
      {"Checking and masking text", TextCheckFunctions()},
      {"Formatting", FormatFunctions()},
      {"Regular expression", PatternFunctions()},
      {"Date and time", DatetimeFunctions()},
      {"Date and time as text", DatetimeTextFunctions()},
      {"Parts of times and intervals", TimePartFunctions()},
      {"Mathematics", MathFunctions()},
      {"Bits", BitFunctions()},
      {"Random", RandomFunctions()},
      {"Array", CollectionFunctions()},
      {"Map and struct", MapFunctions()},
      {"Lambda", LambdaFunctions()},
      {"JSON", JsonFunctions()},
      {"Variant", VariantFunctions()},
      {"CSV", CsvFunctions()},
      {"Hash and encryption", HashFunctions()},
      {"Encoding and URL", EncodingFunctions()},
      {"Aggregate", AggregateFunctions()},
      {"Window", WindowFunctions()},
      {"Generator", GeneratorFunctions()},
  });
  return groups;
}

Trait TraitOf(const std::string& name) { return OverloadsOf(name).front().function->trait; }

ExprPtr BindFunction(Call call) {
  const std::vector<Overload>& overloads = OverloadsOf(call.name);
  const size_t count = call.args.size();
  // How many of the first arguments must need no cast.
  for (const size_t kept : {count, std::min<size_t>(count, 1), size_t{0}}) {
    for (const Overload& overload : overloads) {
      if (!overload.Takes(count)) continue;
      const auto types = Match(overload, call.args);
      bool fits = types.has_value();
      for (size_t i = 0; fits && i < kept; ++i) fits = call.args[i]->type.kind == (*types)[i].kind;
      if (fits) return Apply(overload, *types, call);
    }
  }
  throw NoOverload(call, overloads);
}

std::vector<std::string> DefaultArguments(const std::string& name, size_t count) {
  std::vector<std::string> defaults;
  const auto found = OverloadsByName().find(name);
  if (found == OverloadsByName().end()) return defaults;
  const auto overload =
      std::ranges::find_if(found->second, [&](const Overload& each) { return each.Takes(count); });
  if (overload == found->second.end()) return defaults;
  for (const Parameter& parameter : overload->parameters | std::views::drop(count)) {
    if (parameter.fallback) defaults.push_back(*parameter.fallback);
  }
  return defaults;
}

}  // namespace sandur::analyzer
