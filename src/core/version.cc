#include "core/version.h"

namespace sandur {

std::string_view EngineVersion() { return SANDUR_VERSION; }

}  // namespace sandur
