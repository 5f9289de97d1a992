#include "write/quick_filter.h"

#include <arrow/record_batch.h>

#include "datafile/arrow_bridge.h"
#include "query/row_filter.h"

namespace sandur::write {

bool KeepsNoRow(const analyzer::Query& query, const Batch& batch) {
  const analyzer::Node& filter = *query.plan->root->inputs.at(0);
  if (!query::FiltersScan(filter)) return false;
  const std::vector<size_t>& columns = filter.inputs[0]->source_columns;
  const auto kept =
      query::RowsKept(filter, Unwrap(batch->SelectColumns({columns.begin(), columns.end()})));
  return kept && kept->empty();
}

}  // namespace sandur::write
