#include "datafile/arrow_bridge.h"

#include <arrow/api.h>
#include <arrow/compute/api.h>
#include <arrow/compute/initialize.h>
#include <arrow/util/bitmap_ops.h>

#include <exception>
#include <new>

#include "sandur/error.h"

namespace sandur {
namespace {

// Carries an Error through Arrow.
class ErrorDetail : public arrow::StatusDetail {
 public:
  explicit ErrorDetail(Error error) : error_(std::move(error)) {}
  const char* type_id() const override { return "sandur::Error"; }
  std::string ToString() const override { return error_.hint(); }
  const Error& error() const { return error_; }

 private:
  Error error_;
};

ErrorCode CodeOf(const arrow::Status& status) {
  if (status.IsOutOfMemory()) return errc::kOutOfMemory;
  if (status.IsIOError()) return errc::kIoError;
  if (status.IsCancelled()) return errc::kCancelled;
  if (status.IsCapacityError()) return errc::kLimitExceeded;
  if (status.IsNotImplemented()) return errc::kUnsupportedFeature;
  if (status.IsInvalid() || status.IsTypeError()) return errc::kInvalidArgument;
  return errc::kInternalError;
}

arrow::FieldVector ToArrowFields(const std::vector<Field>& fields) {
  arrow::FieldVector converted;
  converted.reserve(fields.size());
  for (const Field& field : fields) {
    converted.push_back(arrow::field(field.name, ToArrow(field.type)));
  }
  return converted;
}

}  // namespace

void InitializeArrow() {
  static const arrow::Status kInitialized = arrow::compute::Initialize();
  Check(kInitialized);
}

void Check(const arrow::Status& status) {
  if (status.ok()) return;
  if (const auto* detail = dynamic_cast<const ErrorDetail*>(status.detail().get())) {
    throw Error(detail->error());
  }
  throw Error(CodeOf(status), status.message());
}

arrow::Status CurrentExceptionToStatus() {
  try {
    throw;
  } catch (const Error& error) {
    return {arrow::StatusCode::ExecutionError, error.what(), std::make_shared<ErrorDetail>(error)};
  } catch (const std::bad_alloc&) {
    return arrow::Status::OutOfMemory("out of memory");
  } catch (const std::exception& error) {
    return arrow::Status::UnknownError(error.what());
  } catch (...) {
    return arrow::Status::UnknownError("an unknown exception was thrown");
  }
}

std::shared_ptr<arrow::DataType> ToArrow(const Type& type) {
  using enum TypeKind;
  switch (type.kind) {
    case kNull:
      return arrow::null();
    case kBoolean:
      return arrow::boolean();
    case kByte:
      return arrow::int8();
    case kShort:
      return arrow::int16();
    case kInt:
      return arrow::int32();
    case kLong:
      return arrow::int64();
    case kFloat:
      return arrow::float32();
    case kDouble:
      return arrow::float64();
    case kDecimal:
      return Unwrap(arrow::Decimal128Type::Make(type.precision, type.scale));
    case kString:
    case kUuid:
      return arrow::utf8();
    case kBinary:
    case kFixed:
      return arrow::binary();
    case kDate:
      return arrow::date32();
    case kTimestamp:
      return arrow::timestamp(arrow::TimeUnit::MICRO, "UTC");
    case kTimestampNtz:
      return arrow::timestamp(arrow::TimeUnit::MICRO);
    case kTimestampNanos:
      return arrow::timestamp(arrow::TimeUnit::NANO, "UTC");
    case kTimestampNtzNanos:
      return arrow::timestamp(arrow::TimeUnit::NANO);
    case kTime:
      return arrow::time64(arrow::TimeUnit::MICRO);
    case kYearMonthInterval:
      return arrow::month_interval();
    case kDayTimeInterval:
      return arrow::duration(arrow::TimeUnit::MICRO);
    case kStruct:
      return arrow::struct_(ToArrowFields(type.children));
    case kArray:
      return arrow::list(arrow::field("element", ToArrow(type.children.at(0).type)));
    case kMap:
      return arrow::map(ToArrow(type.children.at(0).type), ToArrow(type.children.at(1).type));
    case kVariant:
      return arrow::struct_(
          {arrow::field("metadata", arrow::binary()), arrow::field("value", arrow::binary())});
  }
  throw Error(errc::kInternalError, "a type has no Arrow layout");
}

std::shared_ptr<arrow::Schema> ToArrow(const std::vector<Field>& fields) {
  return arrow::schema(ToArrowFields(fields));
}

std::shared_ptr<arrow::Buffer> ValidityOf(const arrow::Array& array) {
  if (array.null_bitmap() == nullptr || array.null_count() == 0) return nullptr;
  if (array.offset() == 0) return array.null_bitmap();
  return Unwrap(arrow::internal::CopyBitmap(arrow::default_memory_pool(), array.null_bitmap_data(),
                                            array.offset(), array.length()));
}

Batch TakeRows(const Batch& batch, std::span<const int64_t> rows) {
  const auto count = static_cast<int64_t>(rows.size());
  const arrow::Int64Array indices(count, arrow::Buffer::Wrap(rows.data(), count));
  arrow::ArrayVector columns;
  columns.reserve(batch->columns().size());
  for (const auto& column : batch->columns()) {
    columns.push_back(count == 0 ? Unwrap(arrow::MakeEmptyArray(column->type()))
                                 : Unwrap(arrow::compute::Take(*column, indices)));
  }
  return arrow::RecordBatch::Make(batch->schema(), count, std::move(columns));
}

std::shared_ptr<arrow::Array> Descend(std::shared_ptr<arrow::Array> column,
                                      const FieldChain& chain) {
  for (size_t depth = 1; depth < chain.size(); ++depth) {
    const auto* parent = dynamic_cast<const arrow::StructArray*>(column.get());
    const int index = parent ? parent->struct_type()->GetFieldIndex(chain[depth]->name) : -1;
    if (index < 0) {
      throw Error(errc::kInternalError, "a batch lacks the field " + chain[depth]->name);
    }
    column = chain[depth]->type.kind == TypeKind::kNull ? parent->field(index)
                                                        : Unwrap(parent->GetFlattenedField(index));
  }
  return column;
}

}  // namespace sandur
