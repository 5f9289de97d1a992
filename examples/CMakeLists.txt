# Part of Sandur's own build, and also a project by itself, against the unpacked tarball:
#   cmake -S examples -B embed-build -DCMAKE_PREFIX_PATH=FOLDER && cmake --build embed-build
if(NOT TARGET Sandur::sandur)
  cmake_minimum_required(VERSION 3.16)
  project(SandurExample LANGUAGES CXX)
  find_package(Sandur 0.1 REQUIRED)
endif()

# Built as C++20, which is all that the public headers need.
add_executable(example_embed embed.cc)
set_target_properties(example_embed PROPERTIES CXX_STANDARD 20)
target_link_libraries(example_embed PRIVATE Sandur::sandur)
