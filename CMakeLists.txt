cmake_minimum_required(VERSION 3.28)
project(Sandur VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_package(Arrow 25 REQUIRED)
find_package(ArrowCompute REQUIRED)
find_package(Parquet REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(roaring REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(ZLIB REQUIRED)
find_package(Threads REQUIRED)
find_package(CLI11 REQUIRED)
find_package(GTest REQUIRED)
find_library(UTF8PROC_LIBRARY utf8proc REQUIRED)
find_library(EDIT_LIBRARY edit REQUIRED)
find_library(RE2_LIBRARY re2 REQUIRED)
find_library(SNAPPY_LIBRARY snappy REQUIRED)
find_library(THRIFT_LIBRARY thrift REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)
# Arrow loads all of these already, so linking them adds nothing to a process's start.
foreach(name curl crypto aws-c-auth aws-c-io aws-c-sdkutils aws-c-common)
  find_library(${name}_LIBRARY ${name} REQUIRED)
  list(APPEND network_libraries ${${name}_LIBRARY})
endforeach()

include(cmake/LoadOrder.cmake)
include(cmake/Modules.cmake)

sandur_module(core std ${UTF8PROC_LIBRARY} Threads::Threads)
sandur_module(io std sandur_core ZLIB::ZLIB ${SNAPPY_LIBRARY} ${ZSTD_LIBRARY} ${network_libraries})
sandur_module(datafile arrow sandur_io)
sandur_module(table arrow sandur_datafile roaring::roaring)
sandur_module(iceberg json sandur_table)
sandur_module(delta arrow sandur_table)
sandur_module(catalog json sandur_iceberg sandur_delta SQLite3::SQLite3 ${THRIFT_LIBRARY})
sandur_module(sql std sandur_core)
sandur_module(analyzer std sandur_sql sandur_table ${RE2_LIBRARY})
sandur_module(query arrow sandur_analyzer ${CMAKE_DL_LIBS})
sandur_module(write arrow sandur_query sandur_catalog)
sandur_module(command std sandur_write)
sandur_module(contract json sandur_command)
sandur_module(session arrow sandur_contract)

set_source_files_properties(src/core/version.cc PROPERTIES
  COMPILE_DEFINITIONS SANDUR_VERSION="${PROJECT_VERSION}" SKIP_PRECOMPILE_HEADERS ON)

# What programs link. It exposes include/ and nothing under src/.
add_library(sandur INTERFACE)
add_library(Sandur::sandur ALIAS sandur)
target_include_directories(sandur INTERFACE include)
target_link_libraries(sandur INTERFACE $<LINK_ONLY:sandur_session>)

# The Python module holds the command line too, for use with Ray.
file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cc)
list(FILTER cli_sources EXCLUDE REGEX /main.cc$)
add_library(sandur_program STATIC ${cli_sources})
target_include_directories(sandur_program INTERFACE .)
target_link_libraries(sandur_program PRIVATE Sandur::sandur CLI11::CLI11 ${EDIT_LIBRARY})

add_executable(sandur_cli cli/main.cc)
set_target_properties(sandur_cli PROPERTIES OUTPUT_NAME sandur)
sandur_load_first(sandur_cli)
target_link_libraries(sandur_cli PRIVATE sandur_program)

include(cmake/Install.cmake)

add_subdirectory(python)
add_subdirectory(examples)

enable_testing()
add_subdirectory(tests)
