#pragma once

#include <memory>
#include <string>
#include <vector>

#include "analyzer/analyzer.h"
#include "io/context.h"

namespace sandur::query {

// Where to put what does not fit in memory.
std::string TemporaryFolder();

// Runs analysed queries on DuckDB, which is loaded when a query first needs it. Safe to share
// between threads.
class Engine {
 public:
  explicit Engine(Context context);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  // Streams the rows, laid out as ToArrow(query.output). The reader throws if the query fails
  // part-way, and may outlive the engine and the query.
  std::unique_ptr<BatchReader> Run(const analyzer::Query& query);
  // The same over the given scans, one for each of `query.scans` and with its columns. A
  // row_by_row query over a single split keeps the order of its rows.
  std::unique_ptr<BatchReader> Run(const analyzer::Query& query, std::vector<ScanPtr> scans);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace sandur::query
