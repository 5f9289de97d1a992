#include "query/decimal_kernel.h"

#include <algorithm>
#include <array>
#include <span>

#include "analyzer/operators.h"

namespace sandur::query {
namespace {

using analyzer::Arithmetic;
using duck::Api;

// DuckDB's usual vector.
constexpr size_t kMostRows = 2048;
constexpr int kDigitsIn64Bits = 18;

// The unscaled values of an argument, with 0 for NULL.
class Operand {  // NOLINT(cppcoreguidelines-pro-type-member-init)
 public:
  // These are false if a value needs more than 64 bits.
  bool Load(const analyzer::Datum& literal, size_t rows) {
    if (literal.null()) return false;
    const auto value = static_cast<int64_t>(literal.unscaled());
    std::fill_n(copy_.begin(), rows, value);
    return value == literal.unscaled();
  }

  bool Load(duck::Vector vector, size_t width, size_t rows) {
    const void* data = Api().vector_get_data(vector);
    validity_ = Api().vector_get_validity(vector);
    if (width == sizeof(int64_t) && validity_ == nullptr) {
      values_ = static_cast<const int64_t*>(data);
      return true;
    }
    return WithInteger(width, [&]<typename Stored>(Stored) {
      bool fits = true;
      for (size_t row = 0; row < rows; ++row) {
        const Stored value = IsValid(validity_, row) ? LoadAs<Stored>(data, row) : 0;
        copy_[row] = static_cast<int64_t>(value);  // NOLINT(bugprone-signed-char-misuse): a number.
        fits &= copy_[row] == value;
      }
      return fits;
    });
  }

  const int64_t* values() const { return values_ == nullptr ? copy_.data() : values_; }

  void CopyNulls(duck::Vector result, size_t rows) const {
    if (validity_ == nullptr) return;
    uint64_t* out = WritableValidity(result);
    for (size_t word = 0; word < (rows + 63) / 64; ++word) out[word] &= validity_[word];
  }

 private:
  const int64_t* values_ = nullptr;
  const uint64_t* validity_ = nullptr;
  std::array<int64_t, kMostRows> copy_;
};

// Stores `exact(row)`, less its last `dropped` digits. False if one has too many left.
template <typename Exact>
bool Store(const Layout& layout, int dropped, size_t rows, void* out, Exact exact) {
  const Int128 limit = PowerOfTen(layout.precision);
  const Int128 divisor = PowerOfTen(dropped);
  return WithInteger(layout.width, [=]<typename Stored>(Stored) {
    for (size_t row = 0; row < rows; ++row) {
      Int128 value = exact(row);
      if (dropped > 0) value = (value + (value < 0 ? -divisor : divisor) / 2) / divisor;
      if (value >= limit || value <= -limit) return false;
      StoreInteger(out, sizeof(Stored), row, value);
    }
    return true;
  });
}

}  // namespace

bool TryDecimalKernel(const KernelSite& site, duck::Chunk chunk, size_t rows, duck::Vector result) {
  const analyzer::Expr& call = *site.call;
  const auto is = [&](Arithmetic op) { return call.kernel == ArithmeticKernel(op); };
  const bool multiplies = is(Arithmetic::kMultiply);
  if (call.type.kind != TypeKind::kDecimal || rows > kMostRows ||
      !(multiplies || is(Arithmetic::kAdd) || is(Arithmetic::kSubtract))) {
    return false;
  }
  std::array<Operand, 2> operands;
  size_t input = 0;
  for (size_t i = 0; i < operands.size(); ++i) {
    const analyzer::ExprPtr& arg = call.args[i];
    if (arg->type.kind != TypeKind::kDecimal) return false;
    if (IsLiteral(arg)) {
      if (!operands[i].Load(arg->literal, rows)) return false;
      continue;
    }
    const size_t width = site.inputs[input++].width;
    if (!operands[i].Load(Api().data_chunk_get_vector(chunk, input), width, rows)) return false;
  }

  const int a_scale = call.args[0]->type.scale;
  const int b_scale = call.args[1]->type.scale;
  const int scale = multiplies ? a_scale + b_scale : std::max(a_scale, b_scale);
  const int dropped = scale - call.type.scale;
  if (dropped < 0 || dropped > kMaxDecimalPrecision) return false;
  const int64_t* a = operands[0].values();
  const int64_t* b = operands[1].values();
  void* out = Api().vector_get_data(result);
  bool stored = false;
  if (multiplies) {
    stored = Store(site.result, dropped, rows, out, [=](size_t i) { return Int128{a[i]} * b[i]; });
  } else if (scale - std::min(a_scale, b_scale) <= kDigitsIn64Bits) {
    const Int128 a_factor = PowerOfTen(scale - a_scale);
    const Int128 b_factor = PowerOfTen(scale - b_scale) * (is(Arithmetic::kAdd) ? 1 : -1);
    stored = Store(site.result, dropped, rows, out,
                   [=](size_t i) { return a[i] * a_factor + b[i] * b_factor; });
  }
  if (!stored) return false;
  for (const Operand& operand : operands) operand.CopyNulls(result, rows);
  return true;
}

}  // namespace sandur::query
