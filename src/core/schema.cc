#include "core/schema.h"

#include <algorithm>
#include <set>
#include <utility>

#include "core/text.h"
#include "sandur/error.h"

namespace sandur {
namespace {

void Walk(const std::vector<Field>& fields, FieldChain& chain,
          const std::function<void(const FieldChain&)>& visit) {
  for (const Field& field : fields) {
    chain.push_back(&field);
    visit(chain);
    Walk(field.type.children, chain, visit);
    chain.pop_back();
  }
}

bool FindChain(const std::vector<Field>& fields, FieldId id, FieldChain& chain) {
  for (const Field& field : fields) {
    chain.push_back(&field);
    if (field.id == id || FindChain(field.type.children, id, chain)) return true;
    chain.pop_back();
  }
  return false;
}

Field WithoutChildren(Field field) {
  field.type.children.clear();
  return field;
}

void Diff(const std::vector<Field>& before, const std::vector<Field>& after, bool in_map,
          const FieldDifference& parent, std::vector<FieldDifference>& differences) {
  const auto difference_at = [&](const Field& field) {
    FieldDifference difference{.path = parent.path,
                               .in_map_key = parent.in_map_key || (in_map && field.name == "key")};
    difference.path.push_back(field.name);
    return difference;
  };
  std::map<FieldId, const Field*> unmatched;
  for (const Field& field : before) unmatched[field.id] = &field;
  for (const Field& field : after) {
    FieldDifference difference = difference_at(field);
    difference.after = &field;
    if (auto match = unmatched.extract(field.id)) difference.before = match.mapped();
    const Field* old = difference.before;
    if (old == nullptr || WithoutChildren(*old) != WithoutChildren(field)) {
      differences.push_back(difference);
    }
    if (old != nullptr && old->type.kind == field.type.kind) {
      Diff(old->type.children, field.type.children, field.type.kind == TypeKind::kMap, difference,
           differences);
    }
  }
  for (const auto& [id, field] : unmatched) {
    differences.push_back(difference_at(*field));
    differences.back().before = field;
  }
}

}  // namespace

ColumnPath PathOf(const FieldChain& chain) {
  ColumnPath path;
  for (const Field* field : chain) path.push_back(field->name);
  return path;
}

bool IsRepeated(const FieldChain& chain) {
  return !chain.empty() && std::any_of(chain.begin(), chain.end() - 1, [](const Field* field) {
    return field->type.kind != TypeKind::kStruct;
  });
}

Schema Schema::Numbered(std::vector<Field> fields) {
  Schema schema;
  schema.AssignIds(fields);
  schema.fields = std::move(fields);
  return schema;
}

const Field* Schema::Find(FieldId id) const {
  const FieldChain chain = ChainOf(id);
  return chain.empty() ? nullptr : chain.back();
}

Field* Schema::Find(FieldId id) { return const_cast<Field*>(std::as_const(*this).Find(id)); }

FieldChain Schema::ChainOf(FieldId id) const {
  FieldChain chain;
  FindChain(fields, id, chain);
  return chain;
}

const Field* Schema::Find(const ColumnPath& path) const {
  const Field* field = nullptr;
  for (const std::string& name : path) {
    const std::vector<Field>& siblings = field == nullptr ? fields : field->type.children;
    const std::optional<size_t> index = IndexOfName(siblings, name);
    if (!index) return nullptr;
    field = &siblings[*index];
  }
  return field;
}

const Field& Schema::Resolve(const ColumnPath& path) const {
  if (const Field* field = Find(path)) return *field;
  std::vector<std::string> known;
  WalkFields(fields, [&](const FieldChain& chain) { known.push_back(Join(PathOf(chain), ".")); });
  const std::string name = Join(path, ".");
  throw Error(errc::kUnresolvedColumn, Format("no column named `{}`", name))
      .Suggest(ClosestNames(name, known))
      .Hint("DESCRIBE MAPPING lists the table's columns and nested fields.");
}

Field& Schema::Resolve(const ColumnPath& path) {
  return const_cast<Field&>(std::as_const(*this).Resolve(path));
}

void Schema::AssignIds(std::vector<Field>& added) {
  if (std::ssize(added) + last_field_id > INT32_MAX) {
    throw Error(errc::kLimitExceeded, "the table has used every column id");
  }
  for (Field& field : added) field.id = ++last_field_id;
  for (Field& field : added) AssignIds(field.type.children);
}

std::optional<size_t> IndexOfName(const std::vector<Field>& fields, std::string_view name) {
  // Iceberg allows siblings that differ only in case, so an exact match comes first.
  auto found = std::ranges::find(fields, name, &Field::name);
  if (found == fields.end()) {
    found = std::ranges::find_if(fields,
                                 [&](const Field& f) { return EqualsIgnoreCase(f.name, name); });
  }
  if (found == fields.end()) return std::nullopt;
  return found - fields.begin();
}

std::vector<std::string> NamesOf(const std::vector<Field>& fields) {
  std::vector<std::string> names(fields.size());
  std::ranges::transform(fields, names.begin(), &Field::name);
  return names;
}

void WalkFields(const std::vector<Field>& fields,
                const std::function<void(const FieldChain&)>& visit) {
  FieldChain chain;
  Walk(fields, chain, visit);
}

void EditFields(std::vector<Field>& fields, const std::function<void(Field&)>& edit) {
  for (Field& field : fields) {
    edit(field);
    EditFields(field.type.children, edit);
  }
}

std::map<FieldId, const Field*> FieldsById(const std::vector<Field>& fields) {
  std::map<FieldId, const Field*> by_id;
  WalkFields(fields, [&](const FieldChain& chain) { by_id[chain.back()->id] = chain.back(); });
  return by_id;
}

void CheckUniqueNames(const std::vector<Field>& fields) {
  std::set<std::string> seen;
  for (const Field& field : fields) {
    if (!seen.insert(FoldCase(field.name)).second) {
      throw Error(errc::kColumnAlreadyExists, Format("two columns are named `{}`", field.name))
          .Hint("Names ignore case. Give one of them another name.");
    }
    CheckUniqueNames(field.type.children);
  }
}

bool FieldDifference::Renamed() const {
  return before != nullptr && after != nullptr && before->name != after->name;
}

bool FieldDifference::Retyped() const {
  return before != nullptr && after != nullptr &&
         WithoutChildren(*before).type != WithoutChildren(*after).type;
}

std::vector<FieldDifference> DiffSchemas(const Schema& before, const Schema& after) {
  std::vector<FieldDifference> differences;
  Diff(before.fields, after.fields, false, {}, differences);
  return differences;
}

}  // namespace sandur
