# What the tarball holds. `./dev package` then adds the libraries that these need.

get_property(objects GLOBAL PROPERTY SANDUR_OBJECTS)
add_library(sandur_shared SHARED EXCLUDE_FROM_ALL ${objects})
set_target_properties(sandur_shared PROPERTIES OUTPUT_NAME sandur)
target_link_libraries(sandur_shared PRIVATE sandur_session)
target_link_options(sandur_shared PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(SandurConfigVersion.cmake COMPATIBILITY SameMinorVersion)

install(TARGETS sandur_cli sandur_shared RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
install(DIRECTORY include/sandur DESTINATION include)
install(FILES cmake/SandurConfig.cmake ${PROJECT_BINARY_DIR}/SandurConfigVersion.cmake
  DESTINATION lib/cmake/Sandur)
install(FILES LICENSE README.md DESTINATION share/doc/sandur)
install(DIRECTORY docs examples DESTINATION share/doc/sandur)
