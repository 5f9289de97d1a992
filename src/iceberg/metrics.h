#pragma once

#include <map>
#include <vector>

#include "iceberg/manifest.h"
#include "iceberg/manifest_schema.h"
#include "iceberg/properties.h"

// Between the statistics that pruning uses and those that manifests store.
namespace sandur::iceberg {

// A primitive field, and what decides which statistics it gets.
struct StatsColumn {
  Type type;
  bool nested = false;
  bool repeated = false;
};
std::map<FieldId, StatsColumn> StatsColumnsOf(const Schema& schema);

// Leaves out what writers are known to get wrong.
ColumnStats TrustedStats(const ColumnMetrics& metrics, const StatsColumn& column);
ColumnMetrics MetricsOf(const ColumnStats& stats, const StatsColumn& column, MetricsMode mode);

// Widens the statistics of each partition field, which start out empty, to cover `partition`.
void Include(std::vector<ColumnStats>& fields, const Partition& partition);
std::vector<PartitionSummary> SummariesOf(const std::vector<ColumnStats>& fields,
                                          const PartitionLayout& layout);
// One for each field of the layout.
std::vector<ColumnStats> PartitionStats(const ManifestFile& manifest,
                                        const PartitionLayout& layout);

}  // namespace sandur::iceberg
