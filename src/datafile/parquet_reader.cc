#include "datafile/parquet_reader.h"

#include <utility>

#include "core/settings.h"
#include "datafile/chunk_stats.h"
#include "datafile/find_rows.h"
#include "datafile/range_reader.h"
#include "datafile/source_file.h"

namespace sandur::datafile {
namespace {

// For a chain that passes only through structs.
ColumnStats StatsOf(const SourceFile& file, size_t row_group, const FieldChain& chain) {
  const int64_t rows = file.row_groups().at(row_group).row_count;
  const StoredField* stored = &file.schema().root();
  for (const Field* field : chain) {
    if (stored->shape != StoredField::Shape::kStruct) return {};
    const StoredField* child = file.Locate(*stored, *field, 0);
    if (child == nullptr) {
      const Value fill = field == chain.back() ? file.Fill(*field) : Value();
      // Where a parent is NULL, so is the field.
      if (!IsNull(fill) && stored->levels.definition > 0) return {};
      return ColumnStats::Constant(fill, rows);
    }
    stored = child;
  }
  if (stored->shape != StoredField::Shape::kLeaf || !stored->column) return {};
  const size_t column = *stored->column;
  return ChunkStats::FromFooter(file, column, file.Chunk(row_group, column))
      .As(chain.back()->type, stored->type);
}

}  // namespace

ParquetReader::ParquetReader(const Context& context, const std::string& location,
                             const FileConventions& conventions, FileConstants constants) {
  const auto input = context.storage->Open(location);
  NamingFile(input->path(), [&] {
    // NOLINTNEXTLINE(modernize-make-shared): a SourceFile cannot be moved into place.
    state_.reset(new State{.context = context,
                           .file = SourceFile(input, conventions, std::move(constants),
                                              context.settings->time_zone().name())});
  });
}

const std::vector<RowGroup>& ParquetReader::row_groups() const { return state_->file.row_groups(); }

int64_t ParquetReader::row_count() const { return state_->file.row_count(); }

std::vector<Field> ParquetReader::FileFields() const {
  return state_->file.schema().root().NaturalField().type.children;
}

Match ParquetReader::MatchRowGroup(size_t row_group, const Schema& schema,
                                   const Predicate& filter) const {
  if (row_groups().at(row_group).row_count == 0) return Match::kNone;
  Match match = Match::kSome;
  NamingFile(state_->file.input()->path(), [&] {
    std::map<FieldId, ColumnStats> stats;
    for (const FieldId id : filter.Fields())
      stats[id] = StatsOf(state_->file, row_group, schema.ChainOf(id));
    match = MatchStats(filter, stats);
  });
  return match;
}

std::vector<RowSelection> ParquetReader::FindRows(size_t first, size_t end, const Schema& schema,
                                                  const Predicate& filter) const {
  std::vector<RowSelection> found;
  for (size_t group = first; group < end; ++group) {
    if (MatchRowGroup(group, schema, filter) != Match::kNone)
      found.push_back({group, {{0, row_groups()[group].row_count}}});
  }
  NamingFile(state_->file.input()->path(), [&] { NarrowRows(*this, schema, filter, found); });
  return found;
}

std::unique_ptr<BatchReader> ParquetReader::Read(size_t row_group,
                                                 const std::vector<Field>& fields) const {
  return Read(row_group, fields, {{0, row_groups().at(row_group).row_count}});
}

std::unique_ptr<BatchReader> ParquetReader::Read(size_t row_group, const std::vector<Field>& fields,
                                                 RowRanges rows, const Predicate& filter) const {
  std::unique_ptr<BatchReader> reader;
  NamingFile(state_->file.input()->path(),
             [&] { reader = ReadRanges(state_, row_group, fields, std::move(rows), filter); });
  return reader;
}

}  // namespace sandur::datafile
