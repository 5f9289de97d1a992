#pragma once

#include <cstdint>
#include <string_view>

#include "datafile/page_buffer.h"

// The values of a page that does not use the dictionary, to and from PlainValues.
namespace sandur::datafile {

// Throws kCorruptFile or a ParquetException if `bytes` do not hold that many values in an encoding
// that we know.
PlainValues DecodeValues(std::string_view bytes, int64_t count, int encoded_as,
                         const LeafType& type);
void EncodeValues(const PlainValues& values, int encoded_as, const LeafType& type,
                  arrow::BufferBuilder& out);

// The bytes that the first `count` values take, for a LeafType::Width. Throws kCorruptFile if there
// are fewer.
int64_t PlainSize(std::string_view plain, int64_t count, int width);
// `value` comes without its length.
void AppendValue(std::string_view value, int width, PlainValues& out);
// `plain` holds `count` whole values.
void AppendPlain(std::string_view plain, int64_t count, PlainValues& out);

}  // namespace sandur::datafile
