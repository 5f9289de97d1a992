#pragma once

#include <exception>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "analyzer/expr.h"
#include "core/workers.h"
#include "query/layout.h"
#include "table/row_source.h"

// The two ways in which DuckDB calls us: to scan a source, and to run a kernel. Generated SQL
// passes the address of a site, which must outlive the statement.
namespace sandur::query {

// Carries exceptions from callbacks, through DuckDB's error text, to the reader of the result.
class Failures {
 public:
  // Inside a catch block: keeps the exception and returns the text to give DuckDB.
  std::string Keep();
  // Throws what DuckDB's error text stands for.
  [[noreturn]] void Throw(const std::string& text);

 private:
  std::mutex mutex_;
  std::vector<std::exception_ptr> kept_;
};

struct ScanSite {
  ScanPtr scan;
  std::vector<Layout> columns;
  std::shared_ptr<Cancellation> cancellation;
  Failures* failures;
};

struct KernelSite {
  analyzer::ExprPtr call;
  // Of the arguments that are not literals; only those pass through DuckDB.
  std::vector<Layout> inputs;
  Layout result;
  TimeZone zone;
  Failures* failures;
};

// `scan(site)`, with columns f0, f1... It has one NULL column if the site has none.
void RegisterScan(duck::Connection connection);
// `name(site, inputs...)`, for every kernel that returns `result`.
void RegisterKernel(duck::Connection connection, const std::string& name, const Layout& result);
// The aggregate `moments(a, b)`. See analyzer::Moments.
void RegisterMoments(duck::Connection connection);

template <typename Site>
Site& SiteAt(int64_t address) {
  return *reinterpret_cast<Site*>(address);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace sandur::query
