add_compile_options(-fPIC -Wall -Wextra -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  # Without a timestamp inside, a precompiled header can come from ccache.
  add_compile_options("SHELL:-Xclang -fno-pch-timestamp")
  # It also records where its sources are. This keeps that true in every checkout, even after the
  # one that made it is gone, as pip's clones are.
  add_compile_options(-Xclang=-working-directory=/proc/self/cwd)
endif()
# Workers compare it with the driver's.
add_link_options(LINKER:--build-id)

# A target that reuses a precompiled header must have the same flags as the one that made it, so
# both get them from one of these.
add_library(sandur_uses_std INTERFACE)
target_include_directories(sandur_uses_std INTERFACE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(sandur_uses_std INTERFACE nlohmann_json::nlohmann_json)
add_library(sandur_uses_json ALIAS sandur_uses_std)
add_library(sandur_uses_arrow INTERFACE)
target_link_libraries(sandur_uses_arrow INTERFACE sandur_uses_std
  Arrow::arrow_shared ArrowCompute::arrow_compute_shared Parquet::parquet_shared)

function(sandur_precompile name uses)
  add_library(sandur_pch_${name} OBJECT ${PROJECT_SOURCE_DIR}/cmake/precompiled.cc)
  target_link_libraries(sandur_pch_${name} PRIVATE ${uses})
  target_precompile_headers(sandur_pch_${name} PRIVATE ${ARGN})
endfunction()

set(std_headers <algorithm> <atomic> <cmath> <format> <functional> <map> <memory> <mutex> <optional>
  <ranges> <set> <span> <string> <unordered_map> <unordered_set> <variant> <vector>)
set(arrow_headers <arrow/api.h> <arrow/compute/api.h> <arrow/io/api.h> <parquet/arrow/reader.h>
  <parquet/arrow/writer.h> <parquet/metadata.h>)
sandur_precompile(std sandur_uses_std ${std_headers})
sandur_precompile(json sandur_uses_json ${std_headers} <nlohmann/json.hpp>)
sandur_precompile(arrow sandur_uses_arrow ${std_headers} ${arrow_headers} <nlohmann/json.hpp>)

# One static library for the folder src/<name>, built on the precompiled header `pch`.
function(sandur_module name pch)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${name}/*.cc)
  add_library(sandur_${name} STATIC ${sources} ${PROJECT_SOURCE_DIR}/cmake/precompiled.cc)
  target_link_libraries(sandur_${name} PUBLIC sandur_uses_${pch} ${ARGN})
  target_precompile_headers(sandur_${name} REUSE_FROM sandur_pch_${pch})
  set_target_properties(sandur_${name} PROPERTIES OPTIMIZE_DEPENDENCIES ON)
  set_property(GLOBAL APPEND PROPERTY SANDUR_OBJECTS $<TARGET_OBJECTS:sandur_${name}>)
endfunction()
