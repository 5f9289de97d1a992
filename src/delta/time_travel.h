#pragma once

#include <cstdint>
#include <map>

#include "delta/log.h"
#include "table/table.h"

namespace sandur::delta {

// When each listed commit was made: as it records, or else as its file says.
class CommitTimes {
 public:
  // `log` must outlive this object.
  CommitTimes(const Log& log, const Summary& latest);

  // The first version that records its own time.
  int64_t recorded_from() const { return recorded_from_; }
  int64_t Of(int64_t version) const;

 private:
  const Log& log_;
  int64_t recorded_from_ = INT64_MAX;
  std::map<int64_t, int64_t> file_times_;
};

// The version that `as_of` means in a table whose newest version is `latest`. Throws
// kVersionNotFound, saying what there is.
int64_t ResolveVersion(const Log& log, const Summary& latest, const AsOf& as_of);
// The same for the start of a range, where a time means the first commit at or after it.
int64_t ResolveFirstVersion(const Log& log, const Summary& latest, const AsOf& as_of);

}  // namespace sandur::delta
