#include "delta/type_widening.h"

#include "core/text.h"
#include "delta/json.h"
#include "delta/properties.h"
#include "delta/schema_json.h"

namespace sandur::delta {
namespace {

constexpr const char* kTypeChanges = "delta.typeChanges";

bool HoldsDecimal(const Type& to, int precision, int scale) {
  return to.kind == TypeKind::kDecimal && to.scale >= scale &&
         to.precision - to.scale >= precision - scale;
}

bool IsWidening(const Type& from, const Type& to) {
  switch (from.kind) {
    case TypeKind::kByte:
    case TypeKind::kShort:
    case TypeKind::kInt:
      return (to.IsIntegral() && to.kind > from.kind) || to.kind == TypeKind::kDouble ||
             HoldsDecimal(to, 10, 0);
    case TypeKind::kLong:
      return HoldsDecimal(to, 20, 0);
    case TypeKind::kFloat:
      return to.kind == TypeKind::kDouble;
    case TypeKind::kDecimal:
      return HoldsDecimal(to, from.precision, from.scale) && from.precision != to.precision;
    case TypeKind::kDate:
      return to.kind == TypeKind::kTimestampNtz;
    default:
      return false;
  }
}

// The feature's preview let an integer become any decimal that holds its digits.
bool IsPreviewWidening(const Type& from, const Type& to) {
  return (from.kind == TypeKind::kByte && HoldsDecimal(to, 3, 0)) ||
         (from.kind == TypeKind::kShort && HoldsDecimal(to, 5, 0)) ||
         (from.kind == TypeKind::kLong && HoldsDecimal(to, 19, 0));
}

// Changes that no stored value notices, and that need no table feature.
bool IsFree(const Type& from, const Type& to) {
  if (from.kind == TypeKind::kNull) return true;
  if (from.kind != TypeKind::kString || to.kind != TypeKind::kString) return false;
  return to.declared == Declared::kNone ||
         (to.declared == Declared::kVarchar && from.declared != Declared::kNone &&
          to.length >= from.length);
}

Json ChangesOf(const Field& field) {
  const auto found = field.format_extras.find(kTypeChanges);
  Json changes = found == field.format_extras.end() ? Json::array() : ParseJson(found->second);
  if (!changes.is_array()) throw Corrupt(Format("`{}` is not a list", kTypeChanges));
  return changes;
}

// A change inside an array or map is noted on `owner`, the nearest struct field, with its path.
void Record(const std::map<FieldId, const Field*>& before, Field& field, Field& owner,
            const std::string& path) {
  const auto old = before.find(field.id);
  if (old != before.end() && IsWidening(old->second->type, field.type)) {
    Json change;
    change["fromType"] = TypeName(old->second->type);
    change["toType"] = TypeName(field.type);
    if (!path.empty()) change["fieldPath"] = path;
    Json changes = ChangesOf(owner);
    changes.push_back(std::move(change));
    owner.format_extras[kTypeChanges] = Dump(changes);
  }
  for (Field& child : field.type.children) {
    if (field.type.kind == TypeKind::kStruct) {
      Record(before, child, child, "");
    } else {
      Record(before, child, owner, path.empty() ? child.name : path + "." + child.name);
    }
  }
}

}  // namespace

void CheckRecordedTypeChanges(const Schema& schema) {
  WalkFields(schema.fields, [](const FieldChain& chain) {
    if (!WasWidened(*chain.back())) return;
    for (const Json& change : ChangesOf(*chain.back())) {
      const Type from = ParseTypeName(RequiredText(change, "fromType"));
      const Type to = ParseTypeName(RequiredText(change, "toType"));
      if (IsWidening(from, to) || IsPreviewWidening(from, to) || IsFree(from, to) ||
          SameType(from, to)) {
        continue;
      }
      throw Error(errc::kUnsupportedTableFeature,
                  Format("the column {} was changed from {} to {}, which Sandur cannot read",
                         QuotePath(PathOf(chain)), ToString(from), ToString(to)));
    }
  });
}

bool WasWidened(const Field& field) { return field.format_extras.contains(kTypeChanges); }

void CheckTypeChange(const FieldDifference& change, bool widening_enabled) {
  const Type& from = change.before->type;
  const Type& to = change.after->type;
  if (IsFree(from, to)) return;
  const std::string refusal = Format("cannot change the column {} from {} to {}",
                                     QuotePath(change.path), ToString(from), ToString(to));
  if (change.before->identity) {
    throw Error(errc::kInvalidSchemaChange, refusal + ": it is an identity column");
  }
  if (!IsWidening(from, to)) {
    throw Error(errc::kInvalidSchemaChange, refusal)
        .Hint(Format(
            "With {} set, Delta widens tinyint to smallint to int to bigint; float, tinyint, "
            "smallint and int to double; date to timestamp_ntz; and integers and decimals to a "
            "decimal that loses no digit (10 before the point for int, 20 for bigint). char and "
            "varchar can always become a longer varchar, or string.",
            property::kTypeWidening));
  }
  if (!widening_enabled) {
    throw Error(errc::kInvalidSchemaChange, refusal + ": type widening is not enabled")
        .Hint(Format("Enable it first: ALTER TABLE {{table}} SET TBLPROPERTIES ('{}' = 'true')",
                     property::kTypeWidening));
  }
}

void RecordTypeChanges(const Schema& before, Schema& schema) {
  const auto known = FieldsById(before.fields);
  for (Field& field : schema.fields) Record(known, field, field, "");
}

}  // namespace sandur::delta
