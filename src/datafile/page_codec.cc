#include "datafile/page_codec.h"

#include <zlib.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "datafile/arrow_bridge.h"
#include "datafile/chunk_encoder.h"
#include "datafile/codecs.h"
#include "datafile/rle.h"
#include "datafile/snappy.h"
#include "datafile/value_encodings.h"
#include "sandur/error.h"

namespace sandur::datafile {
namespace {

using thrift::Struct;

// A page is held whole, so a larger one is left to the reader, which takes it in batches.
constexpr int64_t kMostEntries = int64_t{16} << 20;
constexpr int64_t kMostBytes = int64_t{256} << 20;
constexpr size_t kLengthBytes = sizeof(uint32_t);

void Require(bool holds) {
  if (!holds) throw Error(errc::kCorruptFile, "a page is not as its header describes it");
}

int DetailsId(int64_t type) {
  if (type == page_type::kData) return page_header::kDataPage;
  if (type == page_type::kDataV2) return page_header::kDataPageV2;
  Require(type == page_type::kDictionary);
  return page_header::kDictionaryPage;
}

int32_t Checksum(std::string_view bytes) {
  return static_cast<int32_t>(
      crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

std::string_view View(const arrow::BufferBuilder& buffer) {
  return {buffer.data_as<char>(), static_cast<size_t>(buffer.length())};
}

std::string_view Take(std::string_view& bytes, uint64_t size) {
  Require(size <= bytes.size());
  const std::string_view taken = bytes.substr(0, size);
  bytes.remove_prefix(size);
  return taken;
}

std::vector<uint16_t> ReadLevels(std::string_view runs, int64_t entries, int highest) {
  if (highest == 0) return {};
  std::vector<uint16_t> levels(entries);
  ReadRuns(runs, std::bit_width(static_cast<unsigned>(highest)), levels);
  Require(std::ranges::max(levels) <= highest);
  return levels;
}

// As a V2 page holds them, without their size.
std::string BareLevels(std::span<const uint16_t> levels, int highest) {
  if (highest == 0) return {};
  arrow::BufferBuilder sized;
  AppendLevels(levels, highest, sized);
  return std::string(View(sized).substr(kLengthBytes));
}

}  // namespace

PageHeader PageHeader::Parse(std::string_view bytes) {
  std::string_view rest = bytes;
  const Struct fields = Struct::Take(rest);
  const int64_t type = fields.RequiredInt(page_header::kType);
  PageHeader header{.type = static_cast<int>(type),
                    .header_size = std::ssize(bytes) - std::ssize(rest),
                    .crc = fields.Int(page_header::kCrc),
                    .details = fields.Child(DetailsId(type))};
  const auto bounded = [](const Struct& owner, int id, int64_t most) {
    const int64_t number = owner.RequiredInt(id);
    Require(number >= 0 && number <= most);
    return number;
  };
  header.stored_size =
      header.header_size + bounded(fields, page_header::kCompressedSize, kMostBytes);
  header.uncompressed_size =
      header.header_size + bounded(fields, page_header::kUncompressedSize, kMostBytes);
  header.entries = bounded(header.details, page_header::kNumValues, kMostEntries);
  header.encoding = static_cast<int>(bounded(
      header.details,
      type == page_type::kDataV2 ? page_header_v2::kEncoding : page_header::kEncoding, INT8_MAX));
  Require(header.entries > 0 || type == page_type::kDictionary);
  return header;
}

int64_t OpenPage::RowsBegun() const {
  return repetitions.empty() ? header.entries : std::ranges::count(repetitions, 0);
}

PageCodec::PageCodec(const LeafColumn& leaf, int64_t codec, const ParquetOptions& options)
    : leaf_(leaf),
      // The table's level belongs to the table's codec.
      codec_(MakeCompressor(CodecNamed(options.codec).number == codec
                                ? options
                                : ParquetOptions{.codec{CodecNumbered(codec).name}})) {}

OpenPage PageCodec::Open(std::string_view bytes) {
  OpenPage page{.header = PageHeader::Parse(bytes)};
  const PageHeader& header = page.header;
  const std::string_view stored = bytes.substr(header.header_size);
  Require(header.stored_size == std::ssize(bytes));
  Require(!header.crc || *header.crc == Checksum(stored));
  if (header.type == page_type::kDictionary) {
    Require(header.encoding == encoding::kPlain || header.encoding == encoding::kPlainDictionary);
    page.values = DecodeValues(Decompress(stored, header.uncompressed_size - header.header_size),
                               header.entries, encoding::kPlain, leaf_.stored);
    return page;
  }
  std::string_view values =
      header.type == page_type::kData ? ReadLevelsV1(stored, page) : ReadLevelsV2(stored, page);
  const int64_t count =
      page.definitions.empty()
          ? header.entries
          : std::ranges::count(page.definitions, static_cast<uint16_t>(leaf_.levels().definition));
  if (!header.IsIndexed()) {
    page.values = DecodeValues(values, count, header.encoding, leaf_.stored);
  } else if (count > 0) {
    const auto width = static_cast<uint8_t>(Take(values, 1).front());
    page.indices.resize(count);
    ReadRuns(values, width, page.indices);
  }
  return page;
}

std::string_view PageCodec::Decompress(std::string_view stored, int64_t size) {
  Require(size >= 0);
  if (size == 0) return {};
  if (codec_ == nullptr) return stored;
  scratch_.Rewind(0);
  Check(scratch_.Reserve(size));
  if (codec_->compression_type() == arrow::Compression::SNAPPY) {
    DecodeSnappy(stored, {scratch_.mutable_data_as<char>(), static_cast<size_t>(size)});
  } else {
    const auto made =
        codec_->Decompress(std::ssize(stored), reinterpret_cast<const uint8_t*>(stored.data()),
                           size, scratch_.mutable_data());
    Require(made.ok() && *made == size);
  }
  scratch_.UnsafeAdvance(size);
  return View(scratch_);
}

std::string_view PageCodec::ReadLevelsV1(std::string_view stored, OpenPage& page) {
  const PageHeader& header = page.header;
  std::string_view rest = Decompress(stored, header.uncompressed_size - header.header_size);
  const auto read = [&](int encoding_id, int highest) {
    if (highest == 0) return std::vector<uint16_t>();
    Require(header.details.Int(encoding_id) == encoding::kRle);
    uint32_t size = 0;
    std::memcpy(&size, Take(rest, kLengthBytes).data(), kLengthBytes);
    return ReadLevels(Take(rest, size), header.entries, highest);
  };
  page.repetitions = read(page_header::kRepetitionEncoding, leaf_.levels().repetition);
  page.definitions = read(page_header::kDefinitionEncoding, leaf_.levels().definition);
  return rest;
}

std::string_view PageCodec::ReadLevelsV2(std::string_view stored, OpenPage& page) {
  const PageHeader& header = page.header;
  std::string_view rest = stored;
  const auto read = [&](int size_id, int highest) {
    return ReadLevels(Take(rest, header.details.RequiredInt(size_id)), header.entries, highest);
  };
  page.repetitions = read(page_header_v2::kRepetitionBytes, leaf_.levels().repetition);
  page.definitions = read(page_header_v2::kDefinitionBytes, leaf_.levels().definition);
  Require(!page.ContinuesRow());
  if (!header.details.Bool(page_header_v2::kIsCompressed).value_or(true)) return rest;
  return Decompress(rest, header.uncompressed_size - (header.stored_size - std::ssize(rest)));
}

std::string PageCodec::Close(const OpenPage& page) {
  const PageHeader& header = page.header;
  Struct details;
  details.SetI32(page_header::kNumValues, header.entries);
  // A V2 page's levels are never compressed.
  std::string stored;
  scratch_.Rewind(0);
  Check(scratch_.Reserve(1));
  if (header.type == page_type::kDataV2) {
    stored = BareLevels(page.repetitions, leaf_.levels().repetition);
    const std::string definitions = BareLevels(page.definitions, leaf_.levels().definition);
    details.SetI32(page_header_v2::kNumNulls, page.nulls())
        .SetI32(page_header_v2::kNumRows, page.RowsBegun())
        .SetI32(page_header_v2::kEncoding, header.encoding)
        .SetI32(page_header_v2::kRepetitionBytes, std::ssize(stored))
        .SetI32(page_header_v2::kDefinitionBytes, std::ssize(definitions))
        .SetBool(page_header_v2::kIsCompressed, codec_ != nullptr);
    stored += definitions;
  } else {
    details.SetI32(page_header::kEncoding, header.encoding);
  }
  if (header.type == page_type::kData) {
    for (const int id : {page_header::kDefinitionEncoding, page_header::kRepetitionEncoding})
      details.SetI32(id, header.details.RequiredInt(id));
    AppendLevels(page.repetitions, leaf_.levels().repetition, scratch_);
    AppendLevels(page.definitions, leaf_.levels().definition, scratch_);
  }
  if (header.IsIndexed()) {
    const int64_t highest = page.indices.empty() ? 0 : std::ranges::max(page.indices);
    AppendIndices(page.indices, highest + 1, scratch_);
  } else {
    const bool is_dictionary = header.type == page_type::kDictionary;
    EncodeValues(page.values, is_dictionary ? encoding::kPlain : header.encoding, leaf_.stored,
                 scratch_);
  }

  const int64_t uncompressed_size = std::ssize(stored) + scratch_.length();
  AppendCompressed(View(scratch_), stored);
  return Struct()
      .SetI32(page_header::kType, header.type)
      .SetI32(page_header::kUncompressedSize, uncompressed_size)
      .SetI32(page_header::kCompressedSize, std::ssize(stored))
      .SetI32(page_header::kCrc, Checksum(stored))
      .SetChild(DetailsId(header.type), details)
      .Encode()
      .append(stored);
}

void PageCodec::AppendCompressed(std::string_view contents, std::string& out) {
  if (codec_ == nullptr) {
    out += contents;
    return;
  }
  const auto* input = reinterpret_cast<const uint8_t*>(contents.data());
  const size_t start = out.size();
  const int64_t room = codec_->MaxCompressedLen(std::ssize(contents), input);
  out.resize(start + room);
  out.resize(start + Unwrap(codec_->Compress(std::ssize(contents), input, room,
                                             reinterpret_cast<uint8_t*>(out.data() + start))));
}

}  // namespace sandur::datafile
