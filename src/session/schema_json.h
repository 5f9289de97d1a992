#pragma once

#include <string>

#include "core/type.h"

namespace sandur {

// As Spark's DataType.json(). Types that Spark lacks keep the names that DESCRIBE gives them.
std::string SparkJson(const Type& type);

}  // namespace sandur
