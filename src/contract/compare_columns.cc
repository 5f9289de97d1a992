#include <algorithm>
#include <set>

#include "command/show_create_table.h"
#include "command/table_text.h"
#include "contract/difference.h"
#include "core/text.h"

namespace sandur::contract {
namespace {

using Fields = std::vector<Field>;

ColumnPath Child(ColumnPath path, const std::string& name) {
  path.push_back(name);
  return path;
}

std::string Shown(const ColumnPath& path) { return Format("`{}`", Join(path, ".")); }

// Marks a longest increasing subsequence: the fields that need not move.
std::vector<bool> LongestAscent(const std::vector<const Field*>& positions) {
  constexpr size_t kNone = SIZE_MAX;
  std::vector<size_t> ends;
  std::vector<size_t> previous(positions.size(), kNone);
  for (size_t i = 0; i < positions.size(); ++i) {
    const auto at = std::ranges::lower_bound(ends, positions[i], {},
                                             [&](size_t end) { return positions[end]; });
    if (at != ends.begin()) previous[i] = *(at - 1);
    (at == ends.end() ? ends.emplace_back() : *at) = i;
  }
  std::vector<bool> kept(positions.size());
  for (size_t i = ends.empty() ? kNone : ends.back(); i != kNone; i = previous[i]) kept[i] = true;
  return kept;
}

// The decimal digits before the point that an exact number may have, and those after it.
std::optional<std::pair<int, int>> DigitsOf(const Type& type) {
  if (type.kind == TypeKind::kDecimal) return std::pair(type.precision - type.scale, type.scale);
  if (type.kind == TypeKind::kByte || type.declared == Declared::kTinyint) return std::pair(3, 0);
  if (type.kind == TypeKind::kShort || type.declared == Declared::kSmallint) return std::pair(5, 0);
  if (type.IsIntegral()) return std::pair(type.kind == TypeKind::kInt ? 10 : 19, 0);
  return std::nullopt;
}

// Whether `to` holds every value of `from`. Each format allows only some of these.
bool Widens(const Type& from, const Type& to) {
  const auto had = DigitsOf(from);
  if (const auto has = DigitsOf(to); had && has) {
    return has->first >= had->first && has->second >= had->second &&
           (from.IsIntegral() || !to.IsIntegral());
  }
  if (to.kind == TypeKind::kDouble)
    return from.kind == TypeKind::kFloat || (from.IsIntegral() && from.kind != TypeKind::kLong);
  if (from.kind == TypeKind::kDate) return to.kind == TypeKind::kTimestampNtz;
  return from.kind == TypeKind::kString && to.kind == TypeKind::kString &&
         (to.declared == Declared::kNone ||
          (to.declared == Declared::kVarchar && from.declared != Declared::kNone &&
           to.length >= from.length));
}

bool SameGeneration(const Field& a, const Field& b) {
  const auto rule_of = [](Identity identity) {
    identity.high_water_mark.reset();
    return identity;
  };
  return SameExpression(a.generated_sql, b.generated_sql) &&
         a.identity.transform(rule_of) == b.identity.transform(rule_of);
}

class ColumnComparer {
 public:
  ColumnComparer(const Matches& matches, const Intent& intent)
      : matches_(matches), intent_(intent) {}

  std::vector<Difference> Compare(const Schema& before, const Schema& after) && {
    CompareMembers({}, before.fields, after.fields);
    return std::move(found_);
  }

 private:
  void Add(Phase phase, Rule rule, const ColumnPath& path, std::string message,
           std::vector<std::string> actions) {
    found_.push_back({phase, rule, std::move(message), std::move(actions), path});
  }

  void Alter(Phase phase, Rule rule, const ColumnPath& path, const std::string& predicate,
             const std::string& clause) {
    Add(phase, rule, path, Format("{} {}", Shown(path), predicate),
        {Format("ALTER COLUMN {} {}", QuotePath(path), clause)});
  }

