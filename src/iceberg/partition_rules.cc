#include "iceberg/partition_rules.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "core/text.h"
#include "iceberg/schema_json.h"

namespace sandur::iceberg {
namespace {

using Kind = Transform::Kind;
using Fields = std::vector<PartitionField>;

bool IsNew(const PartitionField& field) { return field.field_id == kNoFieldId; }
bool IsVoid(const PartitionField& field) { return field.transform.kind == Kind::kVoid; }

bool IsTime(const PartitionField& field) {
  const Kind kind = field.transform.kind;
  return kind == Kind::kYear || kind == Kind::kMonth || kind == Kind::kDay || kind == Kind::kHour;
}

bool Equivalent(const PartitionField& a, const PartitionField& b) {
  return a.source_id == b.source_id && a.transform == b.transform;
}

std::string Describe(const PartitionField& field, const Schema& schema) {
  return field.transform.ToSql(QuotePath(PathOf(schema.ChainOf(field.source_id))));
}

void CheckSource(const PartitionField& field, const Schema& schema) {
  const FieldChain chain = schema.ChainOf(field.source_id);
  const auto refuse = [&](std::string_view reason) {
    throw Error(errc::kInvalidPartitioning,
                Format("cannot partition by {}: {}", Describe(field, schema), reason));
  };
  if (chain.empty()) refuse("there is no such column");
  if (IsRepeated(chain)) refuse("the column lies in an array or map");
  const Kind kind = field.transform.kind;
  if ((kind == Kind::kBucket || kind == Kind::kTruncate) && field.transform.width <= 0) {
    refuse("the number must be positive");
  }
  const Type& type = chain.back()->type;
  if (type.IsNested() || !field.transform.Accepts(type)) {
    refuse(Format("the column has the type {}", ToString(type)));
  }
}

// A finer time transform may join one that is there, so that the table can move over to it.
void CheckNewFields(const Fields& fields, const Schema& schema) {
  for (const PartitionField& field : fields | std::views::filter(IsNew)) {
    CheckSource(field, schema);
    for (const PartitionField& other : fields) {
      if (&other == &field || other.source_id != field.source_id) continue;
      if (other.transform == field.transform || (IsNew(other) && IsTime(other) && IsTime(field))) {
        throw Error(errc::kInvalidPartitioning,
                    Format("the partition field {} is redundant beside {}", Describe(field, schema),
                           Describe(other, schema)));
      }
    }
  }
}

// Java puts the width in the name only when a field is added later.
std::string DefaultName(const PartitionField& field, const Schema& schema, bool fresh) {
  std::string column = Join(PathOf(schema.ChainOf(field.source_id)), ".");
  const std::string width = fresh ? "" : Format("_{}", field.transform.width);
  switch (field.transform.kind) {
    case Kind::kIdentity:
      return column;
    case Kind::kBucket:
      return Format("{}_bucket{}", column, width);
    case Kind::kTruncate:
      return Format("{}_trunc{}", column, width);
    case Kind::kVoid:
      return column + "_null";
    default:
      return Format("{}_{}", column, field.transform.ToString());
  }
}

// Version 1 tracks ids only within the current spec.
const PartitionField* FindEquivalent(const TableMetadata& base, const PartitionField& field,
                                     int format_version) {
  for (const auto& [id, spec] : base.specs | std::views::reverse) {
    if (format_version == 1 && id != base.spec_id) continue;
    for (const PartitionField& old : spec.fields) {
      if (Equivalent(old, field)) return &old;
    }
  }
  return nullptr;
}

// Version 1 never removes or moves a field: one that is dropped becomes void.
Fields KeepPositions(const Fields& current, Fields wanted) {
  Fields fields;
  for (PartitionField field : current) {
    const auto kept = std::ranges::find(wanted, field.field_id, &PartitionField::field_id);
    if (kept == wanted.end()) {
      field.transform = {.kind = Kind::kVoid};
    } else {
      field = *kept;
      wanted.erase(kept);
    }
    fields.push_back(std::move(field));
  }
  fields.append_range(wanted);
  return fields;
}

void SettleNames(Fields& fields) {
  for (PartitionField& field : fields | std::views::filter(IsVoid)) {
    if (std::ranges::count(fields, field.name, &PartitionField::name) > 1) {
      field.name += Format("_{}", field.field_id);
    }
  }
  std::set<std::string> names;
  std::set<FieldId> ids;
  for (const PartitionField& field : fields) {
    if (!names.insert(field.name).second || !ids.insert(field.field_id).second) {
      throw Error(errc::kInvalidPartitioning,
                  Format("there is already a partition field named {}", QuoteName(field.name)))
          .Hint("Add the field with ALTER TABLE ... ADD PARTITION FIELD ... AS another_name.");
    }
  }
}

}  // namespace

PartitionSpec PlanSpec(const TableMetadata* base, const TableDefinition& wanted, int format_version,
                       bool fresh) {
  Fields fields = wanted.partitioning.fields;
  if (base != nullptr && fields == base->specs.at(base->spec_id).fields) {
    return base->specs.at(base->spec_id);
  }
  CheckNewFields(fields, wanted.schema);
  FieldId last_id = base != nullptr ? base->last_partition_id : kFirstPartitionFieldId - 1;
  for (PartitionField& field : fields) {
    if (field.transform.kind == Kind::kUnknown) {
      throw Error(errc::kUnsupportedTableFeature,
                  Format("cannot change a partition spec that has the unknown transform {}",
                         field.transform.ToString()));
    }
    if (!IsNew(field)) continue;
    const PartitionField* old =
        base != nullptr ? FindEquivalent(*base, field, format_version) : nullptr;
    field.field_id = old != nullptr ? old->field_id : ++last_id;
    if (!field.name.empty()) continue;
    field.name = old != nullptr && !fresh ? old->name : DefaultName(field, wanted.schema, fresh);
  }
  if (base != nullptr && format_version == 1) {
    fields = KeepPositions(base->specs.at(base->spec_id).fields, std::move(fields));
  }
  SettleNames(fields);

  if (base == nullptr) return {0, fields};
  for (const auto& [id, spec] : base->specs) {
    if (spec.fields == fields) return spec;
  }
  return {base->specs.rbegin()->first + 1, fields};
}

void CheckPartitionNames(const PartitionSpec& spec, const Schema& schema) {
  WalkFields(schema.fields, [&](const FieldChain& chain) {
    const std::string name = Join(PathOf(chain), ".");
    const auto field = std::ranges::find(spec.fields, name, &PartitionField::name);
    if (field == spec.fields.end() || field->source_id == chain.back()->id ||
        schema.Find(field->source_id) == nullptr) {
      return;
    }
    throw Error(errc::kInvalidPartitioning,
                Format("the column {} and the present or former partition field {} cannot have "
                       "the same name",
                       QuotePath(PathOf(chain)), Describe(*field, schema)));
  });
}

}  // namespace sandur::iceberg
