#include "catalog/hive/hive_records.h"

#include <algorithm>

#include "catalog/metastore/hive_types.h"
#include "core/text.h"

namespace sandur::catalog::hive {
namespace {

using iceberg::Json;
using metastore::Column;

namespace storage_field {
enum : int16_t {
  kColumns = 1,
  kLocation = 2,
  kInputFormat = 3,
  kOutputFormat = 4,
  kCompressed = 5,
  kBucketCount = 6,
  kSerde = 7,
  kBucketColumns = 8,
  kSortColumns = 9,
  kParameters = 10,
};
}

namespace database_field {
enum : int16_t { kName = 1, kComment, kLocation, kParameters, kOwner = 6, kOwnerType };
}

constexpr int16_t kSerdeClass = 2;
constexpr int16_t kSerdeParameters = 3;
constexpr int kUserPrincipal = 1;

std::vector<Column> ReadColumns(const Thrift& list) {
  std::vector<Column> columns;
  for (const Thrift& column : list.items()) {
    columns.push_back({column[1].text(), column[2].text()});
    if (column[3].present()) columns.back().comment = column[3].text();
  }
  return columns;
}

Thrift WriteColumns(const std::vector<Column>& columns) {
  std::vector<Thrift> list;
  for (const auto& [name, type, comment] : columns) {
    list.push_back(Thrift::Struct({{1, Thrift::Text(name)},
                                   {2, Thrift::Text(type)},
                                   {3, comment ? Thrift::Text(*comment) : Thrift()}}));
  }
  return Thrift::Structs(std::move(list));
}

metastore::StorageRecord ReadStorage(const Thrift& storage) {
  const Thrift& serde = storage[storage_field::kSerde];
  return {storage[storage_field::kLocation].text(), storage[storage_field::kInputFormat].text(),
          storage[storage_field::kOutputFormat].text(), serde[kSerdeClass].text(),
          serde[kSerdeParameters].AsMap()};
}

void WriteStorage(Thrift& storage, const metastore::StorageRecord& record,
                  const std::vector<Column>& columns) {
  Thrift serde = storage[storage_field::kSerde];
  serde.Set(kSerdeClass, Thrift::Text(record.serde))
      .Set(kSerdeParameters, Thrift::Map(record.serde_parameters));
  storage.Set(storage_field::kColumns, WriteColumns(columns))
      .Set(storage_field::kLocation, Thrift::Text(record.location))
      .Set(storage_field::kInputFormat, Thrift::Text(record.input_format))
      .Set(storage_field::kOutputFormat, Thrift::Text(record.output_format))
      .Set(storage_field::kSerde, std::move(serde));
}

// A column whose type has not changed keeps its spelling, which differs between Hive's versions.
std::vector<Column> IcebergColumns(const metastore::PointerSwap& swap,
                                   const std::vector<Column>& recorded) {
  std::map<FieldId, std::pair<std::string, std::string>> spellings;
  if (swap.base != nullptr) {
    const std::vector<Field> before = metastore::FieldsOf(*swap.base, swap.base->schema_id);
    for (size_t i = 0; i < std::min(before.size(), recorded.size()); ++i) {
      if (EqualsIgnoreCase(before[i].name, recorded[i].name))
        spellings[before[i].id] = {metastore::ColumnOf(before[i]).type, recorded[i].type};
    }
  }
  std::vector<Column> columns;
  for (const Field& field : metastore::FieldsOf(swap.next, swap.next.schema_id)) {
    Column& column = columns.emplace_back(metastore::ColumnOf(field));
    const auto& [ours, theirs] = spellings[field.id];
    if (ours == column.type) column.type = theirs;
  }
  return columns;
}

// Without a word from the table, a record keeps the classes that it has.
void ChooseClasses(metastore::TableRecord& table, const iceberg::TableMetadata& metadata,
                   bool for_hive_engine) {
  const std::optional<std::string> asked = GetText(metadata.properties, "engine.hive.enabled");
  metastore::StorageRecord& storage = table.storage;
  if (!asked && !for_hive_engine && !storage.serde.empty()) return;
  if (asked ? ToLower(*asked) == "true" : for_hive_engine) {
    storage.input_format = "org.apache.iceberg.mr.hive.HiveIcebergInputFormat";
    storage.output_format = "org.apache.iceberg.mr.hive.HiveIcebergOutputFormat";
    storage.serde = "org.apache.iceberg.mr.hive.HiveIcebergSerDe";
    table.parameters["storage_handler"] = "org.apache.iceberg.mr.hive.HiveIcebergStorageHandler";
  } else {
    storage.input_format = "org.apache.hadoop.mapred.FileInputFormat";
    storage.output_format = "org.apache.hadoop.mapred.FileOutputFormat";
    storage.serde = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe";
    table.parameters.erase("storage_handler");
  }
}

void CopyProperties(Properties& parameters, const metastore::PointerSwap& swap, size_t longest) {
  const auto parameter = [](const std::string& key) {
    return key == "gc.enabled" ? "external.table.purge" : key;
  };
  if (swap.base != nullptr) {
    for (const auto& [key, value] : swap.base->properties) parameters.erase(parameter(key));
  }
  for (const auto& [key, value] : swap.next.properties) {
    // The server's columns hold no more. The metadata file has them all.
    const bool fits = key.size() <= 256 && value.size() <= std::max<size_t>(longest, 4000);
    if (fits && key != "hive.metastore.table.owner") parameters[parameter(key)] = value;
  }
}

// What Iceberg shows of a table to tools that ask only the metastore.
void Summarise(Properties& parameters, const iceberg::TableMetadata& metadata, size_t longest) {
  const auto show = [&](const char* key, const std::string& value) {
    parameters.erase(key);
    if (!value.empty() && value.size() <= longest) parameters[key] = value;
  };
  const std::optional<iceberg::SnapshotRecord> snapshot = metadata.CurrentSnapshot();
  for (const auto& [key, total] :
       {std::pair("numFiles", "total-data-files"), std::pair("numRows", "total-records"),
        std::pair("totalSize", "total-files-size")}) {
    parameters.erase(key);
    if (snapshot && snapshot->summary.contains(total))
      parameters[key] = snapshot->summary.at(total);
  }
  parameters["snapshot-count"] = std::to_string(metadata.history.snapshots.entries().size());
  show("current-snapshot-id", snapshot ? std::to_string(snapshot->id) : "");
  show("current-snapshot-timestamp-ms", snapshot ? std::to_string(snapshot->timestamp_ms) : "");
  show("current-snapshot-summary", snapshot ? iceberg::DumpJson(snapshot->summary) : "");
  show("current-schema", iceberg::DumpJson(metadata.SchemaJson(metadata.schema_id)));
  const auto with_fields = [&](const char* list, const char* id_key, int32_t id) {
    for (const Json& entry : iceberg::ListAt(metadata.document, list)) {
      if (iceberg::IntAt(entry, id_key) == id && !iceberg::ListAt(entry, "fields").empty())
        return iceberg::DumpJson(entry);
    }
    return std::string();
  };
  show("default-partition-spec", with_fields("partition-specs", "spec-id", metadata.spec_id));
  show("default-sort-order", with_fields("sort-orders", "order-id", metadata.sort_order_id));
}

}  // namespace

Properties ReadDatabase(const Thrift& database) {
  Properties properties = database[database_field::kParameters].AsMap();
  for (const auto& [key, field] : {std::pair("comment", database_field::kComment),
                                   std::pair("location", database_field::kLocation),
                                   std::pair("owner", database_field::kOwner)}) {
    if (!database[field].text().empty()) properties[key] = database[field].text();
  }
  return properties;
}

Thrift WriteDatabase(const std::string& name, Properties properties, const std::string& owner) {
  Thrift database = Thrift::Struct({{database_field::kName, Thrift::Text(name)},
                                    {database_field::kOwner, Thrift::Text(owner)},
                                    {database_field::kOwnerType, Thrift::I32(kUserPrincipal)}});
  if (const auto comment = properties.extract("comment"))
    database.Set(database_field::kComment, Thrift::Text(comment.mapped()));
  if (const auto given = properties.extract("owner"))
    database.Set(database_field::kOwner, Thrift::Text(given.mapped()));
  if (const auto folder = properties.extract("location")) {
    database.Set(database_field::kLocation,
                 Thrift::Text(metastore::HadoopLocation(folder.mapped())));
  }
  return database.Set(database_field::kParameters, Thrift::Map(properties));
}

metastore::TableRecord ReadTable(const Thrift& table) {
  const Thrift& storage = table[table_field::kStorage];
  return {.name = {table[table_field::kDatabase].text(), table[table_field::kName].text()},
          .type = table[table_field::kType].text(),
          .parameters = table[table_field::kParameters].AsMap(),
          .columns = ReadColumns(storage[storage_field::kColumns]),
          .partition_columns = ReadColumns(table[table_field::kPartitionKeys]),
          .storage = ReadStorage(storage)};
}

Thrift WriteTable(const metastore::TableRecord& table, const std::string& owner, int64_t now_ms) {
  Thrift storage = Thrift::Struct({{storage_field::kCompressed, Thrift::Bool(false)},
                                   {storage_field::kBucketCount, Thrift::I32(-1)},
                                   {storage_field::kBucketColumns, Thrift::Texts({})},
                                   {storage_field::kSortColumns, Thrift::Structs({})},
                                   {storage_field::kParameters, Thrift::Map({})}});
  WriteStorage(storage, table.storage, table.columns);
  return Thrift::Struct(
      {{table_field::kName, Thrift::Text(table.name.table)},
       {table_field::kDatabase, Thrift::Text(table.name.name_space)},
       {table_field::kOwner, Thrift::Text(owner)},
       {table_field::kCreateTime, Thrift::I32(static_cast<int32_t>(now_ms / 1000))},
       {table_field::kAccessTime, Thrift::I32(0)},
       {table_field::kRetention, Thrift::I32(0)},
       {table_field::kStorage, std::move(storage)},
       {table_field::kPartitionKeys, WriteColumns(table.partition_columns)},
       {table_field::kParameters, Thrift::Map(table.parameters)},
       {table_field::kType, Thrift::Text(table.type)}});
}

metastore::PartitionRecord ReadPartition(const Thrift& partition) {
  return {partition[1].AsTexts(), ReadStorage(partition[6])};
}

void RecordIceberg(Thrift& table, const metastore::PointerSwap& swap,
                   const IcebergRecording& options) {
  metastore::TableRecord record = ReadTable(table);
  Properties& parameters = record.parameters;
  CopyProperties(parameters, swap, options.longest_parameter);
  Summarise(parameters, swap.next, options.longest_parameter);
  ChooseClasses(record, swap.next, options.for_hive_engine);
  // After the properties, which could have any of these names.
  swap.Point(parameters);
  if (!swap.next.uuid.empty()) parameters["uuid"] = swap.next.uuid;
  if (record.type == metastore::kExternalTable) parameters["EXTERNAL"] = "TRUE";
  // Or the server would list the table's folder at every commit.
  parameters["DO_NOT_UPDATE_STATS"] = "true";
  parameters.erase("COLUMN_STATS_ACCURATE");

  record.storage.location = metastore::HadoopLocation(swap.next.location);
  Thrift storage = table[table_field::kStorage];
  WriteStorage(storage, record.storage, IcebergColumns(swap, record.columns));
  table.Set(table_field::kStorage, std::move(storage))
      .Set(table_field::kParameters, Thrift::Map(parameters));
}

}  // namespace sandur::catalog::hive
