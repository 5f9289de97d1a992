#include <algorithm>
#include <random>

#include "analyzer/functions.h"
#include "core/text.h"

namespace sandur::analyzer {
namespace {

// A kernel is random through its last argument, which also keeps DuckDB from computing it once.
std::mt19937_64 Generator(const Arguments& args) {
  return std::mt19937_64(static_cast<uint64_t>(args[args.size() - 1].real() * 0x1p53));
}

ExprPtr Shuffle(const Call& call) {
  const Kernel kernel = [](const Arguments& args) {
    Datum array = args[0];
    std::ranges::shuffle(array.items, Generator(args));
    return array;
  };
  return KernelCall(kernel, {call.args[0], call.Bind("rand", {})}, call.args[0]->type);
}

ExprPtr RandomText(const Call& call) {
  constexpr int64_t kLongest = 1'000'000;
  const Datum length = call.Constant(0);
  if (length.null() || length.integer() < 0 || length.integer() > kLongest) {
    throw Error(errc::kInvalidParameterValue,
                Format("`randstr` makes between 0 and {} characters", kLongest));
  }
  const Kernel kernel = [](const Arguments& args) {
    constexpr std::string_view kAlphabet =
        "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    std::mt19937_64 generator = Generator(args);
    std::string text(args[0].integer(), ' ');
    for (char& letter : text) letter = kAlphabet[generator() % kAlphabet.size()];
    return Datum{std::move(text)};
  };
  return KernelCall(kernel, {call.args[0], call.Bind("rand", {})}, Type::Of(TypeKind::kString));
}

constexpr Function kFunctions[] = {
    {"rand random", "-> double", "random()", Trait::kRandom},
    {"randn", "-> double", "sqrt(-2 * ln(1 - random())) * cos(2 * pi() * random())",
     Trait::kRandom},
    {"randstr", "int", RandomText, Trait::kRandom},
    {"shuffle", "array", Shuffle, Trait::kRandom},
    {"uuid", "-> string", "uuid()", Trait::kRandom},
};

}  // namespace

std::span<const Function> RandomFunctions() { return kFunctions; }

}  // namespace sandur::analyzer
