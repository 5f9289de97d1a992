#include <algorithm>
#include <deque>
#include <mutex>

#include "core/text.h"
#include "datafile/parquet_reader.h"
#include "io/read_ahead.h"
#include "sandur/error.h"
#include "table/files/file_set.h"

namespace sandur::files {
namespace {

using datafile::ParquetReader;

constexpr size_t kMaxOpenFiles = 16;

// Widens `known` to hold the values of `other` too, if some type does without loss.
bool Widen(Type& known, const Type& other) {
  if (other.kind == TypeKind::kNull) return true;
  if (known.kind == TypeKind::kNull) {
    known = other;
    return true;
  }
  if ((known.IsIntegral() && other.IsIntegral()) || (known.IsFloating() && other.IsFloating())) {
    known.kind = std::max(known.kind, other.kind);
    return true;
  }
  known.precision = std::max(known.precision, other.precision);
  return known.kind == other.kind && known.scale == other.scale && known.length == other.length;
}

void MergeFields(std::vector<Field>& known, const std::vector<Field>& found,
                 const std::string& path) {
  for (size_t i = 0; i < found.size(); ++i) {
    const Field& field = found[i];
    const bool in_place = i < known.size() && known[i].name == field.name;
    const std::optional<size_t> index = in_place ? i : IndexOfName(known, field.name);
    if (!index) {
      known.push_back(field);
      continue;
    }
    Type& type = known[*index].type;
    if (!Widen(type, field.type)) {
      throw Error(errc::kDatatypeMismatch,
                  Format("{} is {} in {}, but {} in the files before it", QuoteName(field.name),
                         ToString(field.type), path, ToString(type)))
          .Hint("Read the files separately, and cast them to one type in a UNION ALL.");
    }
    MergeFields(type.children, field.type.children, path);
  }
}

class ParquetFiles final : public FileSet {
 public:
  ParquetFiles(Context context, FileSetSpec spec)
      : context_(std::move(context)), paths_(std::move(spec.paths)), groups_(paths_.size()) {
    if (spec.match_by_name) spec.fields.reset();
    if (spec.fields) fields_ = std::move(*spec.fields);
    const auto open = [&](size_t file) {
      context_.cancellation->Check();
      ParquetReader reader(context_, paths_[file]);
      groups_[file] = reader.row_groups();
      Remember(file, reader);
      return reader;
    };
    if (spec.fields) {
      if (!paths_.empty()) WorkersForSmallReads(context_, paths_[0])->ForEach(paths_.size(), open);
      return;
    }
    const ReadAhead<ParquetReader> readers(paths_.size(),
                                           paths_.empty() ? 0 : FilesAhead(paths_[0]), 1, open);
    for (size_t file = 0; file < paths_.size(); ++file) {
      const std::vector<Field> found = readers.Get(file).FileFields();
      CheckUniqueNames(found);
      MergeFields(fields_, found, paths_[file]);
    }
  }

  const std::vector<Field>& fields() const override { return fields_; }

  std::vector<Piece> Pieces(size_t file, const Schema& schema,
                            const Predicate& filter) const override {
    std::vector<Piece> pieces;
    const auto to_apply =
        filter.Fields().empty() ? nullptr : std::make_shared<const PieceFilter>(schema, filter);
    for (size_t group = 0; group < groups_[file].size(); ++group) {
      pieces.push_back({.file = file,
                        .index = group,
                        .row_count = groups_[file][group].row_count,
                        .match = filter.op == Predicate::Op::kTrue
                                     ? Match::kAll
                                     : Reader(file).MatchRowGroup(group, schema, filter),
                        .filter = to_apply});
    }
    return pieces;
  }

  std::unique_ptr<BatchReader> Read(const Piece& piece,
                                    const std::vector<Field>& fields) const override {
    const ParquetReader reader = Reader(piece.file);
    if (!piece.filter || piece.match == Match::kAll) return reader.Read(piece.index, fields);
    const auto& [schema, filter] = *piece.filter;
    const auto found = reader.FindRows(piece.index, piece.index + 1, schema, filter);
    return reader.Read(piece.index, fields, found.empty() ? datafile::RowRanges() : found[0].rows);
  }

 private:
  ParquetReader Reader(size_t file) const {
    {
      const std::scoped_lock lock(mutex_);
      for (const auto& [index, reader] : open_) {
        if (index == file) return reader;
      }
    }
    ParquetReader reader(context_, paths_[file]);
    const auto rows = &datafile::RowGroup::row_count;
    if (!std::ranges::equal(reader.row_groups(), groups_[file], {}, rows, rows)) {
      throw Error(errc::kConcurrentModification,
                  Format("{} changed while it was being read", paths_[file]));
    }
    Remember(file, reader);
    return reader;
  }

  void Remember(size_t file, const ParquetReader& reader) const {
    const std::scoped_lock lock(mutex_);
    if (open_.size() == kMaxOpenFiles) open_.pop_front();
    open_.emplace_back(file, reader);
  }

  Context context_;
  std::vector<std::string> paths_;
  std::vector<std::vector<datafile::RowGroup>> groups_;
  std::vector<Field> fields_;
  mutable std::mutex mutex_;
  mutable std::deque<std::pair<size_t, ParquetReader>> open_;
};

}  // namespace

std::unique_ptr<FileSet> OpenParquetFiles(const Context& context, FileSetSpec spec) {
  return std::make_unique<ParquetFiles>(context, std::move(spec));
}

}  // namespace sandur::files
