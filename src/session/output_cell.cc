#include "session/output_cell.h"

#include <arrow/array.h>
#include <arrow/util/base64.h>

#include <algorithm>
#include <cmath>

#include "core/text.h"
#include "core/value_text.h"
#include "datafile/arrow_bridge.h"
#include "session/output_variant.h"

namespace sandur {
namespace {

bool IsNullCell(const Cell& cell) { return cell.array.IsNull(cell.row); }

bool IsBinary(const Type& type) {
  return type.kind == TypeKind::kBinary || type.kind == TypeKind::kFixed;
}

std::string_view BytesOf(const Cell& cell) {
  return static_cast<const arrow::BinaryArray&>(cell.array).GetView(cell.row);
}

std::string ScalarText(const Cell& cell) {
  if (cell.type.kind == TypeKind::kVariant) return VariantJson(cell);
  return FormatValue(ValueAt(cell.array, cell.row), cell.type, cell.zone);
}

// Calls `visit(field, key, part)` for each part of a nested value, with `separator` in between.
// `field` is null except in a struct, and `key` except in a map.
template <typename Visit>
void ForEachPart(const Cell& cell, std::string_view separator, std::string& out, Visit visit) {
  const std::vector<Field>& children = cell.type.children;
  if (cell.type.kind == TypeKind::kStruct) {
    const auto& fields = static_cast<const arrow::StructArray&>(cell.array);
    for (size_t i = 0; i < children.size(); ++i) {
      if (i > 0) out += separator;
      visit(&children[i], nullptr,
            Cell{*fields.field(static_cast<int>(i)), cell.row, children[i].type, cell.zone});
    }
    return;
  }
  const auto& list = static_cast<const arrow::ListArray&>(cell.array);
  const int64_t first = list.value_offset(cell.row);
  for (int64_t i = first; i < first + list.value_length(cell.row); ++i) {
    if (i > first) out += separator;
    if (cell.type.kind == TypeKind::kArray) {
      visit(nullptr, nullptr, Cell{*list.values(), i, children[0].type, cell.zone});
      continue;
    }
    const auto& entries = static_cast<const arrow::StructArray&>(*list.values());
    const Cell key{*entries.field(0), i, children[0].type, cell.zone};
    visit(nullptr, &key, Cell{*entries.field(1), i, children[1].type, cell.zone});
  }
}

void AppendHex(std::string_view bytes, std::string& out) {
  static constexpr std::string_view kDigits = "0123456789ABCDEF";
  out += '[';
  for (size_t i = 0; i < bytes.size(); ++i) {
    const auto byte = static_cast<unsigned char>(bytes[i]);
    if (i > 0) out += ' ';
    out += kDigits[byte >> 4];
    out += kDigits[byte & 0xF];
  }
  out += ']';
}

// The text of a value that is not NULL, for formats that programs read.
std::string ExportedText(const Cell& cell) {
  if (IsBinary(cell.type)) return arrow::util::base64_encode(BytesOf(cell));
  if (cell.type.kind == TypeKind::kDecimal) {
    return FormatDecimal(std::get<Int128>(ValueAt(cell.array, cell.row)), cell.type.scale);
  }
  if (!cell.type.IsNested()) return ScalarText(cell);
  std::string json;
  AppendJson(cell, json);
  return json;
}

bool IsBareInJson(const Cell& cell) {
  if (cell.type.kind == TypeKind::kVariant) return true;
  if (!cell.type.IsFloating()) return cell.type.IsNumeric() || cell.type.kind == TypeKind::kBoolean;
  return std::isfinite(std::get<double>(ValueAt(cell.array, cell.row)));
}

// Each byte that starts no valid character becomes U+FFFD.
std::string ReplaceInvalidUtf8(std::string_view text) {
  std::string valid;
  while (!text.empty()) {
    size_t length = 1;
    while (length <= 4 && !IsValidUtf8(text.substr(0, length))) ++length;
    valid += length <= 4 ? text.substr(0, length) : "\ufffd";
    text.remove_prefix(length <= 4 ? length : 1);
  }
  return valid;
}

}  // namespace

void AppendText(const Cell& cell, std::string& out, std::string_view nested_null) {
  if (IsNullCell(cell)) {
    out += "NULL";
  } else if (IsBinary(cell.type)) {
    AppendHex(BytesOf(cell), out);
  } else if (!cell.type.IsNested()) {
    out += ScalarText(cell);
  } else {
    out += cell.type.kind == TypeKind::kArray ? '[' : '{';
    ForEachPart(cell, ", ", out, [&](const Field*, const Cell* key, const Cell& part) {
      if (key != nullptr) {
        AppendText(*key, out, nested_null);
        out += " -> ";
      }
      if (IsNullCell(part)) {
        out += nested_null;
      } else {
        AppendText(part, out, nested_null);
      }
    });
    out += cell.type.kind == TypeKind::kArray ? ']' : '}';
  }
}

void AppendJson(const Cell& cell, std::string& out) {
  if (IsNullCell(cell)) {
    out += "null";
  } else if (cell.type.kind == TypeKind::kString) {
    AppendJsonString(BytesOf(cell), out);
  } else if (IsBareInJson(cell)) {
    out += ExportedText(cell);
  } else if (!cell.type.IsNested()) {
    AppendJsonString(ExportedText(cell), out);
  } else {
    out += cell.type.kind == TypeKind::kArray ? '[' : '{';
    ForEachPart(cell, ",", out, [&](const Field* field, const Cell* key, const Cell& part) {
      if (field != nullptr || key != nullptr) {
        AppendJsonString(field != nullptr ? field->name : ExportedText(*key), out);
        out += ':';
      }
      AppendJson(part, out);
    });
    out += cell.type.kind == TypeKind::kArray ? ']' : '}';
  }
}

void AppendJsonString(std::string_view text, std::string& out) {
  if (!IsValidUtf8(text)) {
    AppendJsonString(ReplaceInvalidUtf8(text), out);
    return;
  }
  out += '"';
  for (const char c : text) {
    if (c == '"' || c == '\\') {
      out += '\\';
      out += c;
    } else if (static_cast<unsigned char>(c) >= 0x20) {
      out += c;
    } else {
      out += c == '\n' ? "\\n" : c == '\t' ? "\\t" : Format("\\u{:04x}", static_cast<int>(c));
    }
  }
  out += '"';
}

void AppendCsv(const Cell& cell, std::string& out) {
  if (IsNullCell(cell)) return;
  if (cell.type.kind == TypeKind::kString) {
    AppendCsvString(BytesOf(cell), out);
  } else {
    AppendCsvString(ExportedText(cell), out);
  }
}

void AppendCsvString(std::string_view text, std::string& out) {
  const auto special = [](char c) { return c == ',' || c == '"' || c == '\n' || c == '\r'; };
  if (!text.empty() && std::ranges::none_of(text, special)) {
    out += text;
    return;
  }
  out += '"';
  for (const char c : text) out.append(c == '"' ? 2 : 1, c);
  out += '"';
}

}  // namespace sandur
