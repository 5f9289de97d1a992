#pragma once

#include <string>

namespace sandur {

// The number d.ddd times ten to `exponent`.
struct FloatingDigits {
  std::string digits;
  int exponent = 0;
};

// The digits that Java 17 prints for the magnitude of a finite number other than zero. They read
// back as that number, but are not always the fewest that would, as they are from Java 19 on.
FloatingDigits JavaDigits(double number);
FloatingDigits JavaDigits(float number);

}  // namespace sandur
