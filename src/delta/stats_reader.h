#pragma once

#include <map>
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
  // By physical path.
  std::map<ColumnPath, const Field*> fields_;
};

}  // namespace sandur::delta
