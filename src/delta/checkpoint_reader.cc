#include "delta/checkpoint_reader.h"

#include <arrow/api.h>

#include "core/text.h"
#include "datafile/arrow_bridge.h"
#include "datafile/parquet_reader.h"
#include "delta/checkpoint_schema.h"
#include "delta/paths.h"
#include "delta/stats_writer.h"
#include "io/location.h"

namespace sandur::delta {
namespace {

constexpr const char* kParsedStats = "stats_parsed";

const arrow::Array& Child(const arrow::Array& array, size_t index) {
  return *static_cast<const arrow::StructArray&>(array).field(static_cast<int>(index));
}

std::optional<std::string> StatsText(const arrow::Array& array, int64_t row, const Type& type) {
  if (array.IsNull(row)) return std::nullopt;
  if (type.kind != TypeKind::kStruct) {
    if (type.IsNested() || type.kind == TypeKind::kVariant) return std::nullopt;
    return StatisticText(ValueAt(array, row), type);
  }
  std::vector<std::string> members;
  for (size_t i = 0; i < type.children.size(); ++i) {
    if (const auto text = StatsText(Child(array, i), row, type.children[i].type)) {
      members.push_back(Dump(type.children[i].name) + ":" + *text);
    }
  }
  return "{" + Join(members, ",") + "}";
}

Json JsonAt(const arrow::Array& array, int64_t row, const Type& type);

Json StructAt(const arrow::Array& array, int64_t row, const Type& type) {
  Json object = Json::object();
  for (size_t i = 0; i < type.children.size(); ++i) {
    const Field& field = type.children[i];
    const arrow::Array& child = Child(array, i);
    if (child.IsNull(row)) continue;
    if (field.name != kParsedStats) {
      object[field.name] = JsonAt(child, row, field.type);
    } else if (!object.contains("stats")) {
      object["stats"] = StatsText(child, row, field.type).value_or("");
    }
  }
  return object;
}

Json JsonAt(const arrow::Array& array, int64_t row, const Type& type) {
  if (array.IsNull(row)) return nullptr;
  switch (type.kind) {
    case TypeKind::kStruct:
      return StructAt(array, row, type);
    case TypeKind::kArray: {
      const auto& lists = static_cast<const arrow::ListArray&>(array);
      Json list = Json::array();
      for (int64_t i = lists.value_offset(row); i < lists.value_offset(row + 1); ++i) {
        list.push_back(JsonAt(*lists.values(), i, type.children[0].type));
      }
      return list;
    }
    case TypeKind::kMap: {
      const auto& maps = static_cast<const arrow::MapArray&>(array);
      const auto& keys = static_cast<const arrow::StringArray&>(*maps.keys());
      Json object = Json::object();
      for (int64_t i = maps.value_offset(row); i < maps.value_offset(row + 1); ++i) {
        object[keys.GetString(i)] = JsonAt(*maps.items(), i, type.children[1].type);
      }
      return object;
    }
    case TypeKind::kString:
      return static_cast<const arrow::StringArray&>(array).GetString(row);
    case TypeKind::kBoolean:
      return std::get<bool>(ValueAt(array, row));
    default:
      return std::get<int64_t>(ValueAt(array, row));
  }
}

// Parsed statistics are typed like the table was at the time, which only the file knows.
void AddParsedStats(const datafile::ParquetReader& reader, Field& add) {
  const Schema stored{reader.FileFields()};
  const Field* parsed = stored.Find({"add", kParsedStats});
  if (parsed != nullptr && parsed->type.kind == TypeKind::kStruct) {
    add.type.children.push_back({kParsedStats, parsed->type});
  }
}

void ReadParquetActions(const Context& context, const std::string& path, Scope scope,
                        const ActionVisitor& visit) {
  const datafile::ParquetReader reader(context, path);
  std::vector<Field> wanted = CheckpointFields(scope);
  wanted.push_back(SidecarField());
  if (const auto add = IndexOfName(wanted, "add")) AddParsedStats(reader, wanted[*add]);
  const std::vector<Field> fields = Schema::Numbered(std::move(wanted)).fields;

  for (size_t group = 0; group < reader.row_groups().size(); ++group) {
    const auto batches = reader.Read(group, fields);
    while (const Batch batch = batches->Next()) {
      context.cancellation->Check();
      for (size_t i = 0; i < fields.size(); ++i) {
        const auto column = batch->column(static_cast<int>(i));
        for (int64_t row = 0; row < column->length(); ++row) {
          if (column->IsValid(row)) visit(fields[i].name, StructAt(*column, row, fields[i].type));
        }
      }
    }
  }
}

}  // namespace

std::vector<std::string> ReadCheckpoint(const Log& log, const Checkpoint& checkpoint, Scope scope,
                                        const ActionVisitor& visit) {
  const std::string sidecar_folder = JoinPath(LogFolder(log.table()), "_sidecars");
  std::vector<std::string> sidecars;
  const ActionVisitor collect = [&](std::string_view kind, const Json& body) {
    if (kind != "sidecar") return visit(kind, body);
    // Sidecars always lie in the table's own folder, however the path is spelled.
    sidecars.push_back(JoinPath(sidecar_folder, BaseName(DecodePath(RequiredText(body, "path")))));
  };
  for (const std::string& part : checkpoint.parts) {
    (part.ends_with(".json") ? ReadJsonActions : ReadParquetActions)(log.context(), part, scope,
                                                                     collect);
  }
  if (scope == Scope::kDefinition) return sidecars;
  for (const std::string& sidecar : sidecars)
    ReadParquetActions(log.context(), sidecar, scope, visit);
  return sidecars;
}

}  // namespace sandur::delta
