#include "table/publication.h"

#include "core/text.h"

namespace sandur {

CommitAttempt::Outcome PublishCommit(const Context& context, const std::string& location,
                                     std::string_view bytes) {
  using Outcome = CommitAttempt::Outcome;
  const Publication publication = context.storage->Publish(location, bytes);
  if (publication == Publication::kPublished) return Outcome::kCommitted;
  if (publication == Publication::kTaken) return Outcome::kLostRace;
  try {
    if (context.storage->ReadAll(location) != bytes) return Outcome::kLostRace;
  } catch (const std::exception& error) {
    // Even a missing file proves nothing: the write may be on its way.
    context.notice(Format("The commit could not be checked: {}", error.what()));
    return Outcome::kUnknown;
  }
  context.notice(UnconfirmedCommit(Format("the storage did not confirm {}", location)));
  return Outcome::kCommitted;
}

std::string UnconfirmedCommit(std::string_view cause) {
  return Format("The change is committed, but may not survive a power cut: {}", cause);
}

}  // namespace sandur
