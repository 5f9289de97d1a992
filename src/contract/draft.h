#pragma once

#include <array>
#include <string>
#include <string_view>

#include "contract/contract.h"

namespace sandur::contract {

// A property without which a format refuses some definitions or changes.
struct Enabler {
  const char* key;
  const char* value;
};

inline constexpr auto kEnablers = std::to_array<Enabler>({
    {"delta.columnMapping.mode", "name"},
    {"delta.enableTypeWidening", "true"},
    {"format-version", "3"},
});

// The table that the contract would create, with these properties, in the form in which the format
// stores it. It lies nowhere and has no rows.
SnapshotPtr DraftTable(const command::Transaction& transaction, const Contract& contract,
                       const std::string& format, Properties properties);
// The same with the contract's own format and properties.
SnapshotPtr DraftTable(const command::Transaction& transaction, const Contract& contract);

// Removes, and returns, the properties that no new table may have, though one from another engine
// can.
Properties TakeRefusedProperties(const command::Transaction& transaction, Contract& contract);

}  // namespace sandur::contract
