#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "datafile/file_options.h"
#include "datafile/leaf_type.h"

namespace sandur::datafile {

// Where a field stands in the levels that its leaves store.
struct Levels {
  // From this definition level on, the field is not NULL.
  int definition = 0;
  // The number of arrays and maps around the field.
  int repetition = 0;
  // From this definition level on, the innermost of those has an entry, and so the field a slot.
  int slot_definition = 0;

  // The levels of an entry of the array or map that has these.
  Levels InsideRepeated() const { return {definition + 1, repetition + 1, definition + 1}; }
  bool operator==(const Levels&) const = default;
};

// A field as a file stores it, with every spelling of lists and maps brought to one shape.
struct StoredField {
  enum class Shape : uint8_t { kLeaf, kStruct, kList, kMap };

  std::string name;
  std::optional<FieldId> id{};
  Shape shape = Shape::kStruct;
  bool optional = false;
  bool is_variant = false;
  Levels levels{};
  // A list's element; a map's key and, if it has one, its value.
  std::vector<StoredField> children;
  // The index of a leaf's chunk in each row group. For the rest, that of the first leaf below.
  std::optional<size_t> column{};
  LeafType type{};

  // A struct's children. A name that several share when case is ignored maps to nothing.
  std::map<FieldId, size_t> child_by_id{};
  std::map<std::string, size_t> child_by_name{};
  std::map<std::string, std::optional<size_t>> child_by_folded_name{};

  const StoredField* FindById(FieldId child) const;
  // Prefers the exact name, then ignores case.
  const StoredField* FindByName(const std::string& child) const;
  Field NaturalField() const;
};

// The shape in which a type is stored.
StoredField::Shape ShapeOf(const Type& type);

// The tree of a file's fields.
class FileSchema {
 public:
  // `elements` are the footer's, still encoded.
  explicit FileSchema(std::span<const std::string_view> elements);
  FileSchema(const FileSchema&) = delete;
  FileSchema& operator=(const FileSchema&) = delete;

  const StoredField& root() const { return root_; }
  const std::vector<StoredField*>& leaves() const { return leaves_; }
  bool has_ids() const { return has_ids_; }

  // For a file without ids.
  void AssignIds(const std::vector<MappedName>& mapping);
  void NumberByPosition();

 private:
  void Index(StoredField& field);

  StoredField root_;
  std::vector<StoredField*> leaves_;
  bool has_ids_ = false;
};

}  // namespace sandur::datafile
