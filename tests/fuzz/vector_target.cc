#include "fuzz/memory_storage.h"
#include "fuzz/targets.h"
#include "table/deletion_vector.h"

namespace sandur::fuzz {
namespace {

// One for each kind of Roaring container.
std::vector<std::string> MakeSeeds() {
  Positions runs;
  runs.addRange(uint64_t{1} << 32, (uint64_t{1} << 32) + 200'000);
  Positions dense;
  for (uint64_t position = 0; position < 10'000; position += 2) dense.add(position);
  return {FrameDeletionVector({3, 70'000, uint64_t{1} << 40}), FrameDeletionVector(runs),
          FrameDeletionVector(dense)};
}

void Read(std::string_view input, Steps& steps) {
  Files files = {{"/vector", std::string(input)}};
  const Context context = MemoryContext(files);
  const auto read = [&](const DeleteSource& source) {
    steps.Try([&] { ReadDeletionVector(*context.storage, source); });
  };
  read({.kind = DeleteSource::Kind::kVector, .path = "/vector"});
  // Without the frame, whose checksum would stop nearly every mutation.
  if (input.size() < 4) return;
  read({.kind = DeleteSource::Kind::kInlineVector, .inline_bytes = std::string(input.substr(4))});
}

}  // namespace

Target VectorTarget() { return {"vector", MakeSeeds, Read}; }

}  // namespace sandur::fuzz
