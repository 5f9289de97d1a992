#include "session/output_variant.h"

#include <arrow/array.h>

#include "datafile/arrow_bridge.h"
#include "datafile/variant_encoding.h"
#include "sandur/error.h"

namespace sandur {
namespace {

namespace variant = datafile::variant;

class VariantPrinter {
 public:
  VariantPrinter(std::string_view metadata, size_t value_bytes, const TimeZone& zone)
      : names_(variant::ParseNames(metadata)), values_left_(value_bytes), zone_(zone) {}

  void Append(std::string_view value, int depth, std::string& out) {
    if (depth > kMaxNestingDepth)
      throw Error(errc::kLimitExceeded, "a variant is nested too deeply");
    if (values_left_-- == 0) throw Malformed();
    if (variant::IsObject(value)) {
      AppendObject(variant::ParseObject(value), depth, out);
    } else if (variant::IsArray(value)) {
      AppendArray(variant::ParseArray(value), depth, out);
    } else {
      const auto [scalar, type] = variant::ParsePrimitive(value);
      AppendJson({*Repeat(scalar, type, 1), 0, type, zone_}, out);
    }
  }

 private:
  static Error Malformed() { return {errc::kCorruptFile, "a variant is malformed"}; }

  void AppendObject(const variant::Object& object, int depth, std::string& out) {
    out += '{';
    for (const variant::Member& member : object.members) {
      if (member.name_id >= names_.size()) throw Malformed();
      if (&member != object.members.data()) out += ',';
      AppendJsonString(names_[member.name_id], out);
      out += ':';
      Append(std::string_view(object.values).substr(member.offset), depth + 1, out);
    }
    out += '}';
  }

  void AppendArray(const std::vector<std::string_view>& elements, int depth, std::string& out) {
    out += '[';
    for (size_t i = 0; i < elements.size(); ++i) {
      if (i > 0) out += ',';
      Append(elements[i], depth + 1, out);
    }
    out += ']';
  }

  std::vector<std::string_view> names_;
  // Each takes a byte at least, unless damaged offsets lead to the same one over and over.
  size_t values_left_;
  const TimeZone& zone_;
};

}  // namespace

std::string VariantJson(const Cell& cell) {
  const auto part = [&](int index) {
    const auto& parts = static_cast<const arrow::StructArray&>(cell.array);
    return static_cast<const arrow::BinaryArray&>(*parts.field(index)).GetView(cell.row);
  };
  const std::string_view value = part(1);
  std::string json;
  VariantPrinter(part(0), value.size(), cell.zone).Append(value, 0, json);
  return json;
}

}  // namespace sandur
