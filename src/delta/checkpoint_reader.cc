#include "delta/checkpoint_reader.h"

#include <arrow/api.h>

#include <ranges>
#include <span>

#include "datafile/parquet_reader.h"
#include "delta/checkpoint_files.h"
#include "delta/checkpoint_schema.h"
#include "delta/checkpoint_values.h"
#include "delta/paths.h"
#include "io/location.h"
#include "io/read_ahead.h"

namespace sandur::delta {
namespace {

constexpr size_t kOpenAtOnce = 16;

void VisitAllButAdds(const Context& context, const datafile::ParquetReader& reader, Scope scope,
                     const ActionVisitor& visit) {
  std::vector<Field> wanted = CheckpointFields(scope);
  std::erase_if(wanted, [](const Field& field) { return field.name == "add"; });
  wanted.push_back(SidecarField());
  const std::vector<Field> fields = Schema::Numbered(std::move(wanted)).fields;

  for (size_t group = 0; group < reader.row_groups().size(); ++group) {
    const auto batches = reader.Read(group, fields);
    while (const Batch batch = batches->Next()) {
      context.cancellation->Check();
      for (size_t i = 0; i < fields.size(); ++i) {
        const auto column = batch->column(static_cast<int>(i));
        if (column->null_count() == column->length()) continue;
        for (int64_t row = 0; row < column->length(); ++row) {
          if (column->IsValid(row)) visit(fields[i].name, JsonAt(*column, row, fields[i].type));
        }
      }
    }
  }
}

void ReadSideBySide(const Context& context, std::span<const std::string> paths, Scope scope,
                    const ActionVisitor& visit, const FilesVisitor& visit_files) {
  std::vector<std::unique_ptr<const datafile::ParquetReader>> readers(paths.size());
  WorkersForSmallReads(context, paths.front())->ForEach(paths.size(), [&](size_t i) {
    readers[i] = std::make_unique<const datafile::ParquetReader>(context, paths[i]);
  });
  std::vector<CheckpointFiles> groups;
  for (const auto& reader : readers) {
    for (size_t i = 0; i < reader->row_groups().size() && scope >= Scope::kLiveFiles; ++i)
      groups.emplace_back(context, *reader, i);
  }
  context.workers->ForEach(2 * groups.size() + 1, [&](size_t task) {
    if (task < 2 * groups.size())
      return task % 2 == 0 ? groups[task / 2].ReadStats() : groups[task / 2].ReadFiles();
    for (const auto& reader : readers) VisitAllButAdds(context, *reader, scope, visit);
  });
  std::vector<AddFiles> files(groups.size());
  context.workers->ForEach(groups.size(),
                           [&](size_t i) { files[i] = std::move(groups[i]).Finish(); });
  std::ranges::for_each(files, visit_files);
}

}  // namespace

std::vector<std::string> ReadCheckpoint(const Log& log, const Checkpoint& checkpoint, Scope scope,
                                        const ActionVisitor& visit,
                                        const FilesVisitor& visit_files) {
  const std::string sidecar_folder = JoinPath(LogFolder(log.table()), "_sidecars");
  std::vector<std::string> sidecars;
  const ActionVisitor collect = [&](std::string_view kind, const Json& body) {
    if (kind != "sidecar") return visit(kind, body);
    // Sidecars always lie in the table's own folder, however the path is spelled.
    sidecars.push_back(JoinPath(sidecar_folder, BaseName(DecodePath(RequiredText(body, "path")))));
  };
  const FilesVisitor as_actions = [&](const AddFiles& files) {
    for (const auto& file : files) visit("add", AddAction(*file, /*data_change=*/false));
  };
  const auto read = [&](const std::vector<std::string>& paths, const ActionVisitor& visitor) {
    for (const auto some : paths | std::views::chunk(kOpenAtOnce)) {
      ReadSideBySide(log.context(), {some.begin(), some.end()}, scope, visitor,
                     visit_files ? visit_files : as_actions);
    }
  };
  if (checkpoint.parts.size() == 1 && checkpoint.parts.front().ends_with(".json")) {
    ReadJsonActions(log.context(), checkpoint.parts.front(), scope, collect);
  } else {
    read(checkpoint.parts, collect);
  }
  if (scope != Scope::kDefinition) read(sidecars, visit);
  return sidecars;
}

}  // namespace sandur::delta
