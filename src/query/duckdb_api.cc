#include "query/duckdb_api.h"

#include <dlfcn.h>

#include <string_view>

#include "core/text.h"
#include "sandur/error.h"

namespace sandur::query::duck {
namespace {

// The SQL that we generate is checked against Spark on this release only.
constexpr std::string_view kRelease = "v1.5.";

Error CannotLoad(std::string_view reason) {
  return Error(errc::kQueryFailed, Format("cannot load DuckDB: {}", reason))
      .Hint("Put libduckdb.so 1.5 beside Sandur's other libraries.");
}

void* Symbol(void* library, const char* name) {
  void* symbol = dlsym(library, name);
  if (symbol == nullptr) throw CannotLoad(Format("it lacks {}", name));
  return symbol;
}

Functions Load() {
  void* library = dlopen("libduckdb.so", RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) throw CannotLoad(dlerror());
  Functions api{};
#define SANDUR_LOAD(name, ...) \
  api.name = reinterpret_cast<decltype(api.name)>(Symbol(library, "duckdb_" #name));
  SANDUR_DUCKDB_FUNCTIONS(SANDUR_LOAD)
#undef SANDUR_LOAD
  const std::string_view version = api.library_version();
  if (!version.starts_with(kRelease)) throw CannotLoad(Format("it is {}", version));
  return api;
}

}  // namespace

const Functions& Api() {
  static const Functions api = Load();
  return api;
}

}  // namespace sandur::query::duck
