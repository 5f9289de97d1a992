#include "io/compression.h"

#define ZLIB_CONST
#include <snappy-c.h>
#include <zlib.h>
#include <zstd.h>

#include <array>
#include <memory>

#include "sandur/error.h"

namespace sandur {
namespace {

constexpr size_t kMaxBytes = size_t{1} << 30;
constexpr size_t kStepBytes = 16384;

Error Damaged() { return {errc::kCorruptFile, "compressed data is damaged or cut short"}; }

void CheckSize(size_t bytes) {
  if (bytes > kMaxBytes) throw Error(errc::kLimitExceeded, "a block of metadata exceeds 1 GiB");
}

void CheckCall(bool succeeded) {
  if (!succeeded) throw Error(errc::kOutOfMemory, "a compression library ran out of memory");
}

int WindowBits(Compression method) {
  return method == Compression::kGzip ? MAX_WBITS + 16 : -MAX_WBITS;
}

z_stream StreamOver(std::string_view bytes) {
  z_stream stream{};
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = static_cast<uInt>(bytes.size());
  return stream;
}

std::string Deflate(Compression method, std::string_view bytes) {
  z_stream stream = StreamOver(bytes);
  CheckCall(deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, WindowBits(method), 8,
                         Z_DEFAULT_STRATEGY) == Z_OK);
  const std::unique_ptr<z_stream, decltype(&deflateEnd)> end(&stream, deflateEnd);
  std::string out(deflateBound(&stream, bytes.size()), '\0');
  stream.next_out = reinterpret_cast<Bytef*>(out.data());
  stream.avail_out = static_cast<uInt>(out.size());
  CheckCall(deflate(&stream, Z_FINISH) == Z_STREAM_END);
  out.resize(stream.total_out);
  return out;
}

std::string Inflate(Compression method, std::string_view bytes) {
  z_stream stream = StreamOver(bytes);
  CheckCall(inflateInit2(&stream, WindowBits(method)) == Z_OK);
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> end(&stream, inflateEnd);
  std::string out;
  std::array<char, kStepBytes> step{};
  for (int status = Z_OK; status != Z_STREAM_END;) {
    stream.next_out = reinterpret_cast<Bytef*>(step.data());
    stream.avail_out = kStepBytes;
    status = inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END) throw Damaged();
    out.append(step.data(), kStepBytes - stream.avail_out);
    CheckSize(out.size());
  }
  return out;
}

std::string CompressSnappy(std::string_view bytes) {
  size_t size = snappy_max_compressed_length(bytes.size());
  std::string out(size, '\0');
  CheckCall(snappy_compress(bytes.data(), bytes.size(), out.data(), &size) == SNAPPY_OK);
  out.resize(size);
  return out;
}

std::string DecompressSnappy(std::string_view bytes) {
  size_t size = 0;
  if (snappy_validate_compressed_buffer(bytes.data(), bytes.size()) != SNAPPY_OK ||
      snappy_uncompressed_length(bytes.data(), bytes.size(), &size) != SNAPPY_OK) {
    throw Damaged();
  }
  CheckSize(size);
  std::string out(size, '\0');
  if (snappy_uncompress(bytes.data(), bytes.size(), out.data(), &size) != SNAPPY_OK)
    throw Damaged();
  return out;
}

std::string CompressZstd(std::string_view bytes) {
  std::string out(ZSTD_compressBound(bytes.size()), '\0');
  const size_t size = ZSTD_compress(out.data(), out.size(), bytes.data(), bytes.size(), 1);
  CheckCall(ZSTD_isError(size) == 0);
  out.resize(size);
  return out;
}

std::string DecompressZstd(std::string_view bytes) {
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> stream(ZSTD_createDCtx(),
                                                                    ZSTD_freeDCtx);
  CheckCall(stream != nullptr);
  ZSTD_inBuffer in{bytes.data(), bytes.size(), 0};
  std::string out;
  std::array<char, kStepBytes> step{};
  while (true) {
    ZSTD_outBuffer produced{step.data(), step.size(), 0};
    const size_t pending = ZSTD_decompressStream(stream.get(), &produced, &in);
    if (ZSTD_isError(pending) != 0) throw Damaged();
    out.append(step.data(), produced.pos);
    CheckSize(out.size());
    if (in.pos < in.size) continue;
    if (pending == 0) return out;
    if (produced.pos < produced.size) throw Damaged();
  }
}

}  // namespace

std::string Compress(Compression method, std::string_view bytes) {
  CheckSize(bytes.size());
  if (method == Compression::kSnappy) return CompressSnappy(bytes);
  if (method == Compression::kZstd) return CompressZstd(bytes);
  return Deflate(method, bytes);
}

std::string Decompress(Compression method, std::string_view bytes) {
  CheckSize(bytes.size());
  if (method == Compression::kSnappy) return DecompressSnappy(bytes);
  if (method == Compression::kZstd) return DecompressZstd(bytes);
  return Inflate(method, bytes);
}

bool IsGzip(std::string_view bytes) { return bytes.starts_with("\x1f\x8b"); }

}  // namespace sandur
