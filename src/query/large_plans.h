#pragma once

#include <memory>
#include <string>

#include "analyzer/plan.h"
#include "datafile/batch.h"

// What it takes for DuckDB to run a plan that is unusually deep.
namespace sandur::query {

// The optimizers whose time on this plan would be out of all proportion, separated by commas.
std::string OptimizersToSkip(const analyzer::Node& root);

// If the plan is deep, makes `rows` safe to read and to destroy on a thread with little stack.
std::unique_ptr<BatchReader> SafeOnAnyStack(std::unique_ptr<BatchReader> rows,
                                            const analyzer::Node& root);

}  // namespace sandur::query
