# Defines Sandur::sandur, wherever the tarball was unpacked.
if(TARGET Sandur::sandur)
  return()
endif()

get_filename_component(_sandur_root "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
add_library(Sandur::sandur SHARED IMPORTED)
set_target_properties(Sandur::sandur PROPERTIES
  IMPORTED_LOCATION "${_sandur_root}/lib/libsandur.so"
  IMPORTED_SONAME libsandur.so
  INTERFACE_INCLUDE_DIRECTORIES "${_sandur_root}/include"
  INTERFACE_COMPILE_FEATURES cxx_std_20
  # A process has one libstdc++, and the compiler's own may be too old for Sandur.
  INTERFACE_LINK_LIBRARIES "${_sandur_root}/lib/sandur/lib/libstdc++.so.6")
unset(_sandur_root)
