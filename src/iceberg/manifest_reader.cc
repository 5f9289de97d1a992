#include "iceberg/manifest_reader.h"

#include <algorithm>
#include <utility>

#include "core/settings.h"
#include "core/text.h"
#include "core/uuid.h"
#include "iceberg/single_value.h"
#include "io/avro_file.h"

namespace sandur::iceberg {
namespace {

using avro::Decoder;

// Far beyond any real file, and low enough that sums of counts do not overflow.
constexpr int64_t kMaxCount = int64_t{1} << 50;
constexpr int64_t kEntriesPerSlice = 1000;

// Calls `read(id, schema)` for each field of a record, and skips those for which it returns false.
template <typename Read>
void ReadRecord(Decoder& in, const avro::Schema& schema, const Read& read) {
  for (const avro::Schema::Member& member : in.Record(schema).members) {
    if (!member.id || !read(*member.id, *member.schema)) in.Skip(*member.schema);
  }
}

template <typename T>
T Need(std::optional<T> value, std::string_view name) {
  if (!value) throw Corrupt(Format("an entry lacks `{}`", name));
  return *std::move(value);
}

int64_t InRange(std::optional<int64_t> value, std::string_view name, int64_t most) {
  const int64_t number = Need(value, name);
  if (number < 0 || number > most) throw Corrupt(Format("an entry has {} as `{}`", number, name));
  return number;
}

std::optional<std::string> ReadText(Decoder& in, const avro::Schema& schema) {
  return in.Bytes(schema).transform([](std::string_view bytes) { return std::string(bytes); });
}

void RefuseEncrypted(Decoder& in, const avro::Schema& schema) {
  if (in.Bytes(schema).value_or("").empty()) return;
  throw Error(errc::kUnsupportedTableFeature, "encrypted Iceberg tables are not supported");
}

PartitionSummary ReadSummary(Decoder& in, const avro::Schema& schema) {
  PartitionSummary summary{.contains_null = true};
  ReadRecord(in, schema, [&](int id, const avro::Schema& type) {
    if (id == field_id::kContainsNull) summary.contains_null = in.Boolean(type).value_or(true);
    if (id == field_id::kContainsNan) summary.contains_nan = in.Boolean(type);
    if (id == field_id::kLowerBound) summary.lower = ReadText(in, type);
    if (id == field_id::kUpperBound) summary.upper = ReadText(in, type);
    return id == field_id::kContainsNull || id == field_id::kContainsNan ||
           id == field_id::kLowerBound || id == field_id::kUpperBound;
  });
  return summary;
}

// The integer fields of a manifest list's entry, by id.
class ListNumbers {
 public:
  static bool Has(int id) {
    return id > field_id::kManifestPath && id <= field_id::kManifestFirstRowId;
  }
  std::optional<int64_t>& operator[](int id) { return values_.at(id - field_id::kManifestPath); }

  std::optional<ManifestCounts> Counts() {
    bool known = true;
    const auto count = [&](int id) {
      const int64_t value = (*this)[id].value_or(-1);
      known = known && value >= 0 && value <= kMaxCount;
      return value;
    };
    const ManifestCounts counts{{count(field_id::kAddedFiles), count(field_id::kAddedRows)},
                                {count(field_id::kExistingFiles), count(field_id::kExistingRows)},
                                {count(field_id::kDeletedFiles), count(field_id::kDeletedRows)}};
    return known ? std::optional(counts) : std::nullopt;
  }

