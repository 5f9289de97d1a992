#include "delta/column_mapping.h"

#include <algorithm>

#include "core/uuid.h"
#include "sandur/error.h"

namespace sandur::delta {
namespace {

// Clear of the small negative numbers that mean "no id" to Parquet and Arrow.
constexpr FieldId kUnstoredIdsBelow = -1000;

// Parents first; `edit` is told whether the field belongs to a struct.
void EditMembers(std::vector<Field>& fields, bool in_struct,
                 const std::function<void(Field&, bool)>& edit) {
  for (Field& field : fields) {
    edit(field, in_struct);
    EditMembers(field.type.children, field.type.kind == TypeKind::kStruct, edit);
  }
}

}  // namespace

void NumberFields(Schema& schema) {
  FieldId lowest = kUnstoredIdsBelow;
  EditFields(schema.fields, [&](const Field& field) {
    if (field.id == kNoFieldId) return;
    lowest = std::min(lowest, field.id);
    schema.last_field_id = std::max(schema.last_field_id, field.id);
  });
  EditMembers(schema.fields, true, [&](Field& field, bool in_struct) {
    if (field.id != kNoFieldId) return;
    if (in_struct && schema.last_field_id == INT32_MAX) {
      throw Error(errc::kLimitExceeded, "the table has used every column id");
    }
    field.id = in_struct ? ++schema.last_field_id : --lowest;
  });
}

void AssignPhysicalNames(const Schema& before, Schema& schema) {
  const auto known = FieldsById(before.fields);
  EditMembers(schema.fields, true, [&](Field& field, bool in_struct) {
    if (!in_struct) return;
    const auto old = known.find(field.id);
    field.physical_name = old != known.end() ? old->second->StoredName() : "col-" + RandomUuid();
  });
}

ColumnPath StoredPathOf(const FieldChain& chain) {
  ColumnPath path;
  for (const Field* field : chain) path.push_back(field->StoredName());
  return path;
}

}  // namespace sandur::delta
