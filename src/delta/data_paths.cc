#include "delta/data_paths.h"

#include "core/text.h"
#include "core/uuid.h"
#include "delta/partition_values.h"
#include "io/location.h"

namespace sandur::delta {
namespace {

std::string NewName(const TableState& table, std::string_view prefix, const Partition& partition) {
  return Format("{}{}-00000-{}-c000.parquet", PartitionCodec(table.definition).Folder(partition),
                prefix, RandomUuid());
}

}  // namespace

std::string NewDataPath(const TableState& table, const Partition& partition) {
  return JoinPath(table.location, NewName(table, "part", partition));
}

std::string NewChangePath(const TableState& table, const Partition& partition) {
  return JoinPath(JoinPath(table.location, "_change_data"), NewName(table, "cdc", partition));
}

}  // namespace sandur::delta
