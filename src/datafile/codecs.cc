#include "datafile/codecs.h"

#include <algorithm>
#include <array>

#include "core/text.h"
#include "sandur/error.h"

namespace sandur::datafile {
namespace {

constexpr int kLzo = 3;
constexpr auto kCodecs = std::to_array<Codec>({
    {"uncompressed", 0, arrow::Compression::UNCOMPRESSED},
    {"none", 0, arrow::Compression::UNCOMPRESSED},
    {"snappy", 1, arrow::Compression::SNAPPY},
    {"gzip", 2, arrow::Compression::GZIP},
    {"brotli", 4, arrow::Compression::BROTLI},
    {"lz4", 5, arrow::Compression::LZ4_HADOOP},
    {"zstd", 6, arrow::Compression::ZSTD},
    {"lz4_raw", 7, arrow::Compression::LZ4},
});

}  // namespace

const Codec& CodecNamed(std::string_view name) {
  const auto found = std::ranges::find(kCodecs, ToLower(name), &Codec::name);
  if (found != kCodecs.end()) return *found;
  throw Error(errc::kInvalidProperty,
              Format("cannot write Parquet with the codec {}", QuoteString(name)))
      .Hint("Use zstd, snappy, gzip, lz4, lz4_raw, brotli or uncompressed.");
}

const Codec& CodecNumbered(int64_t number) {
  const auto found = std::ranges::find(kCodecs, number, &Codec::number);
  if (found != kCodecs.end()) return *found;
  if (number != kLzo)
    throw Error(errc::kCorruptFile, Format("it names the unknown codec {}", number));
  throw Error(errc::kUnsupportedFeature, "it is compressed with LZO")
      .Hint("Rewrite it with another codec.");
}

}  // namespace sandur::datafile