 private:
  std::array<std::optional<int64_t>, field_id::kManifestFirstRowId - field_id::kManifestPath + 1>
      values_;
};

ManifestFile ReadListEntry(Decoder& in, const avro::Schema& schema, int64_t snapshot_id) {
  ManifestFile manifest;
  std::optional<std::string> path;
  ListNumbers numbers;
  ReadRecord(in, schema, [&](int id, const avro::Schema& type) {
    if (id == field_id::kManifestPath) {
      path = ReadText(in, type);
    } else if (id == field_id::kPartitions) {
      in.Array(type,
               [&](const auto& item) { manifest.partitions.push_back(ReadSummary(in, item)); });
    } else if (id == field_id::kManifestKey) {
      RefuseEncrypted(in, type);
    } else if (ListNumbers::Has(id)) {
      numbers[id] = in.Long(type);
    } else {
      return false;
    }
    return true;
  });
  manifest.path = Need(path, "manifest_path");
  manifest.length = Need(numbers[field_id::kManifestLength], "manifest_length");
  manifest.spec_id =
      static_cast<int32_t>(InRange(numbers[field_id::kSpecId], "partition_spec_id", INT32_MAX));
  manifest.holds_deletes =
      InRange(numbers[field_id::kManifestContent].value_or(0), "content", 1) == 1;
  manifest.sequence_number = numbers[field_id::kManifestSequence].value_or(0);
  manifest.min_sequence_number = numbers[field_id::kMinSequence].value_or(0);
  manifest.added_snapshot_id = numbers[field_id::kAddedSnapshotId].value_or(snapshot_id);
  manifest.counts = numbers.Counts();
  manifest.first_row_id = numbers[field_id::kManifestFirstRowId];
  return manifest;
}

// A list that was cut after its header would otherwise read as an empty table. Summaries are too
// often a little off to be compared exactly.
void CheckComplete(const std::vector<ManifestFile>& manifests, const SnapshotRecord& snapshot) {
  const std::string files = GetText(snapshot.summary, "total-data-files").value_or("");
  if (manifests.empty() && ParseInteger(files) > 0) {
    throw Corrupt(Format("it is empty, but its snapshot has {} data files", files));
  }
}

// Gives an Avro scalar the form that a Value of `type` has.
Value PartitionValue(Value stored, const Type& type) {
  if (IsNull(stored) || type.kind == TypeKind::kNull) return stored;
  const auto* bytes = std::get_if<std::string>(&stored);
  switch (type.kind) {
    case TypeKind::kUuid:
      if (bytes != nullptr && bytes->size() != 16) return UuidFromBytes(UuidToBytes(*bytes));
      [[fallthrough]];
    case TypeKind::kDecimal:
    case TypeKind::kString:
    case TypeKind::kBinary:
    case TypeKind::kFixed:
      if (bytes == nullptr) break;
      if (auto value = ValueFromBytes(*bytes, type)) return *std::move(value);
      break;
    case TypeKind::kBoolean:
      if (std::holds_alternative<bool>(stored)) return stored;
      break;
    case TypeKind::kFloat:
    case TypeKind::kDouble:
      if (std::holds_alternative<double>(stored)) return stored;
      break;
    default:
      if (std::holds_alternative<int64_t>(stored)) return stored;
  }
  throw Corrupt(Format("a partition value is not of the type {}", ToString(type)));
}

class EntryReader {
 public:
  EntryReader(const ManifestFile& manifest, const PartitionLayout& layout,
              const std::set<FieldId>* columns)
      : manifest_(manifest),
        layout_(layout),
        columns_(columns),
        next_row_id_(manifest.first_row_id) {}

  ManifestEntry Read(Decoder& in, const avro::Schema& schema) {
    ManifestEntry entry{.spec_id = manifest_.spec_id, .record_count = -1};
    std::optional<int64_t> status;
    std::optional<int64_t> snapshot_id;
    std::optional<int64_t> data_sequence;
    ReadRecord(in, schema, [&](int id, const avro::Schema& type) {
      if (id == field_id::kStatus) status = in.Long(type);
      if (id == field_id::kSnapshotId) snapshot_id = in.Long(type);
      if (id == field_id::kDataSequence) data_sequence = in.Long(type);
      if (id == field_id::kFileSequence) entry.file_sequence_number = in.Long(type);
      if (id == field_id::kDataFile) {
        ReadRecord(in, type, [&](int member, const avro::Schema& member_type) {
          return ReadFileField(in, member, member_type, entry);
        });
      }
      return id >= field_id::kStatus && id <= field_id::kFileSequence;
    });
    entry.status = static_cast<EntryStatus>(InRange(status, "status", 2));
    entry.snapshot_id = snapshot_id.value_or(manifest_.added_snapshot_id);
    Check(entry);
    InheritSequence(data_sequence, entry);
    InheritRowId(entry);
    return entry;
  }

 private:
  void Check(const ManifestEntry& entry) const {
    if (entry.path.empty()) throw Corrupt("an entry lacks `file_path`");
    InRange(entry.record_count, "record_count", kMaxCount);
    InRange(entry.size_bytes, "file_size_in_bytes", kMaxCount);
    if (entry.partition.size() != layout_.types.size()) throw Corrupt("an entry lacks `partition`");
    if ((entry.content != Content::kData) != manifest_.holds_deletes) {
      throw Corrupt("it mixes data files and delete files");
    }
  }

