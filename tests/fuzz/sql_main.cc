// libFuzzer's entry points: sandur_fuzz_sql [CORPUS_FOLDER | INPUT...] [-flag=value...]

#include <cstdint>
#include <filesystem>
#include <fstream>

#include "fuzz/sql_mutator.h"
#include "fuzz/sql_seeds.h"
#include "fuzz/sql_target.h"

extern "C" {

size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  if (*count < 2 || !std::filesystem::is_directory((*arguments)[1])) return 0;
  const std::filesystem::path folder = (*arguments)[1];
  for (int number = 0; const std::string& seed : sandur::fuzz::SqlSeeds())
    std::ofstream(folder / ("seed-" + std::to_string(number++)), std::ios::binary) << seed;
  return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  // Bytes are what reaches the lexer, and the patterns, paths and dates inside strings.
  if (seed % 5 == 0) return LLVMFuzzerMutate(data, size, max_size);
  static sandur::fuzz::SqlMutator mutator(sandur::fuzz::SqlSeeds(), sandur::fuzz::SqlPhrases());
  char* const text = reinterpret_cast<char*>(data);
  return mutator.Mutate({text, size}, seed).copy(text, max_size);
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  sandur::fuzz::Steps steps;
  sandur::fuzz::AnalyzeScript({reinterpret_cast<const char*>(data), size}, steps);
  return 0;
}

}  // extern "C"
