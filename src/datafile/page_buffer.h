#pragma once

#include <arrow/buffer_builder.h>
#include <arrow/type_fwd.h>

#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

#include "datafile/short_copy.h"
#include "datafile/write_schema.h"

namespace sandur::datafile {

// Values end to end in the PLAIN encoding, except that a boolean takes a byte. kCopySlack bytes
// after the last may be read and written.
struct PlainValues {
  arrow::BufferBuilder bytes;
  int64_t count = 0;

  // Adds `values` values that take `size` bytes, and returns where to put them.
  char* Extend(int64_t values, int64_t size) {
    if (bytes.length() + size + kCopySlack > bytes.capacity()) Grow(size + kCopySlack);
    char* end = bytes.mutable_data_as<char>() + bytes.length();
    bytes.UnsafeAdvance(size);
    count += values;
    return end;
  }

  void Clear() {
    bytes.Rewind(0);
    count = 0;
  }

  std::string_view view() const {
    return {bytes.data_as<char>(), static_cast<size_t>(bytes.length())};
  }

  // Calls `visit` with each value, for a LeafType::Width. Lengths before byte arrays are left out.
  template <typename Visit>
  void ForEach(int width, Visit visit) const {
    const char* at = bytes.data_as<char>();
    for (int64_t left = count; left > 0; --left) {
      auto length = static_cast<uint32_t>(width);
      if (width == 0) {
        std::memcpy(&length, at, sizeof length);
        at += sizeof length;
      }
      visit(std::string_view(at, length));
      at += length;
    }
  }

 private:
  void Grow(int64_t size);
};

// Whole rows of one leaf column, as Parquet's levels and values.
class PageBuffer {
 public:
  explicit PageBuffer(const LeafColumn& leaf) : leaf_(leaf) {}

  // `column` holds the leaf's top-level field. Throws if a value breaks the field's type.
  void Append(const arrow::ArrayData& column, int64_t first_row, int64_t rows);
  void Clear();

  int64_t rows() const { return rows_; }
  // Values and NULLs, among which empty arrays count.
  int64_t entries() const {
    return leaf_.levels().definition == 0 ? rows_ : std::ssize(definitions_);
  }
  int64_t bytes() const { return values_.bytes.length() + std::ssize(repetitions_); }
  // Empty where the leaf's highest level is 0.
  const std::vector<uint16_t>& definitions() const { return definitions_; }
  const std::vector<uint16_t>& repetitions() const { return repetitions_; }
  const PlainValues& values() const { return values_; }

 private:
  // An entry on its way down to the leaf.
  struct Entry {
    // In the array reached so far; negative once a NULL or an empty array has ended the way.
    int64_t index = 0;
    uint16_t definition = 0;
    uint16_t repetition = 0;
  };

  void AppendFlat(const arrow::ArrayData& column, int64_t first_row, int64_t rows);
  void AppendNested(const arrow::ArrayData& column, int64_t first_row, int64_t rows);
  void StopAtNulls(const arrow::ArrayData& array, const Step& step);
  const arrow::ArrayData& EnterList(const arrow::ArrayData& list, const Step& step);
  const arrow::ArrayData& EnterStruct(const arrow::ArrayData& parent, size_t position);
  void AppendValues(const arrow::ArrayData& array, int64_t first, int64_t count);

  const LeafColumn& leaf_;
  int64_t rows_ = 0;
  std::vector<uint16_t> definitions_;
  std::vector<uint16_t> repetitions_;
  PlainValues values_;
  std::vector<Entry> entries_;
  std::vector<Entry> expanded_;
};

}  // namespace sandur::datafile
