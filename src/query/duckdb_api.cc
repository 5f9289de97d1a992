#include "query/duckdb_api.h"

#include <dlfcn.h>

#include <string>
#include <string_view>

#include "core/text.h"
#include "sandur/error.h"

namespace sandur::query::duck {
namespace {

// The SQL that we generate is checked against Spark on this release only.
constexpr std::string_view kRelease = "v1.5.";

Error CannotLoad(std::string_view reason) {
  return Error(errc::kQueryFailed, Format("cannot load DuckDB: {}", reason))
      .Hint("Install Sandur again, or put libduckdb.so 1.5 beside its other libraries.");
}

struct Library {
  void* handle;
  std::string prefix;
};

Library Open() {
  constexpr int kFlags = RTLD_LAZY | RTLD_LOCAL;
  // A package carries a renamed copy, which cannot be confused with another in the process.
  if (void* handle = dlopen("libduckdb-sandur.so", kFlags)) return {handle, "sandur_duckdb_"};
  const std::string why_not_packaged = dlerror();
  if (void* handle = dlopen("libduckdb.so", kFlags)) return {handle, "duckdb_"};
  throw CannotLoad(Format("{}; {}", why_not_packaged, std::string_view(dlerror())));
}

void* Symbol(const Library& library, const char* name) {
  void* symbol = dlsym(library.handle, (library.prefix + name).c_str());
  if (symbol == nullptr) throw CannotLoad(Format("it lacks {}", name));
  return symbol;
}

Functions Load() {
  const Library library = Open();
  Functions api{};
#define SANDUR_LOAD(name, ...) \
  api.name = reinterpret_cast<decltype(api.name)>(Symbol(library, #name));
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
