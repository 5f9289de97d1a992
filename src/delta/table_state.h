#pragma once

#include <string>
#include <vector>

#include "delta/actions.h"
#include "table/snapshot.h"

namespace sandur::delta {

// The format-neutral view of a version, without what only its commit tells. Fields take their ids
// from `numbered` if that is given, which must have the same shape as the recorded schema.
TableState DescribeTable(const std::string& location, const Summary& summary,
                         const Schema* numbered = nullptr);

// The mode in effect: the property counts only if the protocol supports column mapping.
bool IsMapped(const Summary& summary);
std::vector<FieldId> ClusteringColumns(const Summary& summary, const Schema& schema);

// Throws kUnsupportedTableFeature if no commit of ours would be correct.
void CheckChangeable(const Summary& summary, const std::string& location);
WriteRules RulesOf(const Summary& summary, const TableState& state);

}  // namespace sandur::delta
