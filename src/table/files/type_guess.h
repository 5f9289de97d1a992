#pragma once

#include <cstdint>
#include <string_view>

#include "core/type.h"

namespace sandur::files {

// Finds the narrowest type that holds every text it is shown without changing one. Anything
// doubtful, such as `007`, `+47` or `01/02/2024`, makes it STRING.
class TypeGuess {
 public:
  void Add(std::string_view text);

  bool empty() const { return kinds_ == 0; }
  bool IsText() const { return Result().kind == TypeKind::kString; }
  // STRING if nothing was added.
  Type Result() const;

 private:
  bool AddNumber(std::string_view text);
  Type NumberType() const;

  uint32_t kinds_ = 0;
  size_t whole_digits_ = 0;
  size_t scale_ = 0;
};

}  // namespace sandur::files
