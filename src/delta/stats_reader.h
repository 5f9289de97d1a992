#pragma once

#include <string>
#include <vector>

#include "core/schema.h"
#include "delta/actions.h"
#include "table/data_file.h"

namespace sandur::delta {

// Turns the statistics that any writer recorded into bounds that are safe to prune by.
class StatsReader {
 public:
  // `schema` must outlive the reader.
  StatsReader(const Schema& schema, const std::vector<FieldId>& wanted);

  // Sets the row count and the wanted fields' statistics. What cannot be parsed stays unknown.
  void Read(const AddFile& add, DataFile& file) const;

 private:
  class Parser;
  // A wanted field, or a struct on the way to some.
  struct Wanted {
    std::string stored_name;
    const Field* field = nullptr;
    std::vector<Wanted> children{};
  };

  std::vector<Wanted> wanted_;
};

}  // namespace sandur::delta
