#include "io/avro_file.h"

#include <zlib.h>

#include <algorithm>
#include <utility>

#include "core/text.h"
#include "core/uuid.h"
#include "io/compression.h"
#include "sandur/error.h"

namespace sandur::avro {
namespace {

constexpr std::string_view kMagic = "Obj\x01";
constexpr int64_t kSyncBytes = 16;
constexpr size_t kChecksumBytes = 4;
constexpr size_t kBlockBytes = 65536;

Error Damaged(std::string_view reason) { return {errc::kCorruptFile, std::string(reason)}; }

Compression MethodOf(const std::string& codec) {
  if (codec == "deflate") return Compression::kDeflate;
  if (codec == "snappy") return Compression::kSnappy;
  if (codec == "zstandard") return Compression::kZstd;
  throw Error(errc::kUnsupportedFeature, Format("the Avro codec {} is not supported", codec));
}

// Follows each Snappy block.
std::string BigEndianCrc(std::string_view bytes) {
  const uLong crc = crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  return {static_cast<char>(crc >> 24), static_cast<char>(crc >> 16), static_cast<char>(crc >> 8),
          static_cast<char>(crc)};
}

std::string Pack(const std::string& codec, const std::string& block) {
  if (codec == "null") return block;
  return Compress(MethodOf(codec), block) + (codec == "snappy" ? BigEndianCrc(block) : "");
}

std::string Unpack(const std::string& codec, std::string_view packed) {
  if (codec == "null") return std::string(packed);
  if (codec != "snappy") return Decompress(MethodOf(codec), packed);
  if (packed.size() < kChecksumBytes) throw Damaged("an Avro block is cut short");
  std::string block =
      Decompress(Compression::kSnappy, packed.substr(0, packed.size() - kChecksumBytes));
  if (!packed.ends_with(BigEndianCrc(block))) throw Damaged("an Avro block fails its checksum");
  return block;
}

}  // namespace

Reader::Reader(std::string bytes) : bytes_(std::move(bytes)) {
  if (!bytes_.starts_with(kMagic)) throw Damaged("it is not an Avro file");
  Decoder in(std::string_view(bytes_).substr(kMagic.size()));
  in.Blocks([&] {
    const std::string key(in.Bytes());
    metadata_[key] = in.Bytes();
  });
  sync_marker_ = in.Fixed(kSyncBytes);
  header_size_ = bytes_.size() - in.remaining();
  schema_ = ParseSchema(metadata_["avro.schema"]);
  codec_ = metadata_.try_emplace("avro.codec", "null").first->second;
}

std::vector<Reader::Slice> Reader::Slices(int64_t objects) const {
  std::vector<Slice> slices;
  Decoder file(std::string_view(bytes_).substr(header_size_));
  while (file.remaining() > 0) {
    const size_t before = file.remaining();
    int64_t count = 0;
    while (count < objects && file.remaining() > 0) {
      count += std::clamp<int64_t>(file.Long(), 0, objects);
      file.Bytes();
      file.Fixed(kSyncBytes);
    }
    slices.push_back({bytes_.size() - before, before - file.remaining(), count});
  }
  return slices;
}

void Reader::ForEach(Slice slice, const Read& read) const {
  Decoder file(std::string_view(bytes_).substr(slice.offset, slice.size));
  while (file.remaining() > 0) {
    const int64_t count = file.Long();
    const std::string_view packed = file.Bytes();
    if (file.Fixed(kSyncBytes) != sync_marker_) throw Damaged("an Avro block is damaged");
    const std::string block = Unpack(codec_, packed);
    Decoder in(block);
    int64_t done = 0;
    for (; done < count && std::cmp_less(done, block.size()); ++done) read(in, *schema_);
    if (done != count || in.remaining() > 0) throw Damaged("an Avro block has a wrong count");
  }
}

Writer::Writer(const std::string& schema_json, Properties metadata, std::string codec)
    : codec_(std::move(codec)), sync_marker_(UuidToBytes(RandomUuid())) {
  metadata["avro.schema"] = schema_json;
  metadata["avro.codec"] = codec_;
  file_.Fixed(kMagic);
  file_.Blocks(metadata, [&](const auto& entry) {
    file_.Bytes(entry.first);
    file_.Bytes(entry.second);
  });
  file_.Fixed(sync_marker_);
}

Encoder& Writer::Next() {
  if (block_.bytes().size() >= kBlockBytes) EndBlock();
  ++block_objects_;
  return block_;
}

std::string Writer::Finish() {
  if (block_objects_ > 0) EndBlock();
  return file_.bytes();
}

void Writer::EndBlock() {
  file_.Long(std::exchange(block_objects_, 0));
  file_.Bytes(Pack(codec_, block_.bytes()));
  file_.Fixed(sync_marker_);
  block_ = {};
}

}  // namespace sandur::avro
