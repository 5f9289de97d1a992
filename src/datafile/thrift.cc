#include "datafile/thrift.h"

#include <algorithm>
#include <utility>

#include "sandur/error.h"

namespace sandur::datafile::thrift {
namespace {

constexpr int kMaxDepth = 32;
constexpr size_t kMaxFields = 256;
constexpr uint64_t kLongListMark = 15;

[[noreturn]] void Malformed() { throw Error(errc::kCorruptFile, "its metadata is malformed"); }

bool IsBool(Wire wire) { return wire == Wire::kTrue || wire == Wire::kFalse; }

class Cursor {
 public:
  explicit Cursor(std::string_view bytes) : rest_(bytes) {}

  std::string_view Take(uint64_t count) {
    if (count > rest_.size()) Malformed();
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  std::string_view rest() const { return rest_; }

  uint8_t Byte() { return static_cast<uint8_t>(Take(1)[0]); }

  uint64_t Varint() {
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const uint8_t byte = Byte();
      value |= uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return value;
    }
    Malformed();
  }

  int64_t Zigzag() {
    const uint64_t value = Varint();
    return static_cast<int64_t>((value >> 1) ^ (0 - (value & 1)));
  }

  // Updates `id`, since a header may give it as a step from the one before.
  Wire FieldHeader(int& id) {
    const uint8_t header = Byte();
    const auto wire = static_cast<Wire>(header & 0x0F);
    if (wire == Wire::kStop) return wire;
    id = static_cast<int16_t>(header >> 4 == 0 ? Zigzag() : id + (header >> 4));
    return wire;
  }

  std::pair<Wire, uint64_t> ListHeader() {
    const uint8_t header = Byte();
    const uint64_t size = header >> 4;
    return {static_cast<Wire>(header & 0x0F), size == kLongListMark ? Varint() : size};
  }

  // Passes over a value and returns its bytes.
  std::string_view Value(Wire wire) {
    const std::string_view start = rest_;
    Skip(wire, 0);
    return start.substr(0, start.size() - rest_.size());
  }

 private:
  // Every element takes at least a byte, so a false count ends with the input.
  void SkipElement(Wire wire, int depth) { Skip(IsBool(wire) ? Wire::kI8 : wire, depth + 1); }

  void Skip(Wire wire, int depth) {
    if (depth > kMaxDepth) Malformed();
    switch (wire) {
      case Wire::kTrue:
      case Wire::kFalse:
        break;
      case Wire::kI8:
        Take(1);
        break;
      case Wire::kI16:
      case Wire::kI32:
      case Wire::kI64:
        Varint();
        break;
      case Wire::kDouble:
        Take(sizeof(double));
        break;
      case Wire::kUuid:
        Take(16);
        break;
      case Wire::kBytes:
        Take(Varint());
        break;
      case Wire::kList:
      case Wire::kSet:
        for (auto [element, size] = ListHeader(); size > 0; --size) SkipElement(element, depth);
        break;
      case Wire::kMap:
        SkipMap(depth);
        break;
      case Wire::kStruct:
        for (int id = 0; (wire = FieldHeader(id)) != Wire::kStop;) Skip(wire, depth + 1);
        break;
      default:
        Malformed();
    }
  }

  void SkipMap(int depth) {
    uint64_t size = Varint();
    for (const uint8_t types = size > 0 ? Byte() : 0; size > 0; --size) {
      SkipElement(static_cast<Wire>(types >> 4), depth);
      SkipElement(static_cast<Wire>(types & 0x0F), depth);
    }
  }

