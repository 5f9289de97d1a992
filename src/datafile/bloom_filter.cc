#include "datafile/bloom_filter.h"

#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <parquet/bloom_filter.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "datafile/arrow_bridge.h"
#include "datafile/xxhash.h"
#include "io/location.h"
#include "sandur/error.h"

namespace sandur::datafile {
namespace {

using Filter = parquet::BlockSplitBloomFilter;

constexpr int64_t kBlockBytes = 32;
// A read costs about as much as copying this many more bytes.
constexpr int64_t kBytesPerRead = 4096;

// The fields of a BloomFilterHeader. The last three are unions with one member so far.
constexpr int kNumBytes = 1;
constexpr int kAlgorithm = 2;
constexpr int kHash = 3;
constexpr int kCompression = 4;

uint64_t HashOf(std::string_view value) { return XxHash64(value, 0); }

// Of an uncompressed split-block filter on XXH64. It is shorter than a block.
std::string HeaderFor(int64_t bitset_bytes) {
  thrift::Struct header;
  header.SetI32(kNumBytes, bitset_bytes);
  for (const int id : {kAlgorithm, kHash, kCompression})
    header.SetChild(id, thrift::Struct().SetChild(1, {}));
  return header.Encode();
}

// Empty unless a filter of that kind starts at `offset`, and ends inside the file.
sandur::ByteRange FindBitset(const InputFile& input, int64_t offset) {
  if (offset <= 0 || offset > input.size() - kBlockBytes) return {};
  const std::string start = input.Read(offset, kBlockBytes);
  int64_t bytes = 0;
  try {
    bytes = thrift::Struct::Parse(start).RequiredInt(kNumBytes);
  } catch (const Error&) {
    return {};
  }
  if (bytes <= 0 || bytes > INT32_MAX || bytes % kBlockBytes != 0) return {};
  const std::string header = HeaderFor(bytes);
  offset += std::ssize(header);
  if (!start.starts_with(header) || bytes > input.size() - offset) return {};
  return {offset, bytes};
}

// From the bitset's start.
int64_t BlockOffset(uint64_t hash, int64_t bitset_bytes) {
  const auto blocks = static_cast<uint64_t>(bitset_bytes / kBlockBytes);
  return static_cast<int64_t>((hash >> 32) * blocks >> 32) * kBlockBytes;
}

bool IsReadWhole(int64_t bitset_bytes, const std::vector<uint64_t>& hashes) {
  return std::ssize(hashes) * kBytesPerRead >= bitset_bytes;
}

bool HoldsAny(const InputFile& input, sandur::ByteRange bitset,
              const std::vector<uint64_t>& hashes) {
  const std::string whole =
      IsReadWhole(bitset.length, hashes) ? input.Read(bitset.offset, bitset.length) : "";
  Filter one_block;
  return std::ranges::any_of(hashes, [&](uint64_t hash) {
    const int64_t at = BlockOffset(hash, bitset.length);
    const std::string block =
        whole.empty() ? input.Read(bitset.offset + at, kBlockBytes) : whole.substr(at, kBlockBytes);
    one_block.Init(reinterpret_cast<const uint8_t*>(block.data()), kBlockBytes);
    return one_block.FindHash(hash);
  });
}

// A filter as the footer tells of it. Older writers leave its length out.
sandur::ByteRange FilterRange(const SourceFile& file, size_t row_group, size_t column) {
  const thrift::Struct metadata = file.Chunk(row_group, column).metadata;
  const int64_t offset = metadata.Int(column_metadata::kBloomFilterOffset).value_or(0);
  if (offset <= 0 || offset >= file.input()->size()) return {};
  return {offset, std::clamp<int64_t>(metadata.Int(column_metadata::kBloomFilterLength).value_or(0),
                                      0, file.input()->size() - offset)};
}

// A filter's length tells where its blocks must be, so they come in the same round trip as headers.
std::shared_ptr<InputFile> Prefetch(const InputFile& input,
                                    const std::vector<sandur::ByteRange>& filters,
                                    const std::vector<uint64_t>& hashes) {
  if (!IsRemote(input.path())) return nullptr;
  std::vector<sandur::ByteRange> ranges;
  for (const auto [offset, length] : filters) {
    if (offset == 0) continue;
    ranges.push_back({offset, kBlockBytes});
    const int64_t header = length % kBlockBytes;
    if (IsReadWhole(length - header, hashes)) {
      ranges.push_back({offset, length});
      continue;
    }
    for (const uint64_t hash : hashes)
      ranges.push_back({offset + header + BlockOffset(hash, length - header), kBlockBytes});
  }
  return ranges.empty() ? nullptr : input.Prefetch(ranges);
}

}  // namespace

// Spark takes 0.0 for -0.0 and any NaN for any other, but probes only with the one it was given.
template <typename Float>
void BloomFilterBuilder::AddEquals(std::string_view value) {
  Float number = 0;
  std::memcpy(&number, value.begin(), sizeof number);
  if (number != 0 && !std::isnan(number)) return;
  number = number == 0 ? -number : std::numeric_limits<Float>::quiet_NaN();
  hashes_.push_back(HashOf({reinterpret_cast<const char*>(&number), sizeof number}));
}

void BloomFilterBuilder::Add(std::string_view value) {
  hashes_.push_back(HashOf(value));
  if (plan_.float_width == sizeof(float)) AddEquals<float>(value);
  if (plan_.float_width == sizeof(double)) AddEquals<double>(value);
}

void BloomFilterBuilder::Add(const PlainValues& values, int width) {
  values.ForEach(width, [this](std::string_view value) { Add(value); });
}

std::string BloomFilterBuilder::Finish() {
  // Some readers take only a power of two.
  const uint64_t most = std::bit_floor<uint64_t>(std::max(plan_.max_bytes, kBlockBytes));
  Filter filter;
  filter.Init(std::min<uint64_t>(
      most, Filter::OptimalNumOfBytes(hashes_.size(), plan_.false_positive_rate)));
  double distinct = 0;
  for (const uint64_t hash : hashes_) {
    distinct += filter.FindHash(hash) ? 0 : 1;
    filter.InsertHash(hash);
  }
  distinct_share_ = hashes_.empty() ? 0 : distinct / static_cast<double>(hashes_.size());
  if (distinct_share_ < 0.5) filter.FoldToTargetFpp(plan_.false_positive_rate);
  const auto out = Unwrap(arrow::io::BufferOutputStream::Create(filter.GetBitsetSize() + 64));
  filter.WriteTo(out.get());
  return Unwrap(out->Finish())->ToString();
}

int64_t BloomFilterBytes(const SourceFile& file, size_t row_group, size_t column) {
  return FilterRange(file, row_group, column).length;
}

std::vector<bool> BloomFiltersAdmit(const SourceFile& file, std::span<const size_t> row_groups,
                                    size_t column, const std::vector<std::string>& values) {
  const InputFile& input = *file.input();
  std::vector<uint64_t> hashes(values.size());
  std::ranges::transform(values, hashes.begin(), HashOf);
  std::vector<sandur::ByteRange> filters;
  for (const size_t group : row_groups) filters.push_back(FilterRange(file, group, column));
  const std::shared_ptr<InputFile> prefetched = Prefetch(input, filters, hashes);
  std::vector<bool> admits;
  for (const auto [offset, length] : filters) {
    const sandur::ByteRange bitset = FindBitset(input, offset);
    const bool usable =
        bitset.length > 0 && (length == 0 || bitset.offset + bitset.length == offset + length);
    admits.push_back(!usable || HoldsAny(input, bitset, hashes));
  }
  return admits;
}

}  // namespace sandur::datafile
