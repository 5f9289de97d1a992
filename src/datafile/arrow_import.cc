// The part of arrow_bridge.h that takes in other programs' schemas and arrays.
#include <arrow/api.h>
#include <arrow/compute/api.h>
#include <arrow/extension_type.h>

#include "core/text.h"
#include "core/uuid.h"
#include "datafile/arrow_bridge.h"
#include "sandur/error.h"

namespace sandur {
namespace {

using ArrayPtr = std::shared_ptr<arrow::Array>;

Field FieldFrom(const arrow::Field& field, int depth);

Error UnsupportedType(const arrow::Field& field) {
  return Error(errc::kUnsupportedDatatype,
               Format("column {} has the Arrow type {}, which has no SQL equivalent",
                      QuoteName(field.name()), field.type()->ToString()))
      .Hint("Cast the column to another type, or leave it out.");
}

Type DecimalFrom(const arrow::DecimalType& type, const arrow::Field& owner) {
  // SQL has no negative scale, and none above the precision.
  const int64_t scale = std::max(type.scale(), 0);
  const int64_t precision = std::max(type.precision() + scale - type.scale(), scale);
  if (precision > kMaxDecimalPrecision) throw UnsupportedType(owner);
  return Type::Decimal(static_cast<int>(precision), static_cast<int>(scale));
}

std::optional<TypeKind> SimpleKind(const arrow::DataType& type) {
  using enum TypeKind;
  if (arrow::is_string(type.id()) || type.id() == arrow::Type::STRING_VIEW) return kString;
  switch (type.id()) {
    case arrow::Type::NA:
      return kNull;
    case arrow::Type::BOOL:
      return kBoolean;
    case arrow::Type::INT8:
      return kByte;
    case arrow::Type::UINT8:
    case arrow::Type::INT16:
      return kShort;
    case arrow::Type::UINT16:
    case arrow::Type::INT32:
      return kInt;
    case arrow::Type::UINT32:
    case arrow::Type::INT64:
      return kLong;
    case arrow::Type::HALF_FLOAT:
    case arrow::Type::FLOAT:
      return kFloat;
    case arrow::Type::DOUBLE:
      return kDouble;
    case arrow::Type::BINARY:
    case arrow::Type::LARGE_BINARY:
    case arrow::Type::BINARY_VIEW:
    case arrow::Type::FIXED_SIZE_BINARY:
      return kBinary;
    case arrow::Type::DATE32:
    case arrow::Type::DATE64:
      return kDate;
    case arrow::Type::TIME32:
    case arrow::Type::TIME64:
      return kTime;
    case arrow::Type::DURATION:
      return kDayTimeInterval;
    case arrow::Type::INTERVAL_MONTHS:
      return kYearMonthInterval;
    case arrow::Type::TIMESTAMP:
      return static_cast<const arrow::TimestampType&>(type).timezone().empty() ? kTimestampNtz
                                                                               : kTimestamp;
    default:
      return std::nullopt;
  }
}

Type TypeFrom(const arrow::DataType& type, const arrow::Field& owner, int depth) {
  if (depth > kMaxNestingDepth) {
    throw Error(errc::kLimitExceeded, Format("column {} is nested more than {} levels deep",
                                             QuoteName(owner.name()), kMaxNestingDepth));
  }
  if (const auto kind = SimpleKind(type)) return Type::Of(*kind);
  if (const auto* decimal = dynamic_cast<const arrow::DecimalType*>(&type)) {
    return DecimalFrom(*decimal, owner);
  }
  if (const auto* map = dynamic_cast<const arrow::MapType*>(&type)) {
    return Type::Map(TypeFrom(*map->key_type(), owner, depth + 1),
                     TypeFrom(*map->item_type(), owner, depth + 1), map->item_field()->nullable());
  }
  if (const auto* list = dynamic_cast<const arrow::BaseListType*>(&type)) {
    return Type::Array(TypeFrom(*list->value_type(), owner, depth + 1),
                       list->value_field()->nullable());
  }
  switch (type.id()) {
    case arrow::Type::UINT64:
      return Type::Decimal(20, 0);
    case arrow::Type::STRUCT: {
      std::vector<Field> children;
      for (const auto& child : type.fields()) children.push_back(FieldFrom(*child, depth + 1));
      return Type::Struct(std::move(children));
    }
    case arrow::Type::DICTIONARY:
      return TypeFrom(*static_cast<const arrow::DictionaryType&>(type).value_type(), owner,
                      depth + 1);
    case arrow::Type::RUN_END_ENCODED:
      return TypeFrom(*type.field(1)->type(), owner, depth + 1);
    case arrow::Type::EXTENSION: {
      const auto& extension = static_cast<const arrow::ExtensionType&>(type);
      if (extension.extension_name() == "arrow.uuid") return Type::Of(TypeKind::kString);
      if (extension.extension_name() == "arrow.bool8") return Type::Of(TypeKind::kBoolean);
      return TypeFrom(*extension.storage_type(), owner, depth + 1);
    }
    default:
      throw UnsupportedType(owner);
  }
}

Field FieldFrom(const arrow::Field& field, int depth) {
  Field result{.name = field.name(),
               .type = TypeFrom(*field.type(), field, depth),
               .nullable = field.nullable()};
  if (field.metadata() == nullptr) return result;
  for (auto& [key, value] : field.metadata()->sorted_pairs()) {
    if (key == "comment") {
      result.comment = std::move(value);
    } else if (!key.starts_with("ARROW:") && !key.starts_with("PARQUET:")) {
      result.metadata[key] = std::move(value);
    }
  }
  return result;
}

ArrayPtr CastExactly(const arrow::Array& array, const std::shared_ptr<arrow::DataType>& layout) {
  auto cast = arrow::compute::Cast(array, layout);
  if (cast.status().IsInvalid()) {
    throw Error(errc::kIncompatibleDataForTable,
                Format("cannot convert {} to {} without changing a value: {}",
                       array.type()->ToString(), layout->ToString(), cast.status().message()))
        .Hint("Round or cast the column first.");
  }
  return Unwrap(std::move(cast));
}

ArrayPtr UuidsAsText(const arrow::FixedSizeBinaryArray& array) {
  arrow::StringBuilder text;
  for (const auto bytes : array)
    Check(bytes ? text.Append(UuidFromBytes(*bytes)) : text.AppendNull());
  return Unwrap(text.Finish());
}

ArrayPtr DecodeDictionary(const arrow::DictionaryArray& array, const Type& type) {
  return Unwrap(arrow::compute::Take(*Conform(array.dictionary(), type), *array.indices()));
}

ArrayPtr ConformStruct(const arrow::StructArray& array, const Type& type) {
  if (type.children.size() != array.fields().size()) {
    throw Error(errc::kInvalidArgument, Format("an array of {} does not hold {}",
                                               array.type()->ToString(), ToString(type)));
  }
  arrow::ArrayVector children;
  children.reserve(type.children.size());
  for (size_t i = 0; i < type.children.size(); ++i) {
    children.push_back(Conform(array.fields()[i], type.children[i].type));
  }
  return std::make_shared<arrow::StructArray>(ToArrow(type), array.length(), children,
                                              ValidityOf(array));
}

// Packs the entries of any kind of list from offset 0, leaving out those behind a NULL.
template <typename List>
ArrayPtr ConformList(const arrow::Array& array, const Type& type) {
  const auto& list = static_cast<const List&>(array);
  arrow::TypedBufferBuilder<int32_t> offsets;
  Check(offsets.Append(0));
  int64_t end = 0;
  for (int64_t row = 0; row < list.length(); ++row) {
    if (list.IsValid(row)) end += list.value_length(row);
    if (end > INT32_MAX)
      throw Error(errc::kLimitExceeded, "a batch has too many array elements")
          .Hint("Pass smaller batches.");
    Check(offsets.Append(static_cast<int32_t>(end)));
  }
  const bool is_map = type.kind == TypeKind::kMap;
  const auto layout = ToArrow(type);
  const auto entries = Conform(Unwrap(list.Flatten(arrow::default_memory_pool())),
                               is_map ? Type::Struct(type.children) : type.children.at(0).type);
  const auto child = entries->data()->Copy();
  child->type = layout->field(0)->type();
  if (is_map && child->child_data[0]->GetNullCount() > 0) {
    throw Error(errc::kNullMapKey, "a map has a NULL key");
  }
  return arrow::MakeArray(arrow::ArrayData::Make(
      layout, list.length(), {ValidityOf(list), Unwrap(offsets.Finish())}, {child}));
}

}  // namespace

std::vector<Field> FromArrow(const arrow::Schema& schema) {
  std::vector<Field> fields;
  for (const auto& field : schema.fields()) fields.push_back(FieldFrom(*field, 1));
  return fields;
}

ArrayPtr Conform(const ArrayPtr& array, const Type& type) {
  const auto layout = ToArrow(type);
  // Arrow's comparison of nested types passes over the names of list and map children.
  if (!type.IsNested() && array->type()->Equals(*layout)) return array;
  switch (array->type_id()) {
    case arrow::Type::NA:
      return Repeat({}, type, array->length());
    case arrow::Type::EXTENSION:
      return Conform(static_cast<const arrow::ExtensionArray&>(*array).storage(), type);
    case arrow::Type::DICTIONARY:
      return DecodeDictionary(static_cast<const arrow::DictionaryArray&>(*array), type);
    case arrow::Type::RUN_END_ENCODED:
      InitializeArrow();
      return Conform(Unwrap(arrow::compute::RunEndDecode(array)).make_array(), type);
    case arrow::Type::STRUCT:
      if (type.kind == TypeKind::kVariant) break;
      return ConformStruct(static_cast<const arrow::StructArray&>(*array), type);
    case arrow::Type::LIST:
    case arrow::Type::MAP:
      return ConformList<arrow::ListArray>(*array, type);
    case arrow::Type::LARGE_LIST:
      return ConformList<arrow::LargeListArray>(*array, type);
    case arrow::Type::LIST_VIEW:
      return ConformList<arrow::ListViewArray>(*array, type);
    case arrow::Type::LARGE_LIST_VIEW:
      return ConformList<arrow::LargeListViewArray>(*array, type);
    case arrow::Type::FIXED_SIZE_LIST:
      return ConformList<arrow::FixedSizeListArray>(*array, type);
    case arrow::Type::FIXED_SIZE_BINARY:
      if (layout->id() != arrow::Type::STRING || array->type()->byte_width() != 16) break;
      return UuidsAsText(static_cast<const arrow::FixedSizeBinaryArray&>(*array));
    default:
      break;
  }
  return CastExactly(*array, layout);
}

}  // namespace sandur
