#include "iceberg/delete_writer.h"

#include "core/text.h"
#include "core/uuid.h"
#include "core/version.h"
#include "iceberg/manifest_schema.h"
#include "iceberg/properties.h"
#include "iceberg/single_value.h"
#include "io/location.h"
#include "table/position_deletes.h"

namespace sandur::iceberg {
namespace {

constexpr std::string_view kPuffinMagic = "PFA1";
constexpr FieldId kRowPositionId = 2147483645;

// Deletes are filed under their data file's spec and partition, which need not be current.
ManifestEntry EntryFor(const ThinnedFile& thinned, std::string path, std::string format) {
  return {.content = Content::kPositionDeletes,
          .path = std::move(path),
          .format = std::move(format),
          .spec_id = thinned.file.spec_id,
          .partition = thinned.file.partition,
          .record_count = static_cast<int64_t>(thinned.hidden->cardinality()),
          .referenced_file = thinned.file.recorded_path};
}

std::string PuffinFooter(const std::vector<ManifestEntry>& vectors) {
  Json blobs = Json::array();
  for (const ManifestEntry& vector : vectors) {
    blobs.push_back({{"type", "deletion-vector-v1"},
                     {"fields", Json::array({kRowPositionId})},
                     {"snapshot-id", -1},
                     {"sequence-number", -1},
                     {"offset", vector.content_offset.value()},
                     {"length", vector.content_size.value()},
                     {"properties",
                      {{"referenced-data-file", vector.referenced_file.value()},
                       {"cardinality", std::to_string(vector.record_count)}}}});
  }
  const std::string payload =
      DumpJson({{"blobs", std::move(blobs)},
                {"properties", {{"created-by", Format("sandur {}", EngineVersion())}}}});
  const std::string size = ValueToBytes(std::ssize(payload), Type::Of(TypeKind::kInt));
  const std::string flags(4, '\0');
  return Format("{0}{1}{2}{3}{0}", kPuffinMagic, payload, size, flags);
}

std::vector<ManifestEntry> WriteVectors(Storage& storage, const std::string& path,
                                        const std::vector<ThinnedFile>& thinned) {
  std::vector<ManifestEntry> entries;
  std::string bytes(kPuffinMagic);
  for (const ThinnedFile& file : thinned) {
    const std::string blob = FrameDeletionVector(*file.hidden);
    ManifestEntry& entry = entries.emplace_back(EntryFor(file, path, "PUFFIN"));
    entry.content_offset = std::ssize(bytes);
    entry.content_size = std::ssize(blob);
    bytes += blob;
  }
  bytes += PuffinFooter(entries);
  storage.WriteAll(path, bytes);
  for (ManifestEntry& entry : entries) entry.size_bytes = std::ssize(bytes);
  return entries;
}

ManifestEntry WritePositions(const Context& context, const std::string& path,
                             const ParquetOptions& options, const ThinnedFile& thinned) {
  const std::string& data_file = thinned.file.recorded_path;
  const WrittenFile file = WritePositionDeletes(context, path, options, data_file, *thinned.hidden);
  ManifestEntry entry = EntryFor(thinned, path, "PARQUET");
  entry.size_bytes = file.size_bytes;
  entry.split_offsets = file.split_offsets;
  // Readers that predate `referenced_data_file` find the data file by these bounds.
  entry.metrics[field_id::kDeletedFilePath] = {.lower = data_file, .upper = data_file};
  return entry;
}

}  // namespace

std::vector<ManifestEntry> WriteDeletes(const Context& context, const TableMetadata& metadata,
                                        const Snapshot& table,
                                        const std::vector<ThinnedFile>& thinned,
                                        std::vector<std::string>& written) {
  if (thinned.empty()) return {};
  if (metadata.format_version < 2) {
    throw Error(errc::kInternalError, "Iceberg format version 1 has no delete files");
  }
  if (metadata.format_version >= 3) {
    written.push_back(JoinPath(metadata.DataFolder(), RandomUuid() + "-deletes.puffin"));
    return WriteVectors(*context.storage, written.back(), thinned);
  }
  const size_t first = written.size();
  for (const auto& [file, hidden] : thinned) {
    std::string path = table.NewDataPath(file.partition, file.spec_id);
    written.push_back(path.insert(path.rfind('.'), "-deletes"));
  }
  const ParquetOptions options = WriteRulesOf(metadata.properties).parquet;
  std::vector<ManifestEntry> entries(thinned.size());
  context.workers->ForEach(thinned.size(), [&](size_t i) {
    entries[i] = WritePositions(context, written[first + i], options, thinned[i]);
  });
  return entries;
}

}  // namespace sandur::iceberg
