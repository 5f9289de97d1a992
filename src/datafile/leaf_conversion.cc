#include "datafile/leaf_conversion.h"

#include <arrow/api.h>
#include <arrow/util/bitmap_builders.h>
#include <arrow/util/float16.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "core/calendar.h"
#include "core/text.h"
#include "core/time_zone.h"
#include "core/uuid.h"
#include "datafile/arrow_bridge.h"
#include "sandur/error.h"

namespace sandur::datafile {
namespace {

using Data = arrow::ArrayData;
using Layout = std::shared_ptr<arrow::DataType>;

// 1582-10-15, from which the Julian and Gregorian counts agree.
constexpr int64_t kFirstGregorianDay = -141'427;
// 1900-01-01. Before it Spark's legacy timestamps also follow older rules for time zones.
constexpr int64_t kFirstModernDay = -25'567;
constexpr int64_t kJulianDayOfEpoch = 2'440'588;

[[noreturn]] void OutOfRange() {
  throw Error(errc::kNumericValueOutOfRange, "a stored value does not fit the column's type");
}

template <typename To>
To Narrow(Int128 value) {
  if (static_cast<To>(value) != value) OutOfRange();
  return static_cast<To>(value);
}

// The day that has, in the Gregorian calendar, the date that `days` has in the Julian one.
int64_t RebaseDays(int64_t days) {
  if (days >= kFirstGregorianDay) return days;
  // Years that start in March, counted from the Julian 0000-03-01, end with their leap day.
  const int64_t since_origin = days + 719'470;
  const int64_t year = FloorDiv(4 * since_origin + 3, 1461);
  return DaysFromDate({.year = year, .month = 3, .day = 1}) + since_origin -
         FloorDiv(1461 * year, 4);
}

// Before 1900, Java's old calendar gives a zone today's standard offset, not its local mean time.
class TimestampRebaser {
 public:
  explicit TimestampRebaser(const std::string& zone) : name_(zone), zone_(TimeZone::Find(zone)) {
    if (!zone_) return;
    const auto offset_in = [&](int month) {
      const int64_t instant =
          DaysFromDate({.year = 2100, .month = month, .day = 1}) * kMicrosPerDay;
      return zone_->ToLocal(instant) - instant;
    };
    standard_offset_ = std::min(offset_in(1), offset_in(7));
  }

  int64_t operator()(int64_t micros) const {
    if (micros >= kFirstModernDay * kMicrosPerDay) return micros;
    if (!zone_) {
      throw Error(
          errc::kUnsupportedFeature,
          Format("it has a timestamp in Spark's legacy calendar, in the unknown time zone {}",
                 QuoteString(name_)))
          .Hint("Rewrite the file with Spark, with the rebase modes for writing set to CORRECTED.");
    }
    if (micros < INT64_MIN / 2) OutOfRange();
    const int64_t local = micros + standard_offset_;
    const int64_t days = FloorDiv(local, kMicrosPerDay);
    return zone_->ToInstant(local + (RebaseDays(days) - days) * kMicrosPerDay);
  }

