#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/type.h"

namespace sandur::analyzer {

// A format of `to_char` and `to_number`, such as 'S$999,990.00'.
class NumberPicture {
 public:
  // Throws kInvalidParameterValue if it is not one.
  explicit NumberPicture(std::string_view format);

  // The decimal that has its digits.
  Type type() const;
  // Unscaled, in `type()`. Empty if the text does not fit.
  std::optional<Int128> Read(std::string_view text) const;
  // Digits for which there is no room make every digit a #.
  std::string Print(Int128 unscaled, int scale) const;

 private:
  // Of 0 and 9, between commas. One that starts with 0 must have all its digits.
  using Groups = std::vector<std::string>;

  static bool TakeDigits(const Groups& groups, bool whole, std::string_view& text,
                         std::string& digits);
  void PrintWhole(std::string_view digits, std::string& text) const;

  // 'S', 'M' for MI, 'P' for PR, or nothing.
  char leading_sign_ = 0;
  char trailing_sign_ = 0;
  bool dollar_ = false;
  bool point_ = false;
  Groups whole_;
  size_t whole_digits_ = 0;
  size_t places_ = 0;
};

}  // namespace sandur::analyzer
