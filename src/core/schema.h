#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/type.h"

namespace sandur {

// Names from the top: {"points", "element", "x"}.
using ColumnPath = std::vector<std::string>;

// A field's ancestors from the top, ending with the field.
using FieldChain = std::vector<const Field*>;
ColumnPath PathOf(const FieldChain& chain);
// Whether an ancestor is an array or a map, so that a row holds any number of the field's values.
bool IsRepeated(const FieldChain& chain);

struct Schema {
  std::vector<Field> fields{};
  // No field, present or dropped, ever had a higher id.
  FieldId last_field_id = 0;

  // A schema whose fields get ids from 1.
  static Schema Numbered(std::vector<Field> fields);

  // Lookups walk the tree: index with FieldsById before a loop. Names ignore case.
  const Field* Find(FieldId id) const;
  Field* Find(FieldId id);
  // Empty if there is no such field.
  FieldChain ChainOf(FieldId id) const;
  const Field* Find(const ColumnPath& path) const;
  // Throws kUnresolvedColumn, with suggestions.
  const Field& Resolve(const ColumnPath& path) const;
  Field& Resolve(const ColumnPath& path);

  // Gives `added` and all below it fresh ids: siblings first, then their children.
  void AssignIds(std::vector<Field>& added);

  bool operator==(const Schema&) const = default;
};

std::optional<size_t> IndexOfName(const std::vector<Field>& fields, std::string_view name);
std::vector<std::string> NamesOf(const std::vector<Field>& fields);

// Visit every field at any depth, parents first, array elements and map keys and values too.
void WalkFields(const std::vector<Field>& fields,
                const std::function<void(const FieldChain&)>& visit);
void EditFields(std::vector<Field>& fields, const std::function<void(Field&)>& edit);
std::map<FieldId, const Field*> FieldsById(const std::vector<Field>& fields);

// Throws kColumnAlreadyExists if two siblings share a name, ignoring case.
void CheckUniqueNames(const std::vector<Field>& fields);

// What became of one field between two schemas that share ids. Below an added or dropped field,
// nothing more is listed.
struct FieldDifference {
  // In `after`, or in `before` for a dropped field.
  ColumnPath path;
  // Null for an added field.
  const Field* before = nullptr;
  // Null for a dropped field.
  const Field* after = nullptr;
  // Whether it is a map's key or lies inside one.
  bool in_map_key = false;

  bool Renamed() const;
  // Its own kind, size or declared type changed; changes to children are listed separately.
  bool Retyped() const;
};

// The fields that were added, dropped, or changed in anything but their children and position.
std::vector<FieldDifference> DiffSchemas(const Schema& before, const Schema& after);

}  // namespace sandur
