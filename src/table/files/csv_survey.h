#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/type.h"
#include "io/context.h"
#include "sandur/error.h"
#include "table/files/text_values.h"
#include "table/files/type_guess.h"

namespace sandur::files {

// A value that is not NULL, and where it stands.
struct Cell {
  std::string_view text;
  const std::string& path;
  int64_t line;
};

// What one CSV column's values say of its type, and whether they could be misread.
class ColumnSurvey {
 public:
  void Add(const Cell& cell, TextValues& values);
  // For files in which `1.234` may be a thousand or so.
  void WeighPoint(const Cell& cell);

  // Throws for numbers or dates that only an option can explain, and gives a notice if a few
  // values make text of the rest.
  Type DetectType(const Context& context, const std::string& column) const;
  // Throws if no value showed that a point marks decimals.
  void CheckPoints() const;

 private:
  void AddText(const Cell& cell);

  TypeGuess type_;
  // Numbers, dates and booleans as SQL spells them, and text that is nothing of the kind.
  int64_t typed_count_ = 0;
  int64_t text_count_ = 0;
  std::string first_text_;
  std::optional<Error> local_spelling_;
  std::optional<Error> doubtful_point_;
  bool has_plain_point_ = false;
};

}  // namespace sandur::files