  void InheritSequence(std::optional<int64_t> data_sequence, ManifestEntry& entry) const {
    // Manifests from version 1 have none at all.
    if (entry.status == EntryStatus::kAdded || manifest_.sequence_number == 0) {
      if (!data_sequence) data_sequence = manifest_.sequence_number;
      if (!entry.file_sequence_number) entry.file_sequence_number = manifest_.sequence_number;
    }
    if (entry.IsLive()) entry.data_sequence_number = Need(data_sequence, "sequence_number");
  }

  void InheritRowId(ManifestEntry& entry) {
    if (!next_row_id_ || entry.first_row_id || !entry.IsLive() || manifest_.holds_deletes) return;
    entry.first_row_id = next_row_id_;
    if (__builtin_add_overflow(*next_row_id_, entry.record_count, &*next_row_id_)) {
      throw Corrupt("its row ids overflow");
    }
  }

  bool ReadFileField(Decoder& in, int id, const avro::Schema& type, ManifestEntry& entry) const {
    switch (id) {
      case field_id::kContent:
        entry.content = static_cast<Content>(InRange(in.Long(type).value_or(0), "content", 2));
        return true;
      case field_id::kFilePath:
        entry.path = in.Bytes(type).value_or("");
        return true;
      case field_id::kFileFormat:
        entry.format = in.Bytes(type).value_or("");
        return true;
      case field_id::kPartition:
        entry.partition = ReadPartition(in, in.Record(type));
        return true;
      case field_id::kRecordCount:
        entry.record_count = in.Long(type).value_or(-1);
        return true;
      case field_id::kFileSize:
        entry.size_bytes = in.Long(type).value_or(-1);
        return true;
      case field_id::kFileKey:
        RefuseEncrypted(in, type);
        return true;
      case field_id::kSplitOffsets:
        in.Array(type, [&](const avro::Schema& item) {
          entry.split_offsets.push_back(Need(in.Long(item), "split_offsets"));
        });
        return true;
      case field_id::kEqualityIds:
        in.Array(type, [&](const avro::Schema& item) {
          entry.equality_ids.push_back(
              static_cast<FieldId>(InRange(in.Long(item), "equality_ids", INT32_MAX)));
        });
        return true;
      case field_id::kSortOrderId:
        entry.sort_order_id = in.Long(type);
        return true;
      case field_id::kFirstRowId:
        entry.first_row_id = in.Long(type);
        return true;
      case field_id::kReferencedFile:
        entry.referenced_file = ReadText(in, type);
        return true;
      case field_id::kContentOffset:
        entry.content_offset = in.Long(type);
        return true;
      case field_id::kContentSize:
        entry.content_size = in.Long(type);
        return true;
      default:
        return ReadMetrics(in, id, type, entry.metrics);
    }
  }

  bool ReadMetrics(Decoder& in, int id, const avro::Schema& type, Metrics& metrics) const {
    const auto read = [&]<typename T>(std::optional<T> ColumnMetrics::* metric) {
      in.Array(type, [&](const avro::Schema& item) {
        const auto& pair = in.Record(item).members;
        if (pair.size() != 2) throw Corrupt("a map of statistics is malformed");
        const auto column = static_cast<FieldId>(Need(in.Long(*pair[0].schema), "key"));
        if (columns_ != nullptr && !columns_->contains(column)) {
          in.Skip(*pair[1].schema);
        } else if constexpr (std::is_same_v<T, int64_t>) {
          metrics[column].*metric = in.Long(*pair[1].schema);
        } else {
          metrics[column].*metric = ReadText(in, *pair[1].schema);
        }
      });
      return true;
    };
    if (id == field_id::kColumnSizes) return read(&ColumnMetrics::size);
    if (id == field_id::kValueCounts) return read(&ColumnMetrics::values);
    if (id == field_id::kNullCounts) return read(&ColumnMetrics::nulls);
    if (id == field_id::kNanCounts) return read(&ColumnMetrics::nans);
    if (id == field_id::kLowerBounds) return read(&ColumnMetrics::lower);
    if (id == field_id::kUpperBounds) return read(&ColumnMetrics::upper);
    return false;
  }

  // By id, or by position for version 1 writers that numbered the fields their own way.
  Partition ReadPartition(Decoder& in, const avro::Schema& record) const {
    const std::vector<PartitionField>& fields = layout_.spec.fields;
    const bool by_id = std::ranges::all_of(fields, [&](const PartitionField& field) {
      return std::ranges::contains(record.members, field.field_id, &avro::Schema::Member::id);
    });
    if (!by_id && record.members.size() != fields.size()) {
      throw Corrupt(Format("its partitions do not match spec {}", layout_.spec.id));
    }
    Partition partition(fields.size());
    for (size_t i = 0; i < record.members.size(); ++i) {
      const avro::Schema::Member& member = record.members[i];
      const size_t target =
          by_id ? std::ranges::find(fields, member.id, &PartitionField::field_id) - fields.begin()
                : i;
      Value stored = in.Scalar(*member.schema);
      if (target < fields.size()) {
        partition[target] = PartitionValue(std::move(stored), layout_.types[target]);
      }
    }
    return partition;
  }