  std::string_view rest_;
};

std::string Varint(uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes += static_cast<char>(value);
}

std::string Zigzag(int64_t value) {
  return Varint((static_cast<uint64_t>(value) << 1) ^ static_cast<uint64_t>(value >> 63));
}

char Header(uint64_t high, Wire wire) {
  return static_cast<char>(high << 4 | std::to_underlying(wire));
}

}  // namespace

Struct Struct::Parse(std::string_view bytes) { return Take(bytes); }

Struct Struct::Take(std::string_view& bytes) {
  Struct parsed;
  Cursor cursor(bytes);
  int id = 0;
  for (Wire wire = cursor.FieldHeader(id); wire != Wire::kStop; wire = cursor.FieldHeader(id)) {
    if (parsed.fields_.size() == kMaxFields) Malformed();
    parsed.Set(id, wire, std::string(cursor.Value(wire)));
  }
  bytes = cursor.rest();
  return parsed;
}

std::string Struct::Encode() const {
  std::string bytes;
  int previous = 0;
  for (const Member& field : fields_) {
    const int step = field.id - previous;
    const bool is_short = step > 0 && step <= 15;
    bytes += Header(is_short ? step : 0, field.wire);
    if (!is_short) bytes += Zigzag(field.id);
    bytes += field.encoded;
    previous = field.id;
  }
  return bytes += '\0';
}

const Struct::Member* Struct::Find(int id) const {
  const auto found = std::ranges::find(fields_, id, &Member::id);
  return found == fields_.end() ? nullptr : &*found;
}

std::optional<int64_t> Struct::Int(int id) const {
  const Member* field = Find(id);
  if (field == nullptr) return std::nullopt;
  if (field->wire < Wire::kI8 || field->wire > Wire::kI64) Malformed();
  Cursor cursor(field->encoded);
  return field->wire == Wire::kI8 ? static_cast<int8_t>(cursor.Byte()) : cursor.Zigzag();
}

int64_t Struct::RequiredInt(int id) const {
  const auto value = Int(id);
  if (!value) Malformed();
  return *value;
}

std::optional<bool> Struct::Bool(int id) const {
  const Member* field = Find(id);
  if (field == nullptr) return std::nullopt;
  if (!IsBool(field->wire)) Malformed();
  return field->wire == Wire::kTrue;
}

std::optional<std::string> Struct::Bytes(int id) const {
  const Member* field = Find(id);
  if (field == nullptr) return std::nullopt;
  if (field->wire != Wire::kBytes) Malformed();
  Cursor cursor(field->encoded);
  return std::string(cursor.Take(cursor.Varint()));
}

Struct Struct::Child(int id) const {
  const Member* field = Find(id);
  if (field == nullptr) return {};
  if (field->wire != Wire::kStruct) Malformed();
  return Parse(field->encoded);
}

std::string_view Struct::ListAt(int id) const {
  const Member* field = Find(id);
  if (field == nullptr) return {"\0", 1};
  if (field->wire != Wire::kList) Malformed();
  return field->encoded;
}

std::vector<int64_t> Struct::Ints(int id) const {
  std::vector<int64_t> elements;
  Cursor cursor(ListAt(id));
  for (auto [element, size] = cursor.ListHeader(); size > 0; --size) {
    if (element < Wire::kI16 || element > Wire::kI64) Malformed();
    elements.push_back(cursor.Zigzag());
  }
  return elements;
}

std::vector<bool> Struct::Bools(int id) const {
  std::vector<bool> elements;
  Cursor cursor(ListAt(id));
  for (auto [element, size] = cursor.ListHeader(); size > 0; --size) {
    if (!IsBool(element)) Malformed();
    elements.push_back(cursor.Byte() == std::to_underlying(Wire::kTrue));
  }
  return elements;
}

std::vector<std::string_view> Struct::Strings(int id) const {
  std::vector<std::string_view> elements;
  Cursor cursor(ListAt(id));
  for (auto [element, size] = cursor.ListHeader(); size > 0; --size) {
    if (element != Wire::kBytes) Malformed();
    elements.push_back(cursor.Take(cursor.Varint()));
  }
  return elements;
}

std::vector<std::string_view> Struct::Structs(int id) const {
  std::vector<std::string_view> elements;
  Cursor cursor(ListAt(id));
  for (auto [element, size] = cursor.ListHeader(); size > 0; --size) {
    if (element != Wire::kStruct) Malformed();
    elements.push_back(cursor.Value(element));
  }
  return elements;
}

Struct& Struct::Set(int id, Wire wire, std::string encoded) {
  auto place = std::ranges::lower_bound(fields_, id, {}, &Member::id);
  if (place == fields_.end() || place->id != id) place = fields_.emplace(place);
  *place = {.id = id, .wire = wire, .encoded = std::move(encoded)};
  return *this;
}

Struct& Struct::SetI8(int id, int8_t value) { return Set(id, Wire::kI8, std::string(1, value)); }

Struct& Struct::SetI16(int id, int16_t value) { return Set(id, Wire::kI16, Zigzag(value)); }

Struct& Struct::SetI32(int id, int64_t value) {
  if (!std::in_range<int32_t>(value)) {
    throw Error(errc::kLimitExceeded, "a value is too large for a Parquet page, which holds 2 GiB");
  }
  return Set(id, Wire::kI32, Zigzag(value));
}

Struct& Struct::SetI64(int id, int64_t value) { return Set(id, Wire::kI64, Zigzag(value)); }

Struct& Struct::SetBool(int id, bool value) {
  return Set(id, value ? Wire::kTrue : Wire::kFalse, {});
}

Struct& Struct::SetBytes(int id, std::string_view value) {
  return Set(id, Wire::kBytes, Varint(value.size()).append(value));
}

Struct& Struct::SetChild(int id, const Struct& value) {
  return Set(id, Wire::kStruct, value.Encode());
}

Struct& Struct::SetList(int id, const List& value) { return Set(id, Wire::kList, value.Encode()); }

Struct& Struct::Remove(int id) {
  std::erase_if(fields_, [id](const Member& field) { return field.id == id; });
  return *this;
}

List& List::AddBool(bool value) {
  ++size_;
  encoded_ += Header(0, value ? Wire::kTrue : Wire::kFalse);
  return *this;
}

List& List::AddInt(int64_t value) {
  ++size_;
  encoded_ += Zigzag(value);
  return *this;
}

List& List::AddBytes(std::string_view value) {
  ++size_;
  encoded_.append(Varint(value.size())).append(value);
  return *this;
}

List& List::AddStruct(const Struct& value) {
  ++size_;
  encoded_ += value.Encode();
  return *this;
}

std::string List::Encode() const {
  std::string bytes(1, Header(std::min(size_, kLongListMark), element_));
  if (size_ >= kLongListMark) bytes += Varint(size_);
  return bytes += encoded_;
}

}  // namespace sandur::datafile::thrift
