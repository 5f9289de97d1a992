#include "delta/checkpoint_values.h"

#include <arrow/api.h>

#include "core/text.h"
#include "datafile/arrow_bridge.h"
#include "delta/stats_writer.h"

namespace sandur::delta {
namespace {

const arrow::Array& Child(const arrow::Array& array, size_t index) {
  return *static_cast<const arrow::StructArray&>(array).field(static_cast<int>(index));
}

Json StructAt(const arrow::Array& array, int64_t row, const Type& type) {
  Json object = Json::object();
  for (size_t i = 0; i < type.children.size(); ++i) {
    const Field& field = type.children[i];
    const arrow::Array& child = Child(array, i);
    if (child.IsValid(row)) object[field.name] = JsonAt(child, row, field.type);
  }
  return object;
}

}  // namespace

Json JsonAt(const arrow::Array& array, int64_t row, const Type& type) {
  if (array.IsNull(row)) return nullptr;
  switch (type.kind) {
    case TypeKind::kStruct:
      return StructAt(array, row, type);
    case TypeKind::kArray: {
      const auto& lists = static_cast<const arrow::ListArray&>(array);
      Json list = Json::array();
      for (int64_t i = lists.value_offset(row); i < lists.value_offset(row + 1); ++i) {
        list.push_back(JsonAt(*lists.values(), i, type.children[0].type));
      }
      return list;
    }
    case TypeKind::kMap: {
      const auto& maps = static_cast<const arrow::MapArray&>(array);
      const auto& keys = static_cast<const arrow::StringArray&>(*maps.keys());
      Json object = Json::object();
      for (int64_t i = maps.value_offset(row); i < maps.value_offset(row + 1); ++i) {
        object[keys.GetString(i)] = JsonAt(*maps.items(), i, type.children[1].type);
      }
      return object;
    }
    case TypeKind::kString:
      return static_cast<const arrow::StringArray&>(array).GetString(row);
    case TypeKind::kBoolean:
      return std::get<bool>(ValueAt(array, row));
    default:
      return std::get<int64_t>(ValueAt(array, row));
  }
}

std::optional<std::string> StatsText(const arrow::Array& array, int64_t row, const Type& type) {
  if (array.IsNull(row)) return std::nullopt;
  if (type.kind != TypeKind::kStruct) {
    if (type.IsNested() || type.kind == TypeKind::kVariant) return std::nullopt;
    return StatisticText(ValueAt(array, row), type);
  }
  std::vector<std::string> members;
  for (size_t i = 0; i < type.children.size(); ++i) {
    if (const auto text = StatsText(Child(array, i), row, type.children[i].type)) {
      members.push_back(Dump(type.children[i].name) + ":" + *text);
    }
  }
  return "{" + Join(members, ",") + "}";
}

}  // namespace sandur::delta
