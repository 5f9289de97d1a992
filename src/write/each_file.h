#pragma once

#include <functional>
#include <ranges>
#include <vector>

#include "core/planned_work.h"
#include "write/file_editor.h"
#include "write/tasks/work.h"

namespace sandur::write {

inline FileChanges Gather(std::vector<Edited> results) {
  FileChanges changes;
  for (Edited& file : results) {
    if (file.added) changes.added.push_back(std::move(*file.added));
    if (file.removed) changes.removed.push_back(std::move(*file.removed));
    if (file.thinned) changes.thinned.push_back(std::move(*file.thinned));
    changes.rows_updated += file.rows_updated;
    changes.rows_deleted += file.rows_deleted;
  }
  return changes;
}

// Calls `edit` with each item, side by side. `file_of` gives an item's DataFile.
template <typename Items, typename FileOf = std::identity>
FileChanges ForEachFile(const Context& context, const Items& items,
                        const std::function<Edited(const std::ranges::range_value_t<Items>&)>& edit,
                        FileOf file_of = {}) {
  const auto bytes_of = [&](const auto& item) {
    return static_cast<double>(std::invoke(file_of, item).size_bytes);
  };
  std::vector<Edited> results(items.size());
  const PlannedWork work;
  for (const auto& item : items) work.Expect(bytes_of(item));
  context.workers->ForEach(items.size(), [&](size_t i) {
    context.cancellation->Check();
    results[i] = edit(items[i]);
    work.Advance(bytes_of(items[i]));
  });
  return Gather(std::move(results));
}

}  // namespace sandur::write
