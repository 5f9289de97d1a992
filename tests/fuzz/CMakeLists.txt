add_library(sandur_fuzz_targets STATIC avro_target.cc memory_storage.cc parquet_target.cc samples.cc
  table_targets.cc targets.cc vector_target.cc)
target_include_directories(sandur_fuzz_targets PUBLIC ..)
target_link_libraries(sandur_fuzz_targets PUBLIC sandur_iceberg sandur_delta)

add_executable(fuzz_test targets_test.cc)
target_link_libraries(fuzz_test PRIVATE sandur_fuzz_targets sandur_uses_gtest)
target_precompile_headers(fuzz_test REUSE_FROM sandur_pch_gtest)
add_test(NAME fuzz COMMAND fuzz_test --gtest_brief=1)

if(SANDUR_SANITIZE)
  add_executable(sandur_fuzz main.cc)
  target_link_libraries(sandur_fuzz PRIVATE sandur_fuzz_targets)
  target_link_options(sandur_fuzz PRIVATE -fsanitize=fuzzer)
endif()
