add_library(sandur_fuzz_targets STATIC avro_target.cc memory_storage.cc parquet_target.cc samples.cc
  steps.cc table_targets.cc targets.cc vector_target.cc)
target_include_directories(sandur_fuzz_targets PUBLIC ..)
target_link_libraries(sandur_fuzz_targets PUBLIC sandur_iceberg sandur_delta)

add_executable(fuzz_test targets_test.cc)
target_link_libraries(fuzz_test PRIVATE sandur_fuzz_targets sandur_uses_gtest)
target_precompile_headers(fuzz_test REUSE_FROM sandur_pch_gtest)
add_test(NAME fuzz COMMAND fuzz_test --gtest_brief=1)

add_library(sandur_fuzz_sql_target STATIC sql_mutator.cc sql_seeds.cc sql_target.cc sql_values.cc
  steps.cc)
target_include_directories(sandur_fuzz_sql_target PUBLIC ..)
target_link_libraries(sandur_fuzz_sql_target PUBLIC sandur_uses_std)

add_executable(fuzz_sql_test sql_target_test.cc)
target_link_libraries(fuzz_sql_test PRIVATE sandur_fuzz_sql_target sandur_analyzer sandur_uses_gtest)
target_precompile_headers(fuzz_sql_test REUSE_FROM sandur_pch_gtest)
add_test(NAME fuzz_sql COMMAND fuzz_sql_test --gtest_brief=1 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

if(SANDUR_SANITIZE)
  add_executable(sandur_fuzz main.cc)
  target_link_libraries(sandur_fuzz PRIVATE sandur_fuzz_targets)
  target_link_options(sandur_fuzz PRIVATE -fsanitize=fuzzer)

  # Of the folders that reach files, it has only the codecs that functions use.
  set(borrowed datafile/variant_encoding.cc datafile/xxhash.cc table/files/json_records.cc)
  list(TRANSFORM borrowed PREPEND ${PROJECT_SOURCE_DIR}/src/)
  add_executable(sandur_fuzz_sql sql_main.cc sql_stand_ins.cc ${borrowed})
  add_dependencies(sandur_fuzz_sql sandur_analyzer)
  target_compile_options(sandur_fuzz_sql_target PRIVATE -O1)
  target_link_libraries(sandur_fuzz_sql PRIVATE sandur_fuzz_sql_target $<TARGET_FILE:sandur_analyzer>
    sandur_sql ${RE2_LIBRARY} ${crypto_LIBRARY} ZLIB::ZLIB)
  target_link_options(sandur_fuzz_sql PRIVATE -fsanitize=fuzzer)
endif()
