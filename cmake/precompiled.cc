// CMake needs a source file to hang a precompiled header on.
