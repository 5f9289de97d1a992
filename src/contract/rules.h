#pragma once

#include <string_view>

#include "sandur/contract.h"

// Each kind of change, with its class. Users' scripts depend on the codes.
namespace sandur::contract {

struct Rule {
  std::string_view code;
  Impact impact;
};

namespace rule {

inline constexpr Rule kCreateNamespace{"create-namespace", Impact::kSafe};
inline constexpr Rule kCreateTable{"create-table", Impact::kSafe};
inline constexpr Rule kDropTable{"drop-table", Impact::kDestructive};
inline constexpr Rule kChangeFormat{"change-format", Impact::kBreaksReaders};
inline constexpr Rule kChangeLocation{"change-location", Impact::kBreaksReaders};
inline constexpr Rule kRaiseReaderVersion{"raise-reader-version", Impact::kBreaksReaders};
inline constexpr Rule kRaiseWriterVersion{"raise-writer-version", Impact::kBreaksWriters};

inline constexpr Rule kAddColumn{"add-column", Impact::kSafe};
inline constexpr Rule kRequireNewColumn{"require-new-column", Impact::kBreaksWriters};
inline constexpr Rule kDropColumn{"drop-column", Impact::kDestructive};
inline constexpr Rule kRenameColumn{"rename-column", Impact::kBreaksReaders};
inline constexpr Rule kMoveColumn{"move-column", Impact::kBreaksWriters};
inline constexpr Rule kWidenType{"widen-type", Impact::kSafe};
inline constexpr Rule kChangeType{"change-type", Impact::kBreaksReaders};
inline constexpr Rule kSetNotNull{"set-not-null", Impact::kDependsOnData};
inline constexpr Rule kDropNotNull{"drop-not-null", Impact::kBreaksReaders};
inline constexpr Rule kSetDefault{"set-default", Impact::kSafe};
inline constexpr Rule kDropDefault{"drop-default", Impact::kBreaksWriters};
inline constexpr Rule kChangeGeneration{"change-generation", Impact::kBreaksWriters};
inline constexpr Rule kChangeComment{"change-comment", Impact::kSafe};
inline constexpr Rule kChangeMetadata{"change-metadata", Impact::kSafe};

inline constexpr Rule kAddConstraint{"add-constraint", Impact::kDependsOnData};
inline constexpr Rule kDropConstraint{"drop-constraint", Impact::kBreaksReaders};
inline constexpr Rule kRenewConstraint{"renew-constraint", Impact::kSafe};
inline constexpr Rule kChangePartitioning{"change-partitioning", Impact::kSafe};
inline constexpr Rule kChangeWriteOrder{"change-write-order", Impact::kSafe};
inline constexpr Rule kChangeIdentifier{"change-identifier", Impact::kBreaksWriters};
inline constexpr Rule kChangeProperty{"change-property", Impact::kSafe};
inline constexpr Rule kRestrictWrites{"restrict-writes", Impact::kBreaksWriters};

}  // namespace rule

inline ContractChange ChangeOf(Rule rule, std::string message) {
  return {.rule = std::string(rule.code), .impact = rule.impact, .message = std::move(message)};
}

}  // namespace sandur::contract
