#include "contract/matching.h"

#include <algorithm>
#include <set>

#include "core/text.h"
#include "sandur/error.h"

namespace sandur::contract {
namespace {

using Fields = std::vector<Field>;
using MatchSiblings = std::function<void(const ColumnPath& parent, const Fields& before,
                                         const Fields& after, Matches& matches)>;

void MatchTree(const ColumnPath& parent, const Fields& before, const Fields& after,
               const MatchSiblings& match_siblings, Matches& matches) {
  match_siblings(parent, before, after, matches);
  for (const Field& field : after) {
    const Field* old = OldField(matches, field);
    if (old == nullptr || old->type.kind != field.type.kind || !field.type.IsNested()) continue;
    ColumnPath path = parent;
    path.push_back(field.name);
    MatchTree(path, old->type.children, field.type.children, match_siblings, matches);
  }
}

class NameIndex {
 public:
  explicit NameIndex(const Fields& fields) {
    for (const Field& field : fields) {
      exact_[field.name] = &field;
      folded_.try_emplace(FoldCase(field.name), &field);
    }
  }

  const Field* Find(const std::string& name) const {
    if (const auto found = exact_.find(name); found != exact_.end()) return found->second;
    const auto found = folded_.find(FoldCase(name));
    return found == folded_.end() ? nullptr : found->second;
  }

 private:
  std::map<std::string, const Field*> exact_;
  std::map<std::string, const Field*> folded_;
};

// Pairs the fields that are left by name.
void MatchRest(const NameIndex& old_names, const Fields& after, Matches& matches) {
  std::set<const Field*> taken;
  for (const Field& field : after) taken.insert(OldField(matches, field));
  for (const Field& field : after) {
    const Field* old = old_names.Find(field.name);
    if (old != nullptr && !matches.contains(&field) && taken.insert(old).second)
      matches[&field] = old;
  }
}

Error AmbiguousRename(const Field& field, const Field& old) {
  return Error(errc::kInvalidContract,
               Format("`{}` is renamed from `{}`, but the table has both", field.name, old.name))
      .Hint(
          Format("If the rename was applied, remove it from the contract. If not, drop `{}` first.",
                 field.name));
}

}  // namespace

const Field* OldField(const Matches& matches, const Field& field) {
  const auto found = matches.find(&field);
  return found == matches.end() ? nullptr : found->second;
}

Matches MatchByName(const Schema& before, const Schema& after,
                    const std::map<ColumnPath, std::vector<std::string>>& former_names) {
  const auto match = [&](ColumnPath path, const Fields& old_fields, const Fields& fields,
                         Matches& matches) {
    const NameIndex old_names(old_fields);
    // Each field whose former name the table has.
    std::vector<std::pair<const Field*, const Field*>> renames;
    path.emplace_back();
    for (const Field& field : fields) {
      path.back() = field.name;
      const auto names = former_names.find(path);
      if (names == former_names.end()) continue;
      const auto held = std::ranges::find_if(names->second, [&](const std::string& name) {
        return old_names.Find(name) != nullptr && !EqualsIgnoreCase(name, field.name);
      });
      if (held != names->second.end()) renames.emplace_back(&field, old_names.Find(*held));
    }
    // A rename is still to come if its new name is free, or another rename is about to free it.
    std::set<const Field*> leaving = {nullptr};
    const auto is_due = [&](const auto& rename) {
      if (!leaving.contains(old_names.Find(rename.first->name))) return false;
      leaving.insert(rename.second);
      matches.insert(rename);
      return true;
    };
    while (std::erase_if(renames, is_due) > 0) {
    }
    for (const auto& [field, old] : renames) {
      if (!IndexOfName(fields, old->name)) throw AmbiguousRename(*field, *old);
    }
    MatchRest(old_names, fields, matches);
  };
  Matches matches;
  MatchTree({}, before.fields, after.fields, match, matches);
  return matches;
}

Matches MatchVersions(const Schema& before, const Schema& after, bool have_stable_ids) {
  const auto key = [&](const Field& field) {
    return have_stable_ids ? std::to_string(field.id) : field.StoredName();
  };
  const auto match = [&](const ColumnPath&, const Fields& old_fields, const Fields& fields,
                         Matches& matches) {
    std::map<std::string, const Field*> by_key;
    for (const Field& old : old_fields) by_key[key(old)] = &old;
    for (const Field& field : fields) {
      if (auto old = by_key.extract(key(field))) matches[&field] = old.mapped();
    }
    if (!have_stable_ids) MatchRest(NameIndex(old_fields), fields, matches);
  };
  Matches matches;
  MatchTree({}, before.fields, after.fields, match, matches);
  return matches;
}

}  // namespace sandur::contract
