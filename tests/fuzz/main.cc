// libFuzzer's entry points: sandur_fuzz --target=NAME [CORPUS_FOLDER | INPUT...] [-flag=value...]

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <span>

#include "fuzz/targets.h"

namespace {

sandur::fuzz::Target target;

void WriteSeeds(const std::filesystem::path& folder) {
  for (int number = 0; const std::string& seed : target.make_seeds()) {
    std::ofstream(folder / ("seed-" + std::to_string(number++)), std::ios::binary) << seed;
  }
}

}  // namespace

extern "C" {

size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  const std::span<char*> words(*arguments, *count);
  for (const sandur::fuzz::Target& known : sandur::fuzz::AllTargets()) {
    if (words.size() > 1 && words[1] == "--target=" + known.name) target = known;
  }
  if (target.name.empty()) {
    std::cerr << "the first argument must be --target=avro, parquet, vector, iceberg or delta\n";
    std::exit(2);
  }
  if (words.size() > 2 && std::filesystem::is_directory(words[2])) WriteSeeds(words[2]);
  return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  if (!target.is_mostly_json || seed % 3 == 0) return LLVMFuzzerMutate(data, size, max_size);
  char* const text = reinterpret_cast<char*>(data);
  return sandur::fuzz::WithTokenChanged({text, size}, seed).copy(text, max_size);
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  sandur::fuzz::Steps steps;
  target.read({reinterpret_cast<const char*>(data), size}, steps);
  return 0;
}

}  // extern "C"
