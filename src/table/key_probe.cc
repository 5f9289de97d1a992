#include "table/key_probe.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <algorithm>

#include "datafile/arrow_bridge.h"

namespace sandur {
namespace {

bool HoldsAny(const arrow::Array& column, const std::vector<Value>& keys) {
  const auto* texts = dynamic_cast<const arrow::BinaryArray*>(&column);
  const auto as_text = [](const Value& key) -> std::string_view {
    return std::get<std::string>(key);
  };
  const auto less = [](const Value& a, const Value& b) { return Compare(a, b) < 0; };
  for (int64_t row = 0; row < column.length(); ++row) {
    if (texts != nullptr ? std::ranges::binary_search(keys, texts->GetView(row), {}, as_text)
                         : std::ranges::binary_search(keys, ValueAt(column, row), less)) {
      return true;
    }
  }
  return false;
}

}  // namespace

bool MayHoldKey(const datafile::ParquetReader& file, size_t row_group, const Schema& schema,
                const Predicate& filter) {
  if (filter.op == Predicate::Op::kAnd) {
    return std::ranges::all_of(filter.children, [&](const Predicate& part) {
      return MayHoldKey(file, row_group, schema, part);
    });
  }
  const auto field = std::ranges::find(schema.fields, filter.field, &Field::id);
  if (filter.op != Predicate::Op::kIn || field == schema.fields.end()) return true;
  const std::unique_ptr<BatchReader> rows = file.Read(row_group, {*field});
  while (const Batch batch = rows->Next()) {
    if (HoldsAny(*batch->column(0), filter.values)) return true;
  }
  return false;
}

}  // namespace sandur
