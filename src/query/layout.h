#pragma once

#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "core/type.h"
#include "query/duckdb_api.h"

namespace sandur::query {

// How DuckDB holds a type. Both timestamps are TIMESTAMP, types that it need not understand are
// integers, a map is a list of structs, and struct fields are named by position.
struct Layout {
  enum class Kind : uint8_t { kNull, kBoolean, kInteger, kReal, kDecimal, kBytes, kList, kStruct };

  explicit Layout(const Type& type);

  std::string Sql() const;
  duck::OwnedType ToDuckDb() const;

  Kind kind = Kind::kNull;
  // Of a scalar that is not a decimal.
  duck::TypeId id = duck::TypeId::kInteger;
  // Bytes for each row of a number.
  size_t width = 4;
  int precision = 0;
  int scale = 0;
  std::vector<Layout> children;
};

// A vector without a validity mask has no nulls.
inline bool IsValid(const uint64_t* validity, size_t row) {
  return validity == nullptr || ((validity[row / 64] >> (row % 64)) & 1) != 0;
}

inline void SetNull(uint64_t* validity, size_t row) {
  validity[row / 64] &= ~(uint64_t{1} << (row % 64));
}

uint64_t* WritableValidity(duck::Vector vector);
// Makes room for `size` elements in all, and returns the vector that holds them.
duck::Vector ResizeList(duck::Vector list, size_t size);

// Calls `use` with a signed integer of `width` bytes, from 1 to 16, for the sake of its type.
template <typename Use>
auto WithInteger(size_t width, const Use& use) {
  if (width == 1) return use(int8_t{});
  if (width == 2) return use(int16_t{});
  if (width == 4) return use(int32_t{});
  return width == 8 ? use(int64_t{}) : use(Int128{});
}

template <typename T>
T LoadAs(const void* data, size_t row) {
  T value;
  std::memcpy(&value, static_cast<const char*>(data) + row * sizeof(T), sizeof(T));
  return value;
}

inline Int128 LoadInteger(const void* data, size_t width, size_t row) {
  return WithInteger(width, [=]<typename T>(T) -> Int128 { return LoadAs<T>(data, row); });
}

inline void StoreInteger(void* data, size_t width, size_t row, Int128 value) {
  std::memcpy(static_cast<char*>(data) + row * width, &value, width);
}

inline std::string_view View(const duck::String& text) {
  const char* data = text.bytes;
  if (text.length > duck::String::kInlineBytes) {
    std::memcpy(static_cast<void*>(&data), text.bytes + duck::String::kPrefixBytes, sizeof data);
  }
  return {data, text.length};
}

// Long text is not copied.
inline duck::String Borrow(const char* data, uint32_t length) {
  duck::String text{.length = length, .bytes = {}};
  if (length > duck::String::kInlineBytes) {
    std::memcpy(text.bytes, data, duck::String::kPrefixBytes);
    std::memcpy(text.bytes + duck::String::kPrefixBytes, static_cast<void*>(&data), sizeof data);
  } else if (length > 0) {
    std::memcpy(text.bytes, data, length);
  }
  return text;
}

}  // namespace sandur::query
