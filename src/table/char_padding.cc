#include "table/char_padding.h"

#include <arrow/array/array_binary.h>
#include <arrow/array/builder_binary.h>
#include <arrow/record_batch.h>

#include <algorithm>

#include "core/text.h"
#include "datafile/arrow_bridge.h"

namespace sandur {

std::string Padded(std::string_view text, size_t length) {
  return std::string(text).append(length - std::min(length, CountCodePoints(text)), ' ');
}

Batch WithCharsPadded(Batch rows, const std::vector<Field>& fields) {
  for (int i = 0; rows && i < rows->num_columns(); ++i) {
    if (!IsChar(fields[i])) continue;
    const size_t length = fields[i].type.length;
    const arrow::StringArray column(rows->column_data(i));
    const auto is_short = [&](std::optional<std::string_view> text) {
      return text && CountCodePoints(*text) < length;
    };
    if (std::none_of(column.begin(), column.end(), is_short)) continue;
    arrow::StringBuilder padded;
    for (const std::optional<std::string_view> text : column)
      Check(text ? padded.Append(Padded(*text, length)) : padded.AppendNull());
    rows = Unwrap(rows->SetColumn(i, rows->schema()->field(i), Unwrap(padded.Finish())));
  }
  return rows;
}

}  // namespace sandur
