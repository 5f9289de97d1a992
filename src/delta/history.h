#pragma once

#include <cstddef>
#include <vector>

#include "delta/log.h"
#include "table/table.h"

namespace sandur::delta {

// Table::History and Table::SchemaHistory, for a table whose newest version is `latest`.
std::vector<HistoryEntry> ReadHistory(const Log& log, const Summary& latest, size_t limit);
std::vector<SchemaVersion> ReadSchemaHistory(const Log& log, const Summary& latest);

}  // namespace sandur::delta
