#include "write/column_rules.h"

#include <arrow/array.h>
#include <arrow/builder.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "core/text.h"
#include "datafile/arrow_bridge.h"

namespace sandur::write {
namespace {

using ArrayPtr = std::shared_ptr<arrow::Array>;

bool HasLength(const Type& type) {
  return type.declared == Declared::kChar || type.declared == Declared::kVarchar;
}

bool HoldsLength(const Type& type) {
  return HasLength(type) ||
         std::ranges::any_of(type.children, [](const Field& f) { return HoldsLength(f.type); });
}

bool HasRules(const Field& field) {
  return !field.nullable || field.type.declared != Declared::kNone ||
         std::ranges::any_of(field.type.children, HasRules);
}

// No string has more characters than this.
int32_t MostBytes(const arrow::StringArray& strings) {
  const int32_t* offsets = strings.raw_value_offsets();
  int32_t most = 0;
  for (int64_t row = 0; row < strings.length(); ++row)
    most = std::max(most, offsets[row + 1] - offsets[row]);
  return most;
}

// Text that is too long even without its trailing spaces is left for FindViolation.
std::string Fit(std::string_view text, const Type& type) {
  const std::string_view head = FirstCodePoints(text, type.length);
  if (text.find_first_not_of(' ', head.size()) != std::string_view::npos) return std::string(text);
  const size_t padding = type.declared == Declared::kChar ? type.length - CountCodePoints(head) : 0;
  return std::string(head) + std::string(padding, ' ');
}

ArrayPtr FitStrings(const ArrayPtr& array, const Type& type) {
  const auto& strings = static_cast<const arrow::StringArray&>(*array);
  if (type.declared == Declared::kVarchar && MostBytes(strings) <= type.length) return array;
  const auto fits = [&](int64_t row) {
    if (strings.IsNull(row)) return true;
    if (type.declared == Declared::kVarchar) return strings.value_length(row) <= type.length;
    return std::cmp_equal(CountCodePoints(strings.GetView(row)), type.length);
  };
  if (std::ranges::all_of(std::views::iota(int64_t{0}, strings.length()), fits)) return array;
  arrow::StringBuilder builder;
  for (int64_t row = 0; row < strings.length(); ++row) {
    Check(strings.IsNull(row) ? builder.AppendNull()
                              : builder.Append(Fit(strings.GetView(row), type)));
  }
  return Unwrap(builder.Finish());
}

std::optional<Violation> FindTooLong(const arrow::StringArray& strings, const Type& type) {
  if (MostBytes(strings) <= type.length) return std::nullopt;
  for (int64_t row = 0; row < strings.length(); ++row) {
    if (strings.value_length(row) <= type.length || strings.IsNull(row)) continue;
    const size_t length = CountCodePoints(strings.GetView(row));
    if (std::cmp_less_equal(length, type.length)) continue;
    return Violation{errc::kExceedLimitLength, "",
                     Format("is {}, but {} has {} characters", ToSql(type),
                            QuoteString(FirstCodePoints(strings.GetView(row), 80)), length)};
  }
  return std::nullopt;
}

std::optional<Violation> FindOutOfRange(const arrow::Int32Array& numbers, const Type& type) {
  const int32_t highest = type.declared == Declared::kTinyint ? INT8_MAX : INT16_MAX;
  for (int64_t row = 0; row < numbers.length(); ++row) {
    const int32_t number = numbers.Value(row);
    if ((number > highest || number < -highest - 1) && numbers.IsValid(row)) {
      return Violation{errc::kCastOverflow, "",
                       Format("is {}, which cannot hold {}", ToSql(type), number)};
    }
  }
  return std::nullopt;
}

// The values of one child, without those under a NULL array or map. Under a NULL struct they are
// NULL.
ArrayPtr ChildValues(const ArrayPtr& array, TypeKind kind, int child) {
  if (kind == TypeKind::kStruct)
    return Unwrap(static_cast<const arrow::StructArray&>(*array).GetFlattenedField(child));
  ArrayPtr items = Unwrap(static_cast<const arrow::ListArray&>(*array).Flatten());
  return kind == TypeKind::kArray ? items : ChildValues(items, TypeKind::kStruct, child);
}

// `excused` of the NULLs are only there because a parent is NULL.
std::optional<Violation> Find(const ArrayPtr& array, const Field& field, int64_t excused,
                              bool strict) {
  const Type& type = field.type;
  std::optional<Violation> violation;
  if (!field.nullable && array->null_count() > excused) {
    violation = {errc::kNotNullConstraintViolation, "", "is NOT NULL, but the value is NULL"};
  } else if (HasLength(type)) {
    violation = FindTooLong(static_cast<const arrow::StringArray&>(*array), type);
  } else if (type.declared != Declared::kNone) {
    violation = FindOutOfRange(static_cast<const arrow::Int32Array&>(*array), type);
  }
  const bool is_struct = type.kind == TypeKind::kStruct;
  for (size_t i = 0; !violation && i < type.children.size(); ++i) {
    if (!HasRules(type.children[i])) continue;
    violation = Find(ChildValues(array, type.kind, static_cast<int>(i)), type.children[i],
                     is_struct && !strict ? array->null_count() : 0, strict && is_struct);
  }
  if (violation)
    violation->column = field.name + (violation->column.empty() ? "" : ".") + violation->column;
  return violation;
}

}  // namespace

ArrayPtr FitText(const ArrayPtr& array, const Type& type) {
  if (HasLength(type)) return FitStrings(array, type);
  if (!HoldsLength(type)) return array;
  const std::shared_ptr<arrow::ArrayData> data = array->data()->Copy();
  if (type.kind == TypeKind::kMap) {
    data->child_data[0] =
        FitText(arrow::MakeArray(data->child_data[0]), Type::Struct(type.children))->data();
  } else {
    for (size_t i = 0; i < type.children.size(); ++i) {
      data->child_data[i] =
          FitText(arrow::MakeArray(data->child_data[i]), type.children[i].type)->data();
    }
  }
  return arrow::MakeArray(data);
}

ArrayPtr EmptyAsNull(const ArrayPtr& array, const Type& type) {
  if (type.kind != TypeKind::kString && type.kind != TypeKind::kBinary) return array;
  const auto& bytes = static_cast<const arrow::BinaryArray&>(*array);
  const auto is_empty = [&](int64_t row) {
    return bytes.value_length(row) == 0 && bytes.IsValid(row);
  };
  if (std::ranges::none_of(std::views::iota(int64_t{0}, bytes.length()), is_empty)) return array;
  std::vector<Value> values(bytes.length());
  for (int64_t row = 0; row < bytes.length(); ++row) {
    if (!is_empty(row)) values[row] = ValueAt(bytes, row);
  }
  return ArrayOf(values, type);
}

std::optional<Violation> FindViolation(const ArrayPtr& array, const Field& field,
                                       bool null_struct_violates_children) {
  return Find(array, field, 0, null_struct_violates_children);
}

}  // namespace sandur::write