  void CompareMembers(const ColumnPath& parent, const Fields& before, const Fields& after) {
    std::vector<const Field*> kept;
    std::vector<const Field*> olds;
    for (const Field& field : after) {
      if (const Field* old = OldField(matches_, field)) {
        kept.push_back(&field);
        olds.push_back(old);
      }
    }
    Rename(parent, kept);
    const std::vector<bool> stays = LongestAscent(olds);
    for (size_t i = 0; i < kept.size(); ++i) {
      const ColumnPath path = Child(parent, kept[i]->name);
      if (!stays[i]) {
        Alter(Phase::kAlter, rule::kMoveColumn, path, "moves, which misleads writes by position",
              Position(i == 0 ? nullptr : kept[i - 1]));
      }
      CompareField(path, *olds[i], *kept[i]);
      CompareMember(path, *olds[i], *kept[i]);
    }
    for (const Field& field : after) {
      if (matches_.contains(&field)) continue;
      const bool last = kept.empty() || &field > kept.back();
      AddColumn(Child(parent, field.name), field,
                last ? "" : " " + Position(&field == after.data() ? nullptr : &field - 1));
    }
    const std::set<const Field*> survivors(olds.begin(), olds.end());
    for (const Field& old : before) {
      if (!survivors.contains(&old)) DropColumn(Child(parent, old.name), old);
    }
  }

  static std::string Position(const Field* previous) {
    return previous == nullptr ? "FIRST" : "AFTER " + QuoteName(previous->name);
  }

  // Each as soon as no other is waiting to leave its new name.
  void Rename(const ColumnPath& parent, std::vector<const Field*> fields) {
    std::erase_if(fields, [&](const Field* field) {
      const std::string& old = matches_.at(field)->name;
      return old == field->name || (EqualsIgnoreCase(old, field->name) &&
                                    !intent_.respells_name(Child(parent, field->name)));
    });
    std::set<std::string> occupied;
    for (const Field* field : fields) occupied.insert(FoldCase(matches_.at(field)->name));
    while (!fields.empty()) {
      auto next = std::ranges::find_if(
          fields, [&](const Field* field) { return !occupied.contains(FoldCase(field->name)); });
      if (next == fields.end()) next = fields.begin();
      const ColumnPath old = Child(parent, matches_.at(*next)->name);
      const std::string& name = (*next)->name;
      Add(Phase::kRename, rule::kRenameColumn, Child(parent, name),
          Format("{} becomes `{}`", Shown(old), name),
          {Format("RENAME COLUMN {} TO {}", QuotePath(old), QuoteName(name))});
      occupied.erase(FoldCase(old.back()));
      fields.erase(next);
    }
  }

  void AddColumn(const ColumnPath& path, const Field& field, const std::string& position) {
    // A format that stores a default as a value also gives it to the rows that are there.
    const bool fills_old_rows = !IsNull(field.write_default) && !field.default_sql;
    Field added = field;
    if (!fills_old_rows) {
      added.nullable = true;
      added.default_sql.reset();
      added.write_default = {};
    }
    std::vector<std::string> actions = {
        Format("ADD COLUMN {} {}{}", QuotePath(path), command::ColumnClausesSql(added), position)};
    actions.append_range(command::NestedActions(path, field));
    Add(Phase::kAdd, rule::kAddColumn, path,
        Format("{} is new, as {}", Shown(path), ToString(field.type)), std::move(actions));
    CompareDefaults(path, added, field);
    if (added.nullable == field.nullable) return;
    Alter(Phase::kTighten, field.default_sql ? rule::kSetNotNull : rule::kRequireNewColumn, path,
          "is new and NOT NULL; if there are rows, first add it as nullable and fill it",
          "SET NOT NULL");
  }

  void DropColumn(const ColumnPath& path, const Field& old) {
    Add(old.generated_sql ? Phase::kRelease : Phase::kDrop, rule::kDropColumn, path,
        Format("{} is dropped, with its data", Shown(path)), {"DROP COLUMN " + QuotePath(path)});
  }

