#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "core/predicate.h"
#include "datafile/field_reader.h"

namespace sandur::datafile {

// Tries a predicate on the rows of one row group. A part that it cannot try passes every row.
class ValueFilter {
 public:
  // By position in `fields`.
  using ColumnAt = std::function<const ColumnRows&(size_t)>;

  // Only `fields`, which are top-level, can be tested.
  ValueFilter(const Predicate& predicate, const std::vector<Field>& fields);

  bool passes_all() const { return root_.kind == Part::Kind::kPass; }

  // Sets to 0 the flag of each row that fails. A column is asked for only while a row is left.
  void Apply(const ColumnAt& column, std::span<uint8_t> flags) { Apply(root_, column, flags); }

 private:
  struct Part {
    enum class Kind : uint8_t { kPass, kColumn, kAll, kAny };

    Kind kind = Kind::kPass;
    // kColumn: all of these must hold.
    std::vector<Predicate> tests{};
    size_t column = 0;
    std::vector<Part> children;
    // A flag for each entry of the column's dictionary, once that has been seen.
    std::vector<uint8_t> entries{};
  };

  Part Plan(const Predicate& predicate, const std::vector<Field>& fields);
  static void Apply(Part& part, const ColumnAt& column, std::span<uint8_t> flags);

  int tests_ = 0;
  Part root_;
};

}  // namespace sandur::datafile
