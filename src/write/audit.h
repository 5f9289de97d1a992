#pragma once

#include <memory>
#include <string>
#include <vector>

#include "write/write_context.h"

namespace sandur::write {

struct BrokenRule {
  enum class Kind { kType, kNotNull, kLength, kCheck, kGenerated };

  Kind kind = Kind::kType;
  // A field's path, or a constraint's name.
  std::vector<std::string> subject{};
  std::string message{};
  int64_t rows = 0;
  std::vector<std::string> samples{};
  std::string hint{};
};

// Counts the rows that a write by name would be refused for, rule by rule, and writes nothing. A
// value of the wrong type breaks only that rule.
class Audit {
 public:
  // Columns of `given` that the table lacks are ignored.
  Audit(const WriteContext& write, const std::vector<Field>& given,
        analyzer::AssignmentPolicy policy);
  Audit(const Audit&) = delete;
  Audit& operator=(const Audit&) = delete;
  ~Audit();

  // The source's fields start with `given`.
  void Read(const RowSource& source);
  // While Read waits for a batch: a value of it that the source gives as NULL, unable to parse it.
  void NoteBadValue(const std::string& column, size_t row, const Error& error);

  int64_t row_count() const;
  std::vector<BrokenRule> Broken() const;

 private:
  friend struct AuditWork;
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace sandur::write
