#include "delta/checkpoint_writer.h"

#include <arrow/api.h>

#include <ranges>
#include <span>

#include "core/text.h"
#include "core/uuid.h"
#include "datafile/arrow_bridge.h"
#include "datafile/parquet_writer.h"
#include "delta/checkpoint_schema.h"
#include "delta/properties.h"
#include "delta/transactions.h"
#include "io/location.h"

namespace sandur::delta {
namespace {

constexpr int64_t kDefaultTombstoneRetentionMs = int64_t{7} * 24 * 3600 * 1000;
constexpr int64_t kBatchRows = 4096;

void Append(arrow::ArrayBuilder& builder, const Type& type, const Json& json) {
  if (json.is_null()) return Check(builder.AppendNull());
  switch (type.kind) {
    case TypeKind::kStruct:
      Check(static_cast<arrow::StructBuilder&>(builder).Append());
      for (int i = 0; const Field& child : type.children) {
        Append(*builder.child(i++), child.type, Member(json, child.name));
      }
      return;
    case TypeKind::kArray: {
      auto& list = static_cast<arrow::ListBuilder&>(builder);
      Check(list.Append());
      for (const Json& item : json) Append(*list.value_builder(), type.children[0].type, item);
      return;
    }
    case TypeKind::kMap: {
      auto& map = static_cast<arrow::MapBuilder&>(builder);
      Check(map.Append());
      for (auto entry = json.begin(); entry != json.end(); ++entry) {
        Append(*map.key_builder(), type.children[0].type, entry.key());
        Append(*map.item_builder(), type.children[1].type, *entry);
      }
      return;
    }
    case TypeKind::kBoolean:
      return Check(static_cast<arrow::BooleanBuilder&>(builder).Append(json.get<bool>()));
    case TypeKind::kInt:
      return Check(static_cast<arrow::Int32Builder&>(builder).Append(json.get<int32_t>()));
    case TypeKind::kLong:
      return Check(static_cast<arrow::Int64Builder&>(builder).Append(json.get<int64_t>()));
    default:
      return Check(static_cast<arrow::StringBuilder&>(builder).Append(
          json.is_string() ? json.get<std::string>() : Dump(json)));
  }
}

template <typename Builder, typename Item>
void AppendOrNull(arrow::ArrayBuilder& builder, const std::optional<Item>& item) {
  Check(item ? static_cast<Builder&>(builder).Append(*item) : builder.AppendNull());
}

// As Append would for each AddAction, but a column at a time, and with no JSON in between.
void AppendFiles(arrow::StructBuilder& adds, const Type& type,
                 std::span<const std::shared_ptr<const AddFile>> files) {
  Check(adds.AppendValues(std::ssize(files), nullptr));
  const auto fill = [&](const char* name, const auto& append) {
    const size_t index = IndexOfName(type.children, name).value();
    arrow::ArrayBuilder& column = *adds.field_builder(static_cast<int>(index));
    for (const auto& file : files) append(column, type.children[index].type, *file);
  };
  const auto texts = [&](const char* name, const auto& text_of) {
    fill(name, [&](arrow::ArrayBuilder& column, const Type&, const AddFile& file) {
      AppendOrNull<arrow::StringBuilder, std::string_view>(column, std::invoke(text_of, file));
    });
  };
  const auto numbers = [&](const char* name, auto member) {
    fill(name, [&](arrow::ArrayBuilder& column, const Type&, const AddFile& file) {
      AppendOrNull<arrow::Int64Builder, int64_t>(column, file.*member);
    });
  };
  const auto objects = [&](const char* name, Json AddFile::* member) {
    fill(name, [&](arrow::ArrayBuilder& column, const Type& object, const AddFile& file) {
      Append(column, object, file.*member);
    });
  };
  texts("path", &AddFile::path);
  texts("clusteringProvider", &AddFile::clustering_provider);
  texts("stats", [](const AddFile& file) {
    return file.stats.empty() ? std::nullopt : std::optional<std::string_view>(file.stats);
  });
  numbers("size", &AddFile::size);
  numbers("modificationTime", &AddFile::modification_time);
  numbers("baseRowId", &AddFile::base_row_id);
  numbers("defaultRowCommitVersion", &AddFile::default_row_commit_version);
  objects("deletionVector", &AddFile::deletion_vector);
  objects("tags", &AddFile::tags);
  fill("dataChange", [](arrow::ArrayBuilder& column, const Type&, const AddFile&) {
    Check(static_cast<arrow::BooleanBuilder&>(column).Append(false));
  });
  fill("partitionValues", [](arrow::ArrayBuilder& column, const Type&, const AddFile& file) {
    auto& map = static_cast<arrow::MapBuilder&>(column);
    Check(map.Append());
    for (const auto& [name, value] : file.partition_values) {
      Check(static_cast<arrow::StringBuilder&>(*map.key_builder()).Append(name));
      AppendOrNull<arrow::StringBuilder>(*map.item_builder(), value);
    }
  });
}

// Writes each action as a row.
class ActionWriter {
 public:
  ActionWriter(const Context& context, const std::string& path, std::vector<Field> fields)
      : fields_(Schema::Numbered(std::move(fields)).fields),
        rows_(Unwrap(
            arrow::RecordBatchBuilder::Make(ToArrow(fields_), arrow::default_memory_pool()))),
        file_(context, path, {.fields = fields_, .options = {.codec = "snappy"}}) {}

