#include "datafile/page_edit.h"

#include <algorithm>

#include "datafile/value_encodings.h"

namespace sandur::datafile {
namespace {

template <typename T>
std::span<const T> TakeFirst(std::span<const T>& all, int64_t count) {
  if (all.empty()) return {};
  const std::span<const T> first = all.first(count);
  all = all.subspan(count);
  return first;
}

int64_t FirstFrom(std::span<const int64_t> rows, int64_t row) {
  const auto found = std::ranges::lower_bound(rows, row);
  return found == rows.end() ? INT64_MAX : *found;
}

}  // namespace

RowRun RowRun::Of(const OpenPage& page) {
  return {.entries = page.header.entries,
          .repetitions = page.repetitions,
          .definitions = page.definitions,
          .indices = page.indices,
          .plain = page.values.view(),
          .plain_count = page.values.count};
}

RowRun RowRun::Of(const PageBuffer& rows) {
  return {.entries = rows.entries(),
          .repetitions = rows.repetitions(),
          .definitions = rows.definitions(),
          .plain = rows.values().view(),
          .plain_count = rows.values().count};
}

RowRun RowRun::Take(int64_t rows, const LeafColumn& leaf) {
  RowRun run{.entries = repetitions.empty() ? rows : 0};
  for (; !repetitions.empty() && rows > 0; --rows) {
    const auto rest = repetitions.subspan(run.entries + 1);
    run.entries += 1 + (std::ranges::find(rest, 0) - rest.begin());
  }
  entries -= run.entries;
  run.repetitions = TakeFirst(repetitions, run.entries);
  run.definitions = TakeFirst(definitions, run.entries);
  const auto present = static_cast<uint16_t>(leaf.levels().definition);
  const int64_t values = present == 0 ? run.entries : std::ranges::count(run.definitions, present);
  run.indices = TakeFirst(indices, values);
  if (plain_count == 0) return run;
  run.plain_count = values;
  run.plain = plain.substr(0, PlainSize(plain, values, leaf.stored.Width()));
  plain_count -= values;
  plain.remove_prefix(run.plain.size());
  return run;
}

PageEditor::PageEditor(const LeafColumn& leaf, std::span<const int64_t> deleted,
                       std::span<const int64_t> updated, const PageBuffer& updates)
    : leaf_(leaf), deleted_(deleted), updated_(updated), updates_(RowRun::Of(updates)) {}

bool PageEditor::Touches(int64_t first, int64_t end) const {
  return std::min(FirstFrom(deleted_, first), FirstFrom(updated_, first)) < end;
}

OpenPage PageEditor::Edit(const OpenPage& page, int64_t first_row, SplicedDictionary* dictionary) {
  OpenPage edited{.header = page.header};
  edited.header.entries = 0;
  RowRun rest = RowRun::Of(page);
  const int64_t end = first_row + page.RowsBegun();
  for (int64_t row = first_row - (page.ContinuesRow() ? 1 : 0);; ++row) {
    const int64_t next_update = FirstFrom(updated_, row);
    const int64_t next = std::min(FirstFrom(deleted_, row), next_update);
    if (next >= end) break;
    Append(rest.Take(next - row, leaf_), dictionary, edited);
    row = next;
    const RowRun old = rest.Take(1, leaf_);
    AppendPlain(old.plain, old.plain_count, removed_);
    if (!old.indices.empty()) dictionary->AppendEntries(old.indices, removed_);
    if (row == next_update && row >= first_row) Append(updates_.Take(1, leaf_), dictionary, edited);
  }
  Append(rest, dictionary, edited);
  return edited;
}

void PageEditor::Append(const RowRun& run, SplicedDictionary* dictionary, OpenPage& page) const {
  page.header.entries += run.entries;
  page.repetitions.append_range(run.repetitions);
  page.definitions.append_range(run.definitions);
  if (!page.header.IsIndexed()) return AppendPlain(run.plain, run.plain_count, page.values);
  page.indices.append_range(run.indices);
  const int width = leaf_.stored.Width();
  std::string_view plain = run.plain;
  for (int64_t left = run.plain_count; left > 0; --left) {
    const std::string_view stored = plain.substr(0, PlainSize(plain, 1, width));
    page.indices.push_back(dictionary->IndexOf(stored.substr(width == 0 ? sizeof(uint32_t) : 0)));
    plain.remove_prefix(stored.size());
  }
}

}  // namespace sandur::datafile
