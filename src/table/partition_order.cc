#include "table/partition_order.h"

#include <algorithm>
#include <cmath>

namespace sandur {

bool PartitionOrder::operator()(const Partition& a, const Partition& b) const {
  return std::ranges::lexicographical_compare(a, b, [](const Value& x, const Value& y) {
    const std::weak_ordering order = Compare(x, y);
    // A partition's value stands for its rows', so -0.0 cannot share one with 0.0.
    const double* number = std::get_if<double>(&x);
    if (order == 0 && number != nullptr && *number == 0)
      return std::signbit(*number) && !std::signbit(std::get<double>(y));
    return order < 0;
  });
}

}  // namespace sandur