  void Write(std::string_view kind, const Json& body) {
    for (int i = 0; const Field& field : fields_) {
      arrow::ArrayBuilder& column = *rows_->GetField(i++);
      if (field.name == kind) {
        Append(column, field.type, body);
      } else {
        Check(column.AppendNull());
      }
    }
    if (rows_->GetField(0)->length() >= kBatchRows) Flush();
  }

  void WriteFiles(const AddFiles& files) {
    for (const auto batch : files | std::views::chunk(kBatchRows)) {
      for (int i = 0; const Field& field : fields_) {
        arrow::ArrayBuilder& column = *rows_->GetField(i++);
        if (field.name == "add") {
          AppendFiles(static_cast<arrow::StructBuilder&>(column), field.type,
                      {batch.begin(), batch.end()});
        } else {
          Check(column.AppendNulls(std::ssize(batch)));
        }
      }
      if (rows_->GetField(0)->length() >= kBatchRows) Flush();
    }
  }

  WrittenFile Finish() {
    Flush();
    return file_.Finish();
  }

 private:
  void Flush() { file_.Write(Unwrap(rows_->Flush())); }

  std::vector<Field> fields_;
  std::unique_ptr<arrow::RecordBatchBuilder> rows_;
  datafile::ParquetWriter file_;
};

void WriteUnexpired(const LogState& state, int64_t now_ms, ActionWriter& writer) {
  const Properties& configuration = state.summary.metadata.configuration;
  const int64_t tombstone_ms = GetDurationMs(configuration, property::kTombstoneRetention)
                                   .value_or(kDefaultTombstoneRetentionMs);
  for (const auto& recorded : state.tombstones) {
    if (OptionalInteger(*recorded, "deletionTimestamp").value_or(0) <= now_ms - tombstone_ms)
      continue;
    Json tombstone = *recorded;
    tombstone["dataChange"] = false;
    writer.Write("remove", tombstone);
  }
  for (const auto& [application, transaction] : state.transactions) {
    if (!HasExpired(transaction, state.summary.metadata, now_ms)) writer.Write("txn", transaction);
  }
}

WrittenFile WriteState(const Context& context, const std::string& path, int64_t version,
                       const LogState& state) {
  const Summary& summary = state.summary;
  const bool v2 = WantsV2Checkpoints(summary.metadata.configuration) &&
                  summary.protocol.Supports("v2Checkpoint");
  std::vector<Field> fields = CheckpointFields(Scope::kEverything);
  if (v2) fields.insert(fields.end(), {CheckpointMetadataField(), SidecarField()});

  ActionWriter writer(context, path, std::move(fields));
  if (v2) writer.Write("checkpointMetadata", Json::object({{"version", version}}));
  writer.Write("protocol", ToJson(summary.protocol));
  writer.Write("metaData", summary.metadata.body);
  for (const auto& [name, configuration] : summary.domains) {
    writer.Write("domainMetadata", DomainAction(name, configuration));
  }
  writer.WriteFiles(state.files);
  WriteUnexpired(state, context.now_ms(), writer);
  return writer.Finish();
}

}  // namespace

void WriteCheckpoint(const Log& log, int64_t version) {
  WriteCheckpoint(log, version, Replay(log, version, Scope::kEverything));
}

void WriteCheckpoint(const Log& log, int64_t version, const LogState& state) {
  Storage& storage = *log.context().storage;

  // Readers must never see a checkpoint's name on a file that is still being written.
  const std::string draft = JoinPath(LogFolder(log.table()), Format(".{}.tmp", RandomUuid()));
  const WrittenFile written = WriteState(log.context(), draft, version, state);
  const std::string bytes = storage.ReadAll(draft);
  storage.Remove(draft);
  const std::string path = LogPath(log.table(), version, "checkpoint.parquet");
  if (storage.Publish(path, bytes) != Publication::kPublished) return;
  // An ERASE may have removed the version meanwhile, and this would bring its statistics back.
  if (log.HasCommit(version) && !storage.Stat(LogPath(log.table(), version, "json")))
    return storage.Remove(path);

  storage.Replace(LastCheckpointPath(log.table()),
                  Format(R"({{"version":{},"size":{},"sizeInBytes":{},"numOfAddFiles":{}}})"
                         "\n",
                         version, written.row_count, written.size_bytes, state.files.size()));
}

}  // namespace sandur::delta
