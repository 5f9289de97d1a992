#include "table/deletion_vector.h"

#include <zlib.h>

#include <bit>
#include <span>

#include "core/text.h"
#include "sandur/error.h"

namespace sandur {
namespace {

constexpr uint32_t kPortableMagic = 1681511377;
// Delta's older layout: a count, then a length before each bitmap, whose index is its key.
constexpr uint32_t kNativeMagic = 1681511376;

class VectorParser {
 public:
  VectorParser(std::string_view bytes, const DeleteSource& source)
      : rest_(bytes), source_(source) {}

  Error Damaged(std::string_view why) const {
    return Error(errc::kCorruptFile, Format("the deletion vector in {} is damaged: {}",
                                            source_.path.empty() ? "the log" : source_.path, why))
        .Hint("Restore the file from a backup.");
  }

  template <typename Integer>
  Integer Take() {
    Integer value = 0;
    if (rest_.size() < sizeof value) throw Damaged("it ends early");
    rest_.copy(reinterpret_cast<char*>(&value), sizeof value);
    rest_.remove_prefix(sizeof value);
    return value;
  }

  Positions TakePositions() {
    const auto magic = Take<uint32_t>();
    if (magic != kPortableMagic && magic != kNativeMagic)
      throw Damaged("its magic number is wrong");
    const bool portable = magic == kPortableMagic;
    const uint64_t count = portable ? Take<uint64_t>() : Take<uint32_t>();
    Positions positions;
    for (uint64_t i = 0; i < count; ++i) {
      const auto key_or_length = Take<uint32_t>();
      positions |= TakeBucket(portable ? key_or_length : static_cast<uint32_t>(i));
    }
    return positions;
  }

 private:
  // The positions whose upper half is `key`.
  Positions TakeBucket(uint32_t key) {
    const std::span bytes(rest_);
    const size_t size =
        roaring::api::roaring_bitmap_portable_deserialize_size(bytes.data(), bytes.size());
    if (size == 0) throw Damaged("a bitmap is cut short");
    const roaring::Roaring bitmap = roaring::Roaring::readSafe(bytes.data(), size);
    const char* reason = "";
    if (!roaring::api::roaring_bitmap_internal_validate(&bitmap.roaring, &reason))
      throw Damaged(reason);

    // Adding them one by one would let a few runs take hours, so they are read as a map of one.
    const uint64_t one = 1;
    std::string map(reinterpret_cast<const char*>(&one), sizeof one);
    map.append(reinterpret_cast<const char*>(&key), sizeof key).append(rest_.substr(0, size));
    rest_.remove_prefix(size);
    return Positions::readSafe(map.data(), map.size());
  }

  std::string_view rest_;
  const DeleteSource& source_;
};

std::string ReadFramed(const Storage& storage, const DeleteSource& vector) {
  const std::shared_ptr<InputFile> file = storage.Open(vector.path);
  const auto big_endian_at = [&](int64_t offset) {
    return std::byteswap(VectorParser(file->Read(offset, 4), vector).Take<uint32_t>());
  };
  const uint32_t size = big_endian_at(vector.offset);
  std::string bytes = file->Read(vector.offset + 4, size);
  if (crc32(0, reinterpret_cast<const Bytef*>(bytes.data()), size) !=
      big_endian_at(vector.offset + 4 + size)) {
    throw VectorParser(bytes, vector).Damaged("its checksum is wrong");
  }
  return bytes;
}

void AppendWord(uint32_t word, std::string& bytes) {
  bytes.append(reinterpret_cast<const char*>(&word), sizeof word);
}

}  // namespace

Positions ReadDeletionVector(const Storage& storage, const DeleteSource& vector) {
  const std::string bytes = vector.kind == DeleteSource::Kind::kInlineVector
                                ? vector.inline_bytes
                                : ReadFramed(storage, vector);
  VectorParser parser(bytes, vector);
  Positions positions = parser.TakePositions();
  if (vector.cardinality && std::cmp_not_equal(*vector.cardinality, positions.cardinality())) {
    throw parser.Damaged(Format("it hides {} rows, but the table records {}",
                                positions.cardinality(), *vector.cardinality));
  }
  return positions;
}

std::string FrameDeletionVector(Positions positions) {
  positions.runOptimize();
  positions.shrinkToFit();  // Drops empty buckets.
  const size_t size = sizeof kPortableMagic + positions.getSizeInBytes();
  if (size > INT32_MAX) throw Error(errc::kLimitExceeded, "a deletion vector exceeds 2 GiB");
  std::string frame;
  AppendWord(std::byteswap(static_cast<uint32_t>(size)), frame);
  const size_t start = frame.size();
  AppendWord(kPortableMagic, frame);
  frame.resize(start + size);
  positions.write(&frame[start + sizeof kPortableMagic]);
  const uLong checksum = crc32_z(0, reinterpret_cast<const Bytef*>(&frame[start]), size);
  AppendWord(std::byteswap(static_cast<uint32_t>(checksum)), frame);
  return frame;
}

}  // namespace sandur
