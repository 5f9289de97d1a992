// The Snappy library is the judge of what is valid, and of what it means.
#include "datafile/snappy.h"

#include <snappy.h>

#include <random>

#include "support/testing.h"

namespace sandur::datafile {
namespace {

std::optional<std::string> Ours(const std::string& packed) {
  try {
    // With no room to spare, so that a sanitizer sees any byte too many.
    const std::vector<char> in(packed.begin(), packed.end());
    std::vector<char> out(SnappySize({in.data(), in.size()}));
    DecodeSnappy({in.data(), in.size()}, out);
    return std::string(out.begin(), out.end());
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), errc::kCorruptFile);
    return std::nullopt;
  }
}

std::optional<std::string> Theirs(const std::string& packed) {
  std::string out;
  if (!snappy::IsValidCompressedBuffer(packed.data(), packed.size())) return std::nullopt;
  snappy::Uncompress(packed.data(), packed.size(), &out);
  return out;
}

// Noise, runs, and repeats from near and far.
std::string Text(std::mt19937& random, size_t size) {
  std::string text;
  while (text.size() < size) {
    const size_t length = 1 + random() % (random() % 8 == 0 ? 400 : 40);
    const size_t reach = std::min<size_t>(text.size(), random() % 2 == 0 ? 20 : 70'000);
    const size_t offset = reach == 0 || random() % 3 == 0 ? 0 : 1 + random() % reach;
    for (size_t i = 0; i < length; ++i)
      text += offset == 0 ? static_cast<char>(random()) : text[text.size() - offset];
  }
  return text.substr(0, size);
}

TEST(Snappy, DecodesWhatTheLibraryWroteAndJudgesDamageAlike) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  int refused = 0;
  for (size_t round = 0; round < 3000; ++round) {
    const std::string text = Text(random, round % 300 == 299 ? 200'000 : round % 700);
    std::string packed;
    snappy::Compress(text.data(), text.size(), &packed);
    ASSERT_EQ(Ours(packed), text) << round;
    for (int damage = 0; damage < 8; ++damage) {
      std::string damaged = packed;
      damaged[random() % damaged.size()] = static_cast<char>(random());
      if (damage == 0) damaged.resize(random() % damaged.size());
      const std::optional<std::string> expected = Theirs(damaged);
      ASSERT_EQ(Ours(damaged), expected) << round;
      refused += expected ? 0 : 1;
    }
  }
  EXPECT_GT(refused, 3000);
}

TEST(Snappy, TakesFormsThatTheLibraryDoesNotWrite) {
  using namespace std::string_literals;
  // A literal whose length takes four bytes, and a copy whose offset does.
  EXPECT_EQ(Ours("\x07\xfc\x01\0\0\0ab\x13\x02\0\0\0"s), "abababa");
  EXPECT_ERROR(SnappySize("\xff\xff\xff\x7f\0a"s), errc::kCorruptFile, "Snappy");
}

}  // namespace
}  // namespace sandur::datafile
