#pragma once

#include <deque>
#include <string>
#include <vector>

#include "analyzer/plan.h"
#include "query/callbacks.h"
#include "query/database.h"

namespace sandur::query {

// What the SQL of one statement points to.
struct Sites {
  Failures failures;
  std::deque<ScanSite> scans;
  std::deque<KernelSite> kernels;
};

// DuckDB SQL for the plan, which holds only positional names, numbers and plain ASCII words.
std::string WriteSql(const analyzer::Plan& plan, const std::vector<ScanPtr>& scans,
                     const Context& context, Database& database, Sites& sites);

}  // namespace sandur::query
