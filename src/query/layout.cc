#include "query/layout.h"

#include <bit>

#include "core/text.h"
#include "sandur/error.h"

namespace sandur::query {
namespace {

using duck::Api;
using duck::TypeId;

static_assert(std::endian::native == std::endian::little);

const char* ScalarSql(TypeId id) {
  switch (id) {
    case TypeId::kBoolean:
      return "BOOLEAN";
    case TypeId::kTinyint:
      return "TINYINT";
    case TypeId::kSmallint:
      return "SMALLINT";
    case TypeId::kInteger:
      return "INTEGER";
    case TypeId::kBigint:
      return "BIGINT";
    case TypeId::kFloat:
      return "FLOAT";
    case TypeId::kDouble:
      return "DOUBLE";
    case TypeId::kTimestamp:
      return "TIMESTAMP";
    case TypeId::kDate:
      return "DATE";
    case TypeId::kVarchar:
      return "VARCHAR";
    case TypeId::kBlob:
      return "BLOB";
    case TypeId::kAny:
      break;
  }
  return "ANY";
}

size_t DecimalWidth(int precision) {
  if (precision <= 4) return 2;
  if (precision <= 9) return 4;
  return precision <= 18 ? 8 : 16;
}

}  // namespace

Layout::Layout(const Type& type) {
  const auto scalar = [this](Kind scalar_kind, TypeId scalar_id, size_t bytes) {
    kind = scalar_kind;
    id = scalar_id;
    width = bytes;
  };
  switch (type.kind) {
    case TypeKind::kNull:
      break;
    case TypeKind::kBoolean:
      scalar(Kind::kBoolean, TypeId::kBoolean, 1);
      break;
    case TypeKind::kByte:
      scalar(Kind::kInteger, TypeId::kTinyint, 1);
      break;
    case TypeKind::kShort:
      scalar(Kind::kInteger, TypeId::kSmallint, 2);
      break;
    case TypeKind::kInt:
    case TypeKind::kYearMonthInterval:
      scalar(Kind::kInteger, TypeId::kInteger, 4);
      break;
    case TypeKind::kLong:
    case TypeKind::kDayTimeInterval:
    case TypeKind::kTime:
    case TypeKind::kTimestampNanos:
    case TypeKind::kTimestampNtzNanos:
      scalar(Kind::kInteger, TypeId::kBigint, 8);
      break;
    case TypeKind::kFloat:
      scalar(Kind::kReal, TypeId::kFloat, 4);
      break;
    case TypeKind::kDouble:
      scalar(Kind::kReal, TypeId::kDouble, 8);
      break;
    case TypeKind::kDate:
      scalar(Kind::kInteger, TypeId::kDate, 4);
      break;
    case TypeKind::kTimestamp:
    case TypeKind::kTimestampNtz:
      scalar(Kind::kInteger, TypeId::kTimestamp, 8);
      break;
    case TypeKind::kString:
    case TypeKind::kUuid:
      scalar(Kind::kBytes, TypeId::kVarchar, 0);
      break;
    case TypeKind::kBinary:
    case TypeKind::kFixed:
      scalar(Kind::kBytes, TypeId::kBlob, 0);
      break;
    case TypeKind::kDecimal:
      scalar(Kind::kDecimal, TypeId::kAny, DecimalWidth(type.precision));
      precision = type.precision;
      scale = type.scale;
      break;
    case TypeKind::kArray:
      kind = Kind::kList;
      children.emplace_back(type.children[0].type);
      break;
    case TypeKind::kMap:
      kind = Kind::kList;
      children.emplace_back(Type::Struct(type.children));
      break;
    case TypeKind::kVariant:
      kind = Kind::kStruct;
      children.assign(2, Layout(Type::Of(TypeKind::kBinary)));
      break;
    case TypeKind::kStruct:
      if (type.children.empty()) {
        throw Error(errc::kUnsupportedFeature, "a struct without fields is not supported here");
      }
      kind = Kind::kStruct;
      for (const Field& field : type.children) children.emplace_back(field.type);
      break;
  }
}

std::string Layout::Sql() const {
  if (kind == Kind::kDecimal) return Format("DECIMAL({},{})", precision, scale);
  if (kind == Kind::kList) return children[0].Sql() + "[]";
  if (kind != Kind::kStruct) return ScalarSql(id);
  std::vector<std::string> fields;
  fields.reserve(children.size());
  for (const Layout& child : children)
    fields.push_back(Format("f{} {}", fields.size(), child.Sql()));
  return "STRUCT(" + Join(fields, ", ") + ")";
}

duck::OwnedType Layout::ToDuckDb() const {
  if (kind == Kind::kDecimal) {
    return duck::OwnedType(
        Api().create_decimal_type(static_cast<uint8_t>(precision), static_cast<uint8_t>(scale)));
  }
  if (kind == Kind::kList) {
    return duck::OwnedType(Api().create_list_type(children[0].ToDuckDb().get()));
  }
  if (kind != Kind::kStruct) return duck::OwnedType(Api().create_logical_type(id));
  const size_t count = children.size();
  std::vector<duck::OwnedType> owners;
  std::vector<duck::LogicalType> types(count);
  std::vector<std::string> names(count);
  std::vector<const char*> name_pointers(count);
  for (size_t i = 0; i < count; ++i) {
    types[i] = owners.emplace_back(children[i].ToDuckDb()).get();
    names[i] = Format("f{}", i);
    name_pointers[i] = names[i].c_str();
  }
  return duck::OwnedType(Api().create_struct_type(types.data(), name_pointers.data(), count));
}

uint64_t* WritableValidity(duck::Vector vector) {
  Api().vector_ensure_validity_writable(vector);
  return Api().vector_get_validity(vector);
}

duck::Vector ResizeList(duck::Vector list, size_t size) {
  if (Api().list_vector_reserve(list, size) != duck::State::kSuccess ||
      Api().list_vector_set_size(list, size) != duck::State::kSuccess) {
    throw Error(errc::kOutOfMemory, Format("no memory for {} array elements", size));
  }
  return Api().list_vector_get_child(list);
}

}  // namespace sandur::query
