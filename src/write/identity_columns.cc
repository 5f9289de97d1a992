#include "write/identity_columns.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <utility>

#include "core/text.h"
#include "datafile/arrow_bridge.h"
#include "sandur/error.h"

namespace sandur::write {

IdentityColumns::IdentityColumns(const Schema& schema) {
  for (size_t i = 0; i < schema.fields.size(); ++i) {
    const Field& field = schema.fields[i];
    if (field.identity)
      counters_[static_cast<int>(i)] = {.name = field.name, .identity = *field.identity};
  }
}

Batch IdentityColumns::Fill(Batch batch) {
  for (auto& [column, counter] : counters_) {
    const std::scoped_lock lock(mutex_);
    Identity& identity = counter.identity;
    const std::shared_ptr<arrow::Array> given = batch->column(column);
    if (!identity.allow_explicit && given->null_count() < given->length()) {
      throw Error(
          errc::kIncompatibleDataForTable,
          Format("column `{}` is GENERATED ALWAYS AS IDENTITY, so it cannot be given a value",
                 counter.name))
          .Hint("Leave it out of the column list.");
    }
    std::vector<Value> values(given->length());
    for (int64_t row = 0; row < given->length(); ++row) {
      values[row] = ValueAt(*given, row);
      if (!IsNull(values[row])) continue;
      int64_t next = identity.start;
      if (identity.high_water_mark &&
          __builtin_add_overflow(*identity.high_water_mark, identity.step, &next)) {
        throw Error(errc::kArithmeticOverflow,
                    Format("the identity column `{}` has run out of values", counter.name));
      }
      identity.high_water_mark = next;
      values[row] = next;
    }
    batch = Unwrap(batch->SetColumn(column, batch->schema()->field(column),
                                    ArrayOf(values, Type::Of(TypeKind::kLong))));
  }
  return batch;
}

std::optional<TableDefinition> IdentityColumns::Advance(TableDefinition definition) const {
  bool advanced = false;
  for (const auto& [column, counter] : counters_) {
    advanced |= std::exchange(definition.schema.fields[column].identity, counter.identity) !=
                counter.identity;
  }
  if (!advanced) return std::nullopt;
  return definition;
}

}  // namespace sandur::write
