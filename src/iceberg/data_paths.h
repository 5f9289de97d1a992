#pragma once

#include <string>

#include "iceberg/manifest_schema.h"

namespace sandur::iceberg {

// A fresh location below `folder`, in a folder for each of the partition's values.
std::string NewDataPath(std::string folder, const PartitionLayout& layout,
                        const Partition& partition);

}  // namespace sandur::iceberg