  const ManifestFile& manifest_;
  const PartitionLayout& layout_;
  const std::set<FieldId>* columns_;
  std::optional<int64_t> next_row_id_;
};

template <typename Read>
auto NamingFile(const std::string& path, const Read& read) {
  try {
    return read();
  } catch (const Error& error) {
    throw InFile(error, path);
  }
}

}  // namespace

ManifestReader::ManifestReader(const Context& context, const TableMetadata& metadata,
                               const Schema& schema)
    : context_(context), metadata_(metadata) {
  for (const auto& [id, spec] : metadata.specs) layouts_[id] = LayoutOf(metadata, schema, id);
}

const PartitionLayout& ManifestReader::Layout(int32_t spec_id) const {
  const auto layout = layouts_.find(spec_id);
  if (layout == layouts_.end()) throw Corrupt(Format("partition spec {} is missing", spec_id));
  return layout->second;
}

std::vector<ManifestFile> ManifestReader::List(const SnapshotRecord& snapshot) const {
  std::vector<ManifestFile> manifests;
  if (!snapshot.manifest_list) {
    for (const std::string& path : snapshot.manifests)
      manifests.push_back(Describe(path, snapshot));
    return manifests;
  }
  const std::string path = metadata_.Resolve(*snapshot.manifest_list);
  try {
    avro::Reader(context_.storage->ReadAll(path)).ForEach([&](Decoder& in, const auto& schema) {
      manifests.push_back(ReadListEntry(in, schema, snapshot.id));
    });
    CheckComplete(manifests, snapshot);
  } catch (const Error& error) {
    throw InFile(error, path);
  }
  return manifests;
}

ManifestFile ManifestReader::Describe(const std::string& path,
                                      const SnapshotRecord& snapshot) const {
  const std::string resolved = metadata_.Resolve(path);
  try {
    std::string bytes = context_.storage->ReadAll(resolved);
    ManifestFile manifest{
        .path = path, .length = std::ssize(bytes), .added_snapshot_id = snapshot.id};
    const avro::Reader file(std::move(bytes));
    manifest.spec_id =
        static_cast<int32_t>(GetInteger(file.metadata(), "partition-spec-id").value_or(0));
    return manifest;
  } catch (const Error& error) {
    throw InFile(error, resolved);
  }
}

void ManifestReader::Read(const ManifestFile& manifest, const std::set<FieldId>* columns,
                          const std::function<void(ManifestEntry&&)>& visit) const {
  const ManifestSlices slices(*this, manifest);
  int64_t live = 0;
  for (size_t i = 0; i < slices.size(); ++i) live += slices.Read(i, columns, visit);
  slices.CheckComplete(live);
}

ManifestSlices::ManifestSlices(const ManifestReader& reader, const ManifestFile& manifest)
    : reader_(reader),
      manifest_(manifest),
      path_(reader.metadata().Resolve(manifest.path)),
      file_(NamingFile(path_,
                       [&] {
                         reader.context().cancellation->Check();
                         return avro::Reader(reader.context().storage->ReadAll(path_));
                       })),
      // An entry's row ids follow from all the entries before it.
      slices_(manifest.first_row_id ? std::vector{file_.Whole()} : NamingFile(path_, [&] {
        return file_.Slices(kEntriesPerSlice);
      })) {}

int64_t ManifestSlices::Read(size_t slice, const std::set<FieldId>* columns,
                             const std::function<void(ManifestEntry&&)>& visit) const {
  reader_.context().cancellation->Check();
  return NamingFile(path_, [&] {
    EntryReader entries(manifest_, reader_.Layout(manifest_.spec_id), columns);
    int64_t live = 0;
    file_.ForEach(slices_[slice], [&](Decoder& in, const avro::Schema& schema) {
      ManifestEntry entry = entries.Read(in, schema);
      live += entry.IsLive() ? 1 : 0;
      visit(std::move(entry));
    });
    return live;
  });
}

void ManifestSlices::CheckComplete(int64_t live) const {
  if (manifest_.counts && live < manifest_.counts->Live().files)
    throw InFile(Corrupt("it has fewer entries than the manifest list says"), path_);
}

}  // namespace sandur::iceberg
