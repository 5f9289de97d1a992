#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Thrift's compact protocol, without generated code: libparquet does not export its structs, and
// editing a struct by field number keeps the fields that we do not know.
namespace sandur::datafile::thrift {

enum class Wire : uint8_t {
  kStop,
  kTrue,
  kFalse,
  kI8,
  kI16,
  kI32,
  kI64,
  kDouble,
  kBytes,
  kList,
  kSet,
  kMap,
  kStruct,
  kUuid
};

class List;

// Nested values stay encoded until asked for, so memory follows the input's size. Malformed input,
// and a field of another type than is asked for, throw kCorruptFile.
class Struct {
 public:
  // Ignores whatever follows the struct.
  static Struct Parse(std::string_view bytes);
  // The same, and moves `bytes` past it.
  static Struct Take(std::string_view& bytes);
  std::string Encode() const;

  bool Has(int id) const { return Find(id) != nullptr; }
  // Which member of a union is set, or 0.
  int UnionMember() const { return fields_.empty() ? 0 : fields_.front().id; }
  std::optional<int64_t> Int(int id) const;
  int64_t RequiredInt(int id) const;
  std::optional<bool> Bool(int id) const;
  std::optional<std::string> Bytes(int id) const;
  // An absent struct or list reads as an empty one.
  Struct Child(int id) const;
  // A list's structs, still encoded. They point into this object.
  std::vector<std::string_view> Structs(int id) const;
  // Lists of other types. Strings point into this object.
  std::vector<int64_t> Ints(int id) const;
  std::vector<bool> Bools(int id) const;
  std::vector<std::string_view> Strings(int id) const;

  Struct& SetI8(int id, int8_t value);
  Struct& SetI16(int id, int16_t value);
  // Throws kLimitExceeded if the value does not fit.
  Struct& SetI32(int id, int64_t value);
  Struct& SetI64(int id, int64_t value);
  Struct& SetBool(int id, bool value);
  Struct& SetBytes(int id, std::string_view value);
  Struct& SetChild(int id, const Struct& value);
  Struct& SetList(int id, const List& value);
  Struct& Remove(int id);

 private:
  struct Member {
    int id = 0;
    Wire wire = Wire::kStop;
    std::string encoded;
  };

  const Member* Find(int id) const;
  // Still encoded; an empty one if it is absent.
  std::string_view ListAt(int id) const;
  Struct& Set(int id, Wire wire, std::string encoded);

  std::vector<Member> fields_;
};

// A list being built. Every element must be of the type given.
class List {
 public:
  explicit List(Wire element) : element_(element) {}

  List& AddBool(bool value);
  List& AddInt(int64_t value);
  List& AddBytes(std::string_view value);
  List& AddStruct(const Struct& value);
  std::string Encode() const;

 private:
  Wire element_;
  uint64_t size_ = 0;
  std::string encoded_;
};

}  // namespace sandur::datafile::thrift
