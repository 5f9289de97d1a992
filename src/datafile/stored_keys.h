#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/value.h"
#include "datafile/leaf_type.h"

namespace sandur::datafile {

// The PLAIN bytes of every stored value that reads as one of `keys`, which are of `type`; sorted.
// Nothing where that is not certain, as for a NaN, a rebased date or a timestamp that loses digits.
std::optional<std::vector<std::string>> StoredKeys(const std::vector<Value>& keys, const Type& type,
                                                   const LeafType& stored);

}  // namespace sandur::datafile
