# Tests are not timed, and compile much faster unoptimised.
add_compile_options(-O0)

add_library(sandur_uses_gtest INTERFACE)
target_include_directories(sandur_uses_gtest INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(sandur_uses_gtest INTERFACE sandur_uses_arrow GTest::gmock GTest::gtest_main)
sandur_precompile(gtest sandur_uses_gtest ${std_headers} ${arrow_headers} <filesystem>
  <nlohmann/json.hpp> <gmock/gmock.h> <gtest/gtest.h>)

# unit/<folder> tests src/<folder>, as the program <folder>_test.
file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit unit/*)
foreach(folder IN LISTS folders)
  file(GLOB sources CONFIGURE_DEPENDS unit/${folder}/*.cc)
  if(sources)
    add_executable(${folder}_test ${sources})
    target_link_libraries(${folder}_test PRIVATE sandur_${folder} sandur_uses_gtest)
    target_precompile_headers(${folder}_test REUSE_FROM sandur_pch_gtest)
    add_test(NAME ${folder} COMMAND ${folder}_test --gtest_brief=1)
  endif()
endforeach()

add_subdirectory(fuzz)
