#include "delta/deletion_vector.h"

#include "core/text.h"
#include "core/uuid.h"
#include "delta/paths.h"
#include "io/location.h"
#include "table/deletion_vector.h"

namespace sandur::delta {
namespace {

constexpr size_t kEncodedUuidLength = 20;
constexpr char kFileFormatVersion = 1;
// As in Spark. One live vector keeps its whole file from being vacuumed.
constexpr size_t kTargetFileBytes = size_t{2} << 20;
// The size before a vector and the checksum after it.
constexpr size_t kFrameBytes = 8;
constexpr std::string_view kDigits =
    "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";

// `bytes` has a multiple of four.
std::string EncodeZ85(std::string_view bytes) {
  std::string text;
  for (; !bytes.empty(); bytes.remove_prefix(4)) {
    uint32_t word = 0;
    for (const char byte : bytes.substr(0, 4)) word = word << 8U | static_cast<uint8_t>(byte);
    for (uint32_t unit = 85 * 85 * 85 * 85; unit > 0; unit /= 85) text += kDigits[word / unit % 85];
  }
  return text;
}

std::string DecodeZ85(std::string_view text) {
  if (text.size() % 5 != 0) throw Corrupt("a deletion vector's Z85 text is cut short");
  std::string bytes;
  for (; !text.empty(); text.remove_prefix(5)) {
    uint64_t word = 0;
    for (const char c : text.substr(0, 5)) {
      const size_t digit = kDigits.find(c);
      word = word * kDigits.size() + digit;
      if (digit == std::string_view::npos || word > UINT32_MAX) {
        throw Corrupt("a deletion vector's descriptor is not Z85 text");
      }
    }
    for (int shift = 24; shift >= 0; shift -= 8) bytes += static_cast<char>(word >> shift);
  }
  return bytes;
}

// `text` is an optional folder and then a UUID.
std::string RelativeVectorPath(const std::string& table, const std::string& text) {
  if (text.size() < kEncodedUuidLength) throw Corrupt("a deletion vector's name is cut short");
  const size_t split = text.size() - kEncodedUuidLength;
  return JoinPath(split == 0 ? table : JoinPath(table, text.substr(0, split)),
                  Format("deletion_vector_{}.bin", UuidFromBytes(DecodeZ85(text.substr(split)))));
}

}  // namespace

std::vector<DeleteSource> LocateDeletes(const std::string& table, const Json& descriptor) {
  if (descriptor.is_null()) return {};
  const std::string storage = RequiredText(descriptor, "storageType");
  const std::string text = RequiredText(descriptor, "pathOrInlineDv");
  DeleteSource source;
  source.cardinality = RequiredCount(descriptor, "cardinality");
  if (storage == "i") {
    source.kind = DeleteSource::Kind::kInlineVector;
    source.inline_bytes = DecodeZ85(text);
    const int64_t size = RequiredInteger(descriptor, "sizeInBytes");
    if (size < 0 || size > std::ssize(source.inline_bytes)) {
      throw Corrupt("an inline deletion vector is shorter than its recorded size");
    }
    source.inline_bytes.resize(size);  // Z85 pads to four bytes.
  } else if (storage == "u" || storage == "p") {
    source.kind = DeleteSource::Kind::kVector;
    source.path = storage == "u" ? RelativeVectorPath(table, text) : ResolvePath(table, text);
    source.offset = OptionalCount(descriptor, "offset").value_or(0);
  } else {
    throw Error(errc::kUnsupportedTableFeature,
                Format("unknown deletion vector storage type '{}'", storage));
  }
  return {source};
}

Json VectorPacker::Add(const roaring::Roaring64Map& hidden) {
  const std::string frame = FrameDeletionVector(hidden);
  if (files_.empty() || files_.back().bytes.size() + frame.size() > kTargetFileBytes) {
    encoded_name_ = EncodeZ85(UuidToBytes(RandomUuid()));
    files_.push_back({RelativeVectorPath(table_, encoded_name_), {kFileFormatVersion}});
  }
  std::string& bytes = files_.back().bytes;
  Json descriptor;
  descriptor["storageType"] = "u";
  descriptor["pathOrInlineDv"] = encoded_name_;
  descriptor["offset"] = bytes.size();
  descriptor["sizeInBytes"] = frame.size() - kFrameBytes;
  descriptor["cardinality"] = hidden.cardinality();
  bytes += frame;
  return descriptor;
}

}  // namespace sandur::delta
