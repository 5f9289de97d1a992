find_package(Python 3.10 REQUIRED
  COMPONENTS Interpreter Development.Module OPTIONAL_COMPONENTS Development.SABIModule)
# From the toolchain's Python, which need not be the one that the module is built for.
execute_process(COMMAND python -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

set(package ${PROJECT_BINARY_DIR}/python/sandur)
nanobind_add_module(sandur_python STABLE_ABI NB_STATIC NB_SUPPRESS_WARNINGS
  native/arrays.cc native/contracts.cc native/module.cc native/tasks.cc)
set_target_properties(sandur_python PROPERTIES
  OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})
target_link_libraries(sandur_python PRIVATE Sandur::sandur sandur_program)
# Other modules in the process must neither see the engine's symbols nor replace them.
target_link_options(sandur_python PRIVATE LINKER:--exclude-libs,ALL)

# Links beside the extension make the build's python/ folder importable.
file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS sandur/*.py sandur/*.pyi sandur/py.typed)
foreach(source ${sources})
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()