  // What any field has, an array's element and a map's key and value too.
  void CompareField(const ColumnPath& path, const Field& old, const Field& field) {
    if (old.nullable && !field.nullable) {
      Alter(Phase::kTighten, rule::kSetNotNull, path, "becomes NOT NULL, if no row has NULL there",
            "SET NOT NULL");
    } else if (!old.nullable && field.nullable) {
      Alter(Phase::kAlter, rule::kDropNotNull, path, "may now be NULL", "DROP NOT NULL");
    }
    CompareMetadata(path, old.metadata, field.metadata);
    CompareTypes(path, old.type, field.type);
  }

  void CompareTypes(const ColumnPath& path, const Type& from, const Type& to) {
    if (from.kind == to.kind && to.kind == TypeKind::kStruct) {
      CompareMembers(path, from.children, to.children);
    } else if (from.kind == to.kind && to.IsNested()) {
      for (size_t i = 0; i < to.children.size(); ++i)
        CompareField(Child(path, to.children[i].name), from.children[i], to.children[i]);
    } else if (ToString(from) != ToString(to)) {
      Alter(Phase::kAlter, Widens(from, to) ? rule::kWidenType : rule::kChangeType, path,
            Format("changes from {} to {}", ToString(from), ToString(to)), "TYPE " + ToSql(to));
    }
  }

  void CompareMetadata(const ColumnPath& path, const Properties& before, Properties after) {
    std::vector<std::string> removed;
    for (const auto& [key, value] : before) {
      const auto kept = after.find(key);
      if (kept == after.end() && intent_.removes_metadata(path, key))
        removed.push_back(QuoteString(key));
      if (kept != after.end() && kept->second == value) after.erase(kept);
    }
    if (!after.empty()) {
      Alter(Phase::kAlter, rule::kChangeMetadata, path,
            "gets the metadata " + command::PairsSql(after),
            Format("SET METADATA ({})", command::PairsSql(after)));
    }
    if (!removed.empty()) {
      Alter(Phase::kAlter, rule::kChangeMetadata, path, "loses the metadata " + Join(removed, ", "),
            Format("UNSET METADATA ({})", Join(removed, ", ")));
    }
  }

  // What only a table's columns and a struct's fields have.
  void CompareMember(const ColumnPath& path, const Field& old, const Field& field) {
    if (const std::string comment = field.comment.value_or("");
        comment != old.comment.value_or("")) {
      Alter(Phase::kAlter, rule::kChangeComment, path,
            comment.empty() ? "loses its comment" : "gets a new comment",
            "COMMENT " + QuoteString(comment));
    }
    CompareDefaults(path, old, field);
    if (!SameGeneration(old, field)) {
      Add(Phase::kAlter, rule::kChangeGeneration, path,
          Format("whether or how {} is generated changes", Shown(path)), {});
    }
  }

  void CompareDefaults(const ColumnPath& path, const Field& old, const Field& field) {
    const std::optional<std::string> value = command::DefaultSql(field);
    // A widened column's default is spelled differently and means the same.
    const bool same_value =
        !old.default_sql && !field.default_sql && !IsNull(field.write_default) &&
        old.write_default == field.write_default && Widens(old.type, field.type);
    // SQL cannot give a nested field a default.
    if (path.size() > 1 || same_value || SameExpression(command::DefaultSql(old), value)) return;
    if (value) {
      Alter(Phase::kDefault, rule::kSetDefault, path, "defaults to " + *value,
            "SET DEFAULT " + *value);
    } else {
      Alter(Phase::kDefault, rule::kDropDefault, path, "loses its default", "DROP DEFAULT");
    }
  }

  const Matches& matches_;
  const Intent& intent_;
  std::vector<Difference> found_;
};

}  // namespace

std::vector<Difference> CompareColumns(const Schema& before, const Schema& after,
                                       const Matches& matches, const Intent& intent) {
  return ColumnComparer(matches, intent).Compare(before, after);
}

}  // namespace sandur::contract
