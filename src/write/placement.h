#pragma once

#include <optional>
#include <string>

#include "analyzer/merge.h"
#include "table/source_files.h"
#include "write/write_context.h"

// What keeps a step on the driver when the session has an executor. An obstacle completes
// "because ...", and is empty if there is none.
namespace sandur::write {

// For the query of an UPDATE, DELETE or ERASE.
std::string EditObstacle(const analyzer::Query& edits);
std::string MergeObstacle(const Context& context, const analyzer::MergeQueries& queries);
std::string InsertObstacle(const analyzer::Query& rows);
std::string InsertObstacle(const Schema& table);
// `write`, but without its executor if there is an obstacle. The user is then told.
WriteContext Placed(WriteContext write, const std::string& obstacle);

bool IsDivisible(const RowSource& source);
// In parts of a task's size, if the session has an executor and the source is made of files.
std::optional<SourceFiles> DivideForTasks(const Context& context, const RowSource& source,
                                          const Predicate& filter);

}  // namespace sandur::write
