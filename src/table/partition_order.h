#pragma once

#include "core/partitioning.h"

namespace sandur {

// Orders the partitions of one spec, and tells any two apart.
struct PartitionOrder {
  bool operator()(const Partition& a, const Partition& b) const;
};

}  // namespace sandur
