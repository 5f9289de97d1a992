#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/schema.h"

namespace sandur::contract {

// For each field of a new schema that an old one has too, the old field. It points into both.
using Matches = std::map<const Field*, const Field*>;

// By name, ignoring case, except where a declared rename has yet to be applied. Throws if that
// cannot be told.
Matches MatchByName(const Schema& before, const Schema& after,
                    const std::map<ColumnPath, std::vector<std::string>>& former_names);
// For two versions of one table.
Matches MatchVersions(const Schema& before, const Schema& after, bool have_stable_ids);

// Null for a new field.
const Field* OldField(const Matches& matches, const Field& field);

}  // namespace sandur::contract
