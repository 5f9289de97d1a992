#pragma once

#include <string>
#include <vector>

#include "core/time_zone.h"
#include "delta/actions.h"
#include "table/definition.h"

namespace sandur::delta {

// Converts a table's partitions to and from the text that the log records.
class PartitionCodec {
 public:
  explicit PartitionCodec(const TableDefinition& table);

  // `zone` applies to timestamps that name none.
  Partition Parse(const PartitionValues& values, const TimeZone& zone) const;
  PartitionValues Serialize(const Partition& partition) const;
  // Hive's layout, "a=1/b=x/", which is only a convention: readers go by the log.
  std::string Folder(const Partition& partition) const;

 private:
  std::vector<Field> columns_;
};

// ISO 8601 without a zone: `separator` between date and time, and `digits` after the seconds.
std::string FormatTimestamp(int64_t micros, char separator, int digits);

}  // namespace sandur::delta
