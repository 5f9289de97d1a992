#pragma once

#include <string>
#include <vector>

#include "analyzer/datum.h"
#include "table/files/json_records.h"

namespace sandur::analyzer {

// A variant, unpacked. As a Datum it is Parquet's two byte strings: its names, then its value.
struct Variant {
  // That of a scalar; kNull for the variant null; or a bare kStruct or kArray.
  Type type{};
  Value scalar{};
  // Its name in the enclosing object.
  std::string key{};
  // An object's are in the order of their keys.
  std::vector<Variant> children{};

  // Throws kCorruptFile if it is malformed.
  static Variant Unpack(const Datum& packed);
  static Variant Of(const files::JsonValue& json);
  // Structs and maps become objects.
  static Variant Of(const Datum& value, const Type& type);

  Datum Pack() const;
  std::string ToJson(const TimeZone& zone) const;
  // A part that does not fit throws kCastInvalidInput, or if `lenient` is NULL.
  Datum As(const Type& target, const TimeZone& zone, bool lenient) const;
};

// Whether values of the type convert to and from variants, with or without structs and maps.
bool FitsVariant(const Type& type, bool with_objects);

}  // namespace sandur::analyzer
