#include "iceberg/data_paths.h"

#include "core/text.h"
#include "core/uuid.h"
#include "iceberg/single_value.h"
#include "io/location.h"

namespace sandur::iceberg {
namespace {

std::string Escaped(const std::string& text) {
  constexpr size_t kMaxBytes = 100;
  std::string escaped = PercentEncode(text.substr(0, kMaxBytes));
  if (escaped.size() > kMaxBytes)
    escaped.resize(std::min(kMaxBytes, escaped.find('%', kMaxBytes - 2)));
  return escaped;
}

}  // namespace

std::string NewDataPath(std::string folder, const PartitionLayout& layout,
                        const Partition& partition) {
  for (size_t i = 0; i < layout.types.size(); ++i) {
    const PartitionField& field = layout.spec.fields[i];
    if (layout.types[i].kind == TypeKind::kNull) continue;
    const std::string value = PartitionText(partition.at(i), field.transform, layout.types[i]);
    folder = JoinPath(folder, Format("{}={}", Escaped(field.name), Escaped(value)));
  }
  return JoinPath(folder, RandomUuid() + ".parquet");
}

}  // namespace sandur::iceberg
