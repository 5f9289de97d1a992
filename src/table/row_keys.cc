#include "table/row_keys.h"

#include <arrow/array.h>

#include <cmath>
#include <functional>
#include <limits>

namespace sandur {
namespace {

using Encoder = std::function<void(int64_t row, std::string& key)>;

Encoder EncoderOf(const arrow::Array& array);

template <typename T>
void AppendPlain(T value, std::string& key) {
  key.append(reinterpret_cast<const char*>(&value), sizeof value);
}

template <typename T>
Encoder FloatEncoder(const T* values) {
  return [values](int64_t row, std::string& key) {
    AppendPlain(std::isnan(values[row]) ? std::numeric_limits<T>::quiet_NaN() : values[row], key);
  };
}

Encoder StructEncoder(const arrow::StructArray& structs) {
  std::vector<Encoder> fields;
  for (const auto& field : structs.fields()) fields.push_back(EncoderOf(*field));
  return [fields = std::move(fields)](int64_t row, std::string& key) {
    for (const Encoder& field : fields) field(row, key);
  };
}

Encoder ListEncoder(const arrow::ListArray& lists) {
  return [&lists, element = EncoderOf(*lists.values())](int64_t row, std::string& key) {
    const int32_t length = lists.value_length(row);
    AppendPlain(length, key);
    for (int64_t i = 0; i < length; ++i) element(lists.value_offset(row) + i, key);
  };
}

// For rows that are not NULL.
Encoder ValueEncoder(const arrow::Array& array) {
  switch (array.type_id()) {
    case arrow::Type::NA:
      return nullptr;
    case arrow::Type::BOOL:
      return [&flags = static_cast<const arrow::BooleanArray&>(array)](
                 int64_t row, std::string& key) { AppendPlain(flags.Value(row), key); };
    case arrow::Type::FLOAT:
      return FloatEncoder(array.data()->GetValues<float>(1));
    case arrow::Type::DOUBLE:
      return FloatEncoder(array.data()->GetValues<double>(1));
    case arrow::Type::STRING:
    case arrow::Type::BINARY:
      return
          [&texts = static_cast<const arrow::BinaryArray&>(array)](int64_t row, std::string& key) {
            AppendPlain(texts.value_length(row), key);
            key += texts.GetView(row);
          };
    case arrow::Type::STRUCT:
      return StructEncoder(static_cast<const arrow::StructArray&>(array));
    case arrow::Type::LIST:
    case arrow::Type::MAP:
      return ListEncoder(static_cast<const arrow::ListArray&>(array));
    default: {
      const int64_t width = array.type()->byte_width();
      return [width, bytes = array.data()->GetValues<char>(1, array.offset() * width)](
                 int64_t row, std::string& key) { key.append(bytes + row * width, width); };
    }
  }
}

Encoder EncoderOf(const arrow::Array& array) {
  return [&array, value = ValueEncoder(array)](int64_t row, std::string& key) {
    const bool valid = array.IsValid(row);
    key += static_cast<char>(valid);
    if (valid) value(row, key);
  };
}

}  // namespace

void AppendToKeys(const arrow::Array& values, std::vector<std::string>& keys) {
  const Encoder encode = EncoderOf(values);
  for (int64_t row = 0; row < values.length(); ++row) encode(row, keys[row]);
}

}  // namespace sandur
