#pragma once

#include <cstdint>
#include <string>

#include "analyzer/datum.h"

// A plan names its kernels by their place in the engine's code, so only the same build can run it.
namespace sandur::write {

// The version and the linker's build id: "Sandur 0.1.0, build 5f1c...".
const std::string& ThisBuild();

// Null is 0.
int64_t PlaceOfKernel(analyzer::Kernel kernel);
analyzer::Kernel KernelAt(int64_t place);

}  // namespace sandur::write
