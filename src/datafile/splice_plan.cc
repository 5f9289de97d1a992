#include "datafile/splice_plan.h"

#include <functional>
#include <set>
#include <utility>

#include "sandur/error.h"

namespace sandur::datafile {
namespace {

void KeepNullability(std::vector<Field>& fields, const std::vector<Field>& source_fields,
                     const SourceFile& source, const StoredField& parent,
                     const std::function<bool(FieldId)>& is_unchanged) {
  if (fields.size() != source_fields.size()) {
    throw Error(errc::kInternalError, "a splice was given other fields than its layout has");
  }
  for (size_t i = 0; i < fields.size(); ++i) {
    const StoredField* stored = source.Locate(parent, source_fields[i], i);
    if (stored == nullptr) continue;
    // A shredded variant can read as NULL though its group is required.
    const bool unchanged = is_unchanged(fields[i].id) && fields[i].type.kind != TypeKind::kVariant;
    fields[i].nullable = stored->optional || (fields[i].nullable && !unchanged);
    KeepNullability(fields[i].type.children, source_fields[i].type.children, source, *stored,
                    [unchanged](FieldId) { return unchanged; });
  }
}

// Empty unless the footer gives both numbers, and they lie inside the file.
ByteRange RangeIn(const InputFile& file, const thrift::Struct& owner, int offset_id,
                  int length_id) {
  const ByteRange range{.offset = owner.Int(offset_id).value_or(0),
                        .size = owner.Int(length_id).value_or(0)};
  return range.offset > 0 && range.size > 0 && range.size <= file.size() - range.offset
             ? range
             : ByteRange();
}

}  // namespace

FileLayout KeepingNullability(FileLayout layout, const SourceFile& source,
                              const std::vector<Field>& source_fields,
                              const std::vector<FieldId>& unchanged) {
  const std::set<FieldId> ids(unchanged.begin(), unchanged.end());
  KeepNullability(layout.fields, source_fields, source, source.schema().root(),
                  [&](FieldId id) { return ids.contains(id); });
  return layout;
}

std::optional<size_t> FindCopyable(const LeafColumn& leaf, const SourceFile& source,
                                   const std::vector<Field>& source_fields) {
  const StoredField* stored = &source.schema().root();
  const std::vector<Field>* siblings = &source_fields;
  bool in_variant = false;
  for (const Step& step : leaf.steps) {
    const Field& field = siblings->at(step.position);
    stored =
        in_variant ? stored->FindByName(field.name) : source.Locate(*stored, field, step.position);
    if (stored == nullptr || stored->levels != step.levels || stored->shape != ShapeOf(field.type))
      return std::nullopt;
    siblings = &StoredChildren(field.type);
    in_variant = field.type.kind == TypeKind::kVariant;
    // Only the reader knows what to do with a shredded variant.
    if (in_variant && stored->children.size() != siblings->size()) return std::nullopt;
  }
  return stored->column && stored->type == leaf.stored && source.IsModern(*stored->column)
             ? stored->column
             : std::nullopt;
}

Chunk ChunkToCopy(const SourceFile& source, size_t row_group, size_t column) {
  const InputFile& file = *source.input();
  const StoredChunk stored = source.Chunk(row_group, column);
  const auto read_index = [&](int offset_id, int length_id) {
    const ByteRange range = RangeIn(file, stored.chunk, offset_id, length_id);
    return range.size == 0 ? std::string() : file.Read(range.offset, range.size);
  };
  const ByteRange filter = RangeIn(file, stored.metadata, column_metadata::kBloomFilterOffset,
                                   column_metadata::kBloomFilterLength);
  return {
      .pages = {ByteRange{.offset = stored.offset, .size = stored.size}},
      .range = {.offset = stored.offset, .size = stored.size},
      .metadata = stored.metadata,
      .stats = ChunkStats::FromFooter(source, column, stored),
      .column_index = source.HasSoundBounds(column) ? read_index(column_chunk::kColumnIndexOffset,
                                                                 column_chunk::kColumnIndexLength)
                                                    : "",
      .offset_index =
          read_index(column_chunk::kOffsetIndexOffset, column_chunk::kOffsetIndexLength),
      .bloom_filter = filter.size > 0 ? std::optional<Piece>(filter) : std::nullopt,
  };
}

}  // namespace sandur::datafile
