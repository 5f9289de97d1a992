#include "table/files/csv_survey.h"

#include <algorithm>
#include <array>

#include "core/text.h"
#include "table/files/text_input.h"
#include "table/files/time_pattern.h"

namespace sandur::files {
namespace {

// After so many, the column is plainly text.
constexpr int64_t kMostTextsWeighed = 1000;

bool IsLocalNumber(std::string_view text) {
  static const TextValues kWithComma({{"decimalseparator", ","}}, {});
  static const TextValues kWithPoint({{"decimalseparator", "."}}, {});
  const Type number = Type::Of(TypeKind::kDouble);
  return text.contains(',') && (kWithComma.Parse(text, number) || kWithPoint.Parse(text, number));
}

bool IsLocalDate(std::string_view text) {
  const std::string_view date = text.substr(0, text.find(' '));
  return std::ranges::any_of(
      std::array{"d/M/yyyy", "d.M.yyyy", "d-M-yyyy", "d/M/yy"},
      [&](const char* pattern) { return ToIsoTime(date, pattern).has_value(); });
}

bool CouldBeGrouped(std::string_view number) {
  if (number.starts_with('-')) number.remove_prefix(1);
  const size_t point = number.find('.');
  return point >= 1 && point <= 3 && number.size() == point + 4 && number[0] != '0';
}

}  // namespace

void ColumnSurvey::Add(const Cell& cell, TextValues& values) {
  if (text_count_ == kMostTextsWeighed) return;
  const std::string_view standard = values.Standardize(cell.text);
  if (standard.empty()) return;
  type_.Add(standard);
  TypeGuess alone;
  if (type_.IsText()) alone.Add(standard);
  if (alone.empty() || !alone.IsText()) {
    ++typed_count_;
  } else {
    AddText(cell);
  }
}

void ColumnSurvey::AddText(const Cell& cell) {
  const std::string_view text = Trim(cell.text);
  const bool number = IsLocalNumber(text);
  if (number || IsLocalDate(text)) {
    if (local_spelling_) return;
    const TypeKind time = text.contains(':') ? TypeKind::kTimestamp : TypeKind::kDate;
    local_spelling_ =
        Malformed(
            cell.path, cell.line,
            Format("cannot tell how to read {} as a {}", Excerpt(text), number ? "number" : "date"))
            .Hint(TextValues::Cure(text, Type::Of(number ? TypeKind::kDouble : time)) +
                  " With 'inferSchema' = 'false' every column is STRING.");
    return;
  }
  ++text_count_;
  // A code such as 007 or +47 is text on purpose.
  if (first_text_.empty() && text.find_first_not_of("+0123456789") != std::string_view::npos)
    first_text_ = Format("{}, line {}: {}", cell.path, cell.line, Excerpt(text));
}

void ColumnSurvey::WeighPoint(const Cell& cell) {
  if (has_plain_point_ || !cell.text.contains('.')) return;
  has_plain_point_ = !CouldBeGrouped(Trim(cell.text));
  if (has_plain_point_ || doubtful_point_) return;
  doubtful_point_ =
      Malformed(cell.path, cell.line,
                Format("the point in {} could mark decimals or thousands", Excerpt(cell.text)))
          .Hint(OptionHint("If it marks decimals", "decimalSeparator", ".") +
                " If thousands, use ','.");
}

Type ColumnSurvey::DetectType(const Context& context, const std::string& column) const {
  if (local_spelling_ && text_count_ == 0) throw Error(*local_spelling_);
  if (!first_text_.empty() && typed_count_ > text_count_)
    context.notice(Format("{} makes {} a STRING column.", first_text_, QuoteName(column)));
  return type_.Result();
}

void ColumnSurvey::CheckPoints() const {
  if (doubtful_point_ && !has_plain_point_) throw Error(*doubtful_point_);
}

}  // namespace sandur::files
