#include "program.h"

int main(int argc, char** argv) { return sandur::cli::Main(argc, argv); }
