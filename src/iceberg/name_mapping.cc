#include "iceberg/name_mapping.h"

#include <algorithm>

#include "iceberg/json.h"
#include "iceberg/properties.h"

namespace sandur::iceberg {
namespace {

std::vector<MappedName> FromJson(const Json::array_t& list) {
  std::vector<MappedName> mapping;
  for (const Json& json : list) {
    MappedName entry{.id = OptionalIntAt(json, "field-id"),
                     .children = FromJson(ListAt(json, "fields"))};
    for (const Json& name : ListAt(json, "names")) entry.names.push_back(AsText(name));
    mapping.push_back(std::move(entry));
  }
  return mapping;
}

Json ToJson(const std::vector<MappedName>& mapping) {
  Json list = Json::array();
  for (const MappedName& entry : mapping) {
    Json json;
    json["names"] = entry.names;
    if (entry.id) json["field-id"] = *entry.id;
    if (!entry.children.empty()) json["fields"] = ToJson(entry.children);
    list.push_back(std::move(json));
  }
  return list;
}

// Imported files predate the change, so a name that is already mapped still means the old field in
// them. Handing it over would show a dropped column's data in a new one.
bool Extend(std::vector<MappedName>& mapping, const std::vector<Field>& fields,
            const std::map<FieldId, const Field*>& before) {
  bool changed = false;
  for (const Field& field : fields) {
    const auto old = before.find(field.id);
    auto entry = std::ranges::find(mapping, std::optional(field.id), &MappedName::id);
    if (entry == mapping.end()) {
      if (old != before.end()) continue;
      entry = mapping.insert(mapping.end(), {.id = field.id});
      changed = true;
    }
    const bool taken = std::ranges::any_of(mapping, [&](const MappedName& other) {
      return std::ranges::contains(other.names, field.name);
    });
    if (!taken && (old == before.end() || old->second->name != field.name)) {
      entry->names.push_back(field.name);
      changed = true;
    }
    changed |= Extend(entry->children, field.type.children, before);
  }
  return changed;
}

}  // namespace

std::vector<MappedName> ParseNameMapping(const std::string& text) {
  try {
    const Json json = ParseJson(text);
    if (!json.is_array()) throw Corrupt("it is not a list");
    return FromJson(json.get_ref<const Json::array_t&>());
  } catch (const Error& error) {
    throw InFile(error, kNameMapping);
  }
}

std::string UpdateNameMapping(const std::string& text, const Schema& before, const Schema& after) {
  std::vector<MappedName> mapping = ParseNameMapping(text);
  return Extend(mapping, after.fields, FieldsById(before.fields)) ? DumpJson(ToJson(mapping))
                                                                  : text;
}

}  // namespace sandur::iceberg
