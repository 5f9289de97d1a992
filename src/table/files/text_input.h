#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "io/context.h"
#include "sandur/error.h"

namespace sandur::files {

// Text readers end a batch at whichever comes first.
inline constexpr size_t kTextBatchRows = 8192;
inline constexpr size_t kTextBatchBytes = size_t{16} << 20;
// Bounds the memory that an unclosed quote or bracket can take.
inline constexpr size_t kMaxRecordBytes = size_t{256} << 20;

// kMalformedRecord, naming the place.
Error Malformed(const std::string& path, int64_t line, std::string_view cause);
// "<condition>, set the option 'name' = 'value'", and where.
std::string OptionHint(std::string_view condition, std::string_view name, std::string_view value);
// The start of a value, quoted for a message.
std::string Excerpt(std::string_view text);

// A text file as UTF-8, a byte at a time: decompressed, decoded and without its byte order mark.
class TextInput {
 public:
  static constexpr int kEnd = -1;

  // Reads the option `encoding`; without it, UTF-8 and UTF-16 are told apart.
  TextInput(const Context& context, std::string path, const Properties& options);
  TextInput(const TextInput&) = delete;
  TextInput& operator=(const TextInput&) = delete;
  ~TextInput();

  const std::string& path() const { return path_; }
  // Of the next byte, from 1. LF, CRLF and CR each end a line.
  int64_t line() const { return line_; }

  int Peek() {
    if (position_ == block_.size() && !Refill()) return kEnd;
    return static_cast<unsigned char>(block_[position_]);
  }
  int Take() {
    const int byte = Peek();
    if (byte == kEnd) return kEnd;
    ++position_;
    if (byte == '\n' || (byte == '\r' && Peek() != '\n')) ++line_;
    return byte;
  }
  bool TakeIf(int byte) { return Peek() == byte && Take() != kEnd; }
  // Takes at least one byte, if the next neither ends a line nor is one that `stops` at. The view
  // lasts until the next call of anything.
  template <typename Stops>
  std::string_view TakeRun(Stops stops) {
    if (Peek() == kEnd) return {};
    const std::string_view rest = std::string_view(block_).substr(position_);
    const std::string_view run(rest.begin(), std::ranges::find_if(rest, [&](char c) {
                                 return c == '\n' || c == '\r' || stops(c);
                               }));
    position_ += run.size();
    return run;
  }

  // Throws unless `record`, which starts on `line`, is valid text.
  void CheckText(std::string_view record, int64_t line) const;

 private:
  class Bytes;
  enum class Encoding { kUtf8, kUtf16Le, kUtf16Be, kLatin1, kWindows1252 };

  Encoding ChooseEncoding(const Properties& options);
  bool Refill();

  std::string path_;
  std::unique_ptr<Bytes> bytes_;
  // Read and not yet decoded.
  std::string raw_;
  Encoding encoding_;
  std::string block_;
  size_t position_ = 0;
  int64_t line_ = 1;
};

}  // namespace sandur::files
