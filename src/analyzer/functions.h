#pragma once

#include <concepts>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/analyzer.h"
#include "analyzer/lambda.h"

namespace sandur::analyzer {

// A call whose arguments have been cast to the function's signature.
struct Call {
  // In lower case.
  std::string name;
  Exprs args;
  const Environment& environment;
  const TimeZone& zone;
  // Binds the lambda that is argument `index`. It may use fewer parameters than it is offered.
  std::function<Closure(size_t index, const std::vector<Type>& parameters)> bind_lambda{};
  // The column or field that each argument names, if any. May be shorter than `args`.
  std::vector<std::string> argument_names{};

  // Throws unless the argument folds to a literal.
  Datum Constant(size_t index) const;
  // A call of another function, for one that is defined by it.
  ExprPtr Bind(std::string function, Exprs arguments) const;
};

// For a function whose type or body depends on its arguments.
using Builder = ExprPtr (*)(const Call&);

// DuckDB SQL as in Expr::sql, a kernel, both, or a builder.
// NOLINTBEGIN(google-explicit-constructor)
struct Body {
  constexpr Body(const char* text, Kernel fallback = nullptr) : sql(text), kernel(fallback) {}
  constexpr Body(std::convertible_to<Kernel> auto function) : kernel(function) {}
  constexpr Body(std::convertible_to<Builder> auto function) : builder(function) {}

  const char* sql = "";
  Kernel kernel = nullptr;
  Builder builder = nullptr;
};
// NOLINTEND(google-explicit-constructor)

// Ends the arguments in the SQL of an aggregate that passes over the NULLs of its first argument.
inline constexpr std::string_view kIgnoreNulls = " IGNORE NULLS";

// A generator's body gives an array, with an element for each row that it makes.
enum class Trait : uint8_t { kNone, kTakesNulls, kRandom, kAggregate, kWindow, kGenerator };
// The SQL of `grouping` and `grouping_id`, which Grouping replaces.
inline constexpr const char* kGroupingSql = "grouping($*)";
inline constexpr const char* kGroupingIdSql = "grouping_id($*)";

// A row of the function table. Rows that share a name are overloads: the first that fits without
// casts is taken, or else the first that fits with them.
//
// A signature reads "string, int, int=1 -> string"; a builder's has no result. Besides types, a
// parameter may be `any`, `numeric`, `integral`, `datetime` (either timestamp), `interval`,
// `array`, `map` or `lambda`. Every `T`, alone or in `array<T>`, is cast to one common type. `=`
// gives a default, `?` marks a parameter as optional and `...` repeats it any number of times. The
// result `first` is the type of the first argument.
struct Function {
  // Separated by spaces.
  std::string_view names;
  std::string_view signature;
  Body body;
  Trait trait = Trait::kNone;
};

struct FunctionGroup {
  std::string_view title;
  std::span<const Function> functions;
};

std::span<const FunctionGroup> FunctionTable();

// Throws kUnresolvedRoutine, with suggestions.
Trait TraitOf(const std::string& name);
// An aggregate or window function gives a tree in which each kAggregate or kWindow node has the SQL
// of a plain call, to which the caller adds DISTINCT, FILTER and OVER.
ExprPtr BindFunction(Call call);
// The defaults that follow `count` arguments, which Spark shows in a column's name.
std::vector<std::string> DefaultArguments(const std::string& name, size_t count);

// The parts of the table.
std::span<const Function> ConditionalFunctions();
std::span<const Function> StringFunctions();
std::span<const Function> TextCheckFunctions();
std::span<const Function> PatternFunctions();
std::span<const Function> DatetimeFunctions();
std::span<const Function> DatetimeTextFunctions();
std::span<const Function> TimePartFunctions();
std::span<const Function> MathFunctions();
std::span<const Function> BitFunctions();
std::span<const Function> RandomFunctions();
std::span<const Function> MapFunctions();
std::span<const Function> CollectionFunctions();
std::span<const Function> LambdaFunctions();
std::span<const Function> FormatFunctions();
std::span<const Function> JsonFunctions();
std::span<const Function> VariantFunctions();
std::span<const Function> CsvFunctions();
std::span<const Function> HashFunctions();
std::span<const Function> EncodingFunctions();
std::span<const Function> AggregateFunctions();
std::span<const Function> WindowFunctions();
std::span<const Function> GeneratorFunctions();

}  // namespace sandur::analyzer
