#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "table/data_file.h"
#include "table/definition.h"

namespace sandur::delta {

// Writes the `stats` of add actions, for the columns that the table's properties select.
class StatsWriter {
 public:
  // `table` must outlive the writer. `clustering` names columns that always get statistics.
  StatsWriter(const TableDefinition& table, const std::vector<FieldId>& clustering);

  // Empty if the file's row count is unknown.
  std::string Write(const DataFile& file) const;

 private:
  using Statistic = std::function<std::optional<std::string>(const Field&, const ColumnStats&)>;

  // A JSON object that nests like `fields`.
  std::string Section(const std::vector<Field>& fields, const StatsByField& stats,
                      const Statistic& statistic) const;

  const Schema& schema_;
  std::set<FieldId> indexed_;
  size_t prefix_length_;
};

// A file's `stats` once some of its rows are hidden: they count all `row_count` rows, and say that
// their bounds may no longer be reached.
std::string WidenStats(std::string_view stats, int64_t row_count);

// A value as statistics spell it in JSON, if they can.
std::optional<std::string> StatisticText(const Value& value, const Type& type);

}  // namespace sandur::delta
