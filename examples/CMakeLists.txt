# Built as C++20, which is all that the public headers need.
add_executable(example_embed embed.cc)
set_target_properties(example_embed PROPERTIES CXX_STANDARD 20)
target_link_libraries(example_embed PRIVATE Sandur::sandur)
