#include "catalog/catalog.h"

#include "core/text.h"
#include "delta/delta_table.h"
#include "iceberg/iceberg_table.h"
#include "iceberg/path_operations.h"

namespace sandur {

bool IsTableFormat(const std::string& format) { return format == "iceberg" || format == "delta"; }

std::shared_ptr<Table> OpenTableByPath(const Context& context, const std::string& format,
                                       const std::string& location) {
  if (format == "delta") return delta::OpenTable(context, location);
  if (format == "iceberg") {
    return iceberg::OpenTable(context, iceberg::PathOperations(context, location));
  }
  throw Error(errc::kUnsupportedFeature, Format("{} is not a table format", format))
      .Hint("Use iceberg or delta.");
}

}  // namespace sandur