 private:
  std::string name_;
  std::optional<TimeZone> zone_;
  int64_t standard_offset_ = 0;
};

Conversion Relabel(Layout layout) {
  return [layout = std::move(layout)](const Data& in) {
    return Data::Make(layout, in.length, in.buffers, in.null_count);
  };
}

template <typename From>
From ValueOf(const Data& in, int64_t row) {
  if constexpr (std::is_same_v<From, std::string_view>) {
    if (in.type->id() == arrow::Type::BINARY) {
      const auto* offsets = in.GetValues<int32_t>(1);
      return {in.GetValues<char>(2) + offsets[row],
              static_cast<size_t>(offsets[row + 1] - offsets[row])};
    }
    const int width = in.type->byte_width();
    return {in.GetValues<char>(1) + row * width, static_cast<size_t>(width)};
  } else {
    From value;
    std::memcpy(&value, in.buffers[1]->data() + row * sizeof(From), sizeof(From));
    return value;
  }
}

bool IsValid(const Data& in, int64_t row) {
  return in.buffers[0] == nullptr || arrow::bit_util::GetBit(in.buffers[0]->data(), row);
}

// Applies `map` to each value that is not NULL.
template <typename From, typename Map>
Conversion Mapping(Layout layout, const Map& map) {
  using To = decltype(map(From{}));
  return [layout = std::move(layout), map](const Data& in) {
    std::shared_ptr<arrow::Buffer> buffer =
        Unwrap(arrow::AllocateBuffer(in.length * int64_t{sizeof(To)}));
    To* out = buffer->mutable_data_as<To>();
    for (int64_t row = 0; row < in.length; ++row)
      out[row] = IsValid(in, row) ? map(ValueOf<From>(in, row)) : To{};
    return Data::Make(layout, in.length, {in.buffers[0], buffer}, in.null_count);
  };
}

// Mapping from whichever integer is stored.
template <typename Map>
Conversion IntegerMapping(const LeafType& stored, const Layout& layout, Map map) {
  if (stored.physical == Physical::kInt32) {
    return stored.is_unsigned ? Mapping<uint32_t>(layout, map) : Mapping<int32_t>(layout, map);
  }
  return stored.is_unsigned ? Mapping<uint64_t>(layout, map) : Mapping<int64_t>(layout, map);
}

bool IsInteger(const LeafType& stored) {
  return (stored.physical == Physical::kInt32 || stored.physical == Physical::kInt64) &&
         (stored.annotation == Annotation::kNone || stored.annotation == Annotation::kInteger);
}

template <typename To>
Conversion ToInteger(const LeafType& stored, const Layout& layout) {
  if (!IsInteger(stored) || (stored.physical == Physical::kInt64 && sizeof(To) < 8)) return {};
  if (stored.Width() == sizeof(To) && !stored.is_unsigned) return Relabel(layout);
  return IntegerMapping(stored, layout, [](Int128 value) { return Narrow<To>(value); });
}

template <typename To>
Conversion ToFloating(const LeafType& stored, const Layout& layout) {
  if (stored.IsFloating() && stored.Width() == sizeof(To)) return Relabel(layout);
  if (stored.physical == Physical::kFloat)
    return Mapping<float>(layout, [](float value) { return To{value}; });
  if (stored.annotation == Annotation::kFloat16) {
    return Mapping<uint16_t>(
        layout, [](uint16_t bits) { return To{arrow::util::Float16::FromBits(bits).ToFloat()}; });
  }
  if (std::is_same_v<To, float> || !IsInteger(stored) || stored.physical != Physical::kInt32)
    return {};
  return IntegerMapping(stored, layout, [](auto value) { return static_cast<double>(value); });
}

Int128 Unscaled(std::string_view bytes) {
  // A wider value may still fit, if it starts with nothing but its sign.
  for (; bytes.size() > sizeof(Int128); bytes.remove_prefix(1)) {
    if (bytes[0] != (static_cast<int8_t>(bytes[1]) < 0 ? '\xFF' : '\0')) OutOfRange();
  }
  if (bytes.empty()) throw Error(errc::kCorruptFile, "a decimal has no bytes");
  return DecimalFromBytes(bytes);
}

// For the usual decimal, which is stored as an integer at its own scale. Without a branch for each
// value it is several times as fast as Mapping, on which it falls back if one seems out of range.
template <typename From>
Conversion Widening(Layout layout, int64_t limit, Conversion checked) {
  return [layout = std::move(layout), limit, checked = std::move(checked)](const Data& in) {
    std::shared_ptr<arrow::Buffer> buffer =
        Unwrap(arrow::AllocateBuffer(in.length * int64_t{sizeof(Int128)}));
    const auto* const values = in.GetValues<uint8_t>(1);
    auto* const out = buffer->mutable_data_as<Int128>();
    const auto shift = static_cast<uint64_t>(limit - 1);
    uint64_t furthest = 0;
    for (int64_t row = 0, rows = in.length; row < rows; ++row) {
      From value;
      std::memcpy(&value, values + row * sizeof value, sizeof value);
      furthest = std::max(furthest, static_cast<uint64_t>(int64_t{value}) + shift);
      out[row] = value;
    }
    if (furthest > 2 * shift) return checked(in);
    return Data::Make(layout, in.length, {in.buffers[0], buffer}, in.null_count);
  };
}

Conversion ToDecimal(const LeafType& stored, const Type& type, const Layout& layout) {
  constexpr int kDigitsIn64Bits = 18;
  if (stored.annotation != Annotation::kDecimal && !IsInteger(stored)) return {};
  const int shift = type.scale - stored.scale;
  if (shift < 0) return {};
  const auto rescale = [factor = PowerOfTen(shift),
                        limit = PowerOfTen(type.precision - shift)](Int128 value) {
    if (value >= limit || value <= -limit) OutOfRange();
    return value * factor;
  };
  if (stored.physical >= Physical::kByteArray) {
    return Mapping<std::string_view>(
        layout, [rescale](std::string_view bytes) { return rescale(Unscaled(bytes)); });
  }
  Conversion checked = IntegerMapping(stored, layout, rescale);
  if (shift > 0 || stored.is_unsigned) return checked;
  const auto limit = static_cast<int64_t>(PowerOfTen(std::min(type.precision, kDigitsIn64Bits)));
  return stored.physical == Physical::kInt32 ? Widening<int32_t>(layout, limit, std::move(checked))
                                             : Widening<int64_t>(layout, limit, std::move(checked));
}

// Digits finer than the new unit are dropped.
int64_t ChangeUnit(int64_t value, TimeUnit from, TimeUnit to) {
  if (from > to) return FloorDiv(value, 1000);
  constexpr std::array<int64_t, 3> kFactors = {1, 1'000, 1'000'000};
  return Narrow<int64_t>(Int128{value} *
                         kFactors[std::to_underlying(to) - std::to_underlying(from)]);
}

// Nanoseconds of the day, then a Julian day number.
using Int96 = std::array<uint32_t, 3>;

int64_t FromInt96(const Int96& stored, TimeUnit unit) {
  const auto nanos = static_cast<int64_t>(uint64_t{stored[1]} << 32 | stored[0]);
  const Int128 midnight =
      Int128{static_cast<int32_t>(stored[2]) - kJulianDayOfEpoch} * kMicrosPerDay;
  if (unit == TimeUnit::kNanos) return Narrow<int64_t>(midnight * 1000 + nanos);
  // Spark's arithmetic wraps around near the end of its range, both when writing and when reading.
  return static_cast<int64_t>(midnight + nanos / 1000);
}

Conversion ToTimestamp(const LeafType& stored, const LeafType& wanted, const Layout& layout) {
  const Calendar calendar = stored.calendar;
  const TimeUnit unit = wanted.unit;
  if (stored.annotation == Annotation::kDate && !wanted.utc) {
    return Mapping<int32_t>(layout, [calendar, unit](int64_t days) {
      if (calendar != Calendar::kProleptic) days = RebaseDays(days);
      return ChangeUnit(Narrow<int64_t>(Int128{days} * kMicrosPerDay), TimeUnit::kMicros, unit);
    });
  }
  if (stored.annotation != Annotation::kTimestamp) return {};
  std::optional<TimestampRebaser> rebaser;
  if (calendar == Calendar::kJulian && unit == TimeUnit::kMicros) rebaser.emplace(stored.zone);
  const auto rebase = [rebaser](int64_t value) { return rebaser ? (*rebaser)(value) : value; };
  if (stored.physical == Physical::kInt96) {
    return Mapping<Int96>(
        layout, [rebase, unit](const Int96& value) { return rebase(FromInt96(value, unit)); });
  }
  if (stored.unit == unit && !rebaser) return Relabel(layout);
  return Mapping<int64_t>(layout, [rebase, from = stored.unit, unit](int64_t value) {
    return rebase(ChangeUnit(value, from, unit));
  });
}

Conversion ToDate(const LeafType& stored, const Layout& layout) {
  if (stored.annotation != Annotation::kDate) return {};
  if (stored.calendar == Calendar::kProleptic) return Relabel(layout);
  return Mapping<int32_t>(layout, [](int32_t days) { return Narrow<int32_t>(RebaseDays(days)); });
}

Conversion ToTime(const LeafType& stored, const Layout& layout) {
  if (stored.annotation != Annotation::kTime) return {};
  return IntegerMapping(stored, layout, [from = stored.unit](auto value) {
    return ChangeUnit(static_cast<int64_t>(value), from, TimeUnit::kMicros);
  });
}

Conversion ToBytes(const LeafType& stored, const Type& type, const Layout& layout) {
  if (stored.physical < Physical::kByteArray || stored.annotation == Annotation::kDecimal ||
      stored.annotation == Annotation::kFloat16) {
    return {};
  }
  const bool as_uuid = type.kind == TypeKind::kUuid ||
                       (type.kind == TypeKind::kString && stored.annotation == Annotation::kUuid);
  if (as_uuid && stored.length != 16) return {};
  if (stored.physical == Physical::kByteArray) return Relabel(layout);
  if (type.kind == TypeKind::kFixed && type.length != stored.length) return {};
  return [as_uuid, layout](const Data& in) {
    arrow::BinaryBuilder builder;
    for (int64_t row = 0; row < in.length; ++row) {
      const auto bytes = ValueOf<std::string_view>(in, row);
      if (!IsValid(in, row)) {
        Check(builder.AppendNull());
      } else {
        Check(as_uuid ? builder.Append(UuidFromBytes(bytes)) : builder.Append(bytes));
      }
    }
    return Relabel(layout)(*Unwrap(builder.Finish())->data());
  };
}

std::shared_ptr<Data> PackBooleans(const Data& in) {
  const auto* bytes = in.GetValues<uint8_t>(1);
  arrow::TypedBufferBuilder<bool> bits;
  Check(bits.Append(bytes, in.length));
  return Data::Make(arrow::boolean(), in.length, {in.buffers[0], Unwrap(bits.Finish())},
                    in.null_count);
}

}  // namespace

Conversion FindConversion(const LeafType& stored, const Type& type) {
  using enum TypeKind;
  const Layout layout = ToArrow(type);
  switch (type.kind) {
    case kBoolean:
      return stored.physical == Physical::kBoolean ? PackBooleans : Conversion();
    case kByte:
      return ToInteger<int8_t>(stored, layout);
    case kShort:
      return ToInteger<int16_t>(stored, layout);
    case kInt:
    case kYearMonthInterval:
      return ToInteger<int32_t>(stored, layout);
    case kLong:
    case kDayTimeInterval:
      return ToInteger<int64_t>(stored, layout);
    case kFloat:
      return ToFloating<float>(stored, layout);
    case kDouble:
      return ToFloating<double>(stored, layout);
    case kDecimal:
      return ToDecimal(stored, type, layout);
    case kDate:
      return ToDate(stored, layout);
    case kTime:
      return ToTime(stored, layout);
    case kTimestamp:
    case kTimestampNtz:
    case kTimestampNanos:
    case kTimestampNtzNanos:
      return ToTimestamp(stored, LeafType::ForWriting(type), layout);
    case kString:
    case kBinary:
    case kUuid:
    case kFixed:
      return ToBytes(stored, type, layout);
    default:
      return {};
  }
}

std::optional<Value> DecodeBound(std::string_view bytes, const LeafType& stored, const Type& type) {
  const Conversion convert = FindConversion(stored, type);
  const bool variable = stored.physical == Physical::kByteArray;
  if (!convert || (!variable && std::cmp_not_equal(bytes.size(), stored.Width())))
    return std::nullopt;
  const std::array<int32_t, 2> offsets = {0, static_cast<int32_t>(bytes.size())};
  const auto buffer = std::make_shared<arrow::Buffer>(bytes);
  const auto single =
      variable ? Data::Make(arrow::binary(), 1,
                            {nullptr, arrow::Buffer::Wrap(offsets.data(), 2), buffer}, 0)
               : Data::Make(arrow::fixed_size_binary(stored.Width()), 1, {nullptr, buffer}, 0);
  try {
    Value value = ValueAt(*arrow::MakeArray(convert(*single)), 0);
    if (!IsNaN(value)) return value;
  } catch (const Error& error) {
    // A bound need not be a value of the column, so it need not fit either.
    if (error.code() != errc::kNumericValueOutOfRange) throw;
  }
  return std::nullopt;
}

}  // namespace sandur::datafile
