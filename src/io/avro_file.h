#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/type.h"
#include "io/avro_encoding.h"

namespace sandur::avro {

// An object container file in memory. Throws kCorruptFile, or kUnsupportedFeature for a codec other
// than "null", "deflate", "snappy" and "zstandard".
class Reader {
 public:
  using Read = std::function<void(Decoder&, const Schema&)>;

  explicit Reader(std::string bytes);

  const Properties& metadata() const { return metadata_; }
  // `read` must consume exactly one object.
  void ForEach(const Read& read) const { ForEach(Whole(), read); }

  // Whole blocks, which can be read without those before them.
  struct Slice {
    size_t offset = 0;
    size_t size = 0;
    // Only an estimate, since a damaged file may claim any number.
    int64_t objects = 0;
  };
  Slice Whole() const { return {header_size_, bytes_.size() - header_size_}; }
  // Each but the last has at least that many objects.
  std::vector<Slice> Slices(int64_t objects) const;
  void ForEach(Slice slice, const Read& read) const;

 private:
  std::string bytes_;
  Properties metadata_;
  std::shared_ptr<const Schema> schema_;
  std::string codec_;
  std::string sync_marker_;
  size_t header_size_ = 0;
};

// Builds an object container file in memory.
class Writer {
 public:
  Writer(const std::string& schema_json, Properties metadata, std::string codec = "deflate");

  // The encoder for one more object, valid until the next call.
  Encoder& Next();
  std::string Finish();

 private:
  void EndBlock();

  std::string codec_;
  std::string sync_marker_;
  Encoder file_;
  Encoder block_;
  int64_t block_objects_ = 0;
};

}  // namespace sandur::avro
