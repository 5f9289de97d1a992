#include "session/output_box.h"

#include <algorithm>
#include <ostream>
#include <utility>

#include "core/text.h"
#include "sandur/fit_tables.h"

namespace sandur {
namespace {

constexpr size_t kLeastWidth = 3;
// A BIGINT stays on one line.
constexpr size_t kLeastWrappedWidth = 20;
constexpr size_t kPageBytes = size_t{8} << 20;

auto& WidthSetting(std::ostream& out) {
  static const int index = std::ios_base::xalloc();
  return out.iword(index);
}

// Removes and returns the start of `text` that fits, up to a space if there is one near the end.
std::string_view TakeLine(std::string_view& text, size_t width) {
  size_t end = 0;
  for (size_t used = 0; end < text.size();) {
    const std::string_view next = FirstCodePoints(text.substr(end), 1);
    used += DisplayWidth(next);
    if (used > width && end > 0) break;
    end += next.size();
  }
  const size_t after_space = text.substr(0, end).rfind(' ') + 1;
  if (end < text.size() && after_space > end / 2) end = after_space;
  return std::exchange(text, text.substr(end)).substr(0, end);
}

}  // namespace

void FitTables(std::ostream& out, size_t width) { WidthSetting(out) = static_cast<int64_t>(width); }

BoxPrinter::BoxPrinter(const std::vector<std::string>& names, std::ostream& out)
    : out_(out),
      limit_(static_cast<size_t>(WidthSetting(out))),
      widths_(names.size(), kLeastWidth),
      header_(Measure(names)) {}

void BoxPrinter::Add(const std::vector<std::string>& row) {
  page_.push_back(Measure(row));
  for (const std::string& text : row) page_bytes_ += sizeof(Text) + text.size();
  page_bytes_ += sizeof(Line);
  if (page_bytes_ >= kPageBytes) PrintPage();
}

void BoxPrinter::Finish() {
  PrintPage();
  out_ << rule_;
}

BoxPrinter::Line BoxPrinter::Measure(const std::vector<std::string>& row) {
  Line line;
  line.reserve(row.size());
  for (const std::string& text : row) {
    std::string shown = EscapeControl(text);
    const size_t width = DisplayWidth(shown);
    widths_[line.size()] = std::max(widths_[line.size()], width);
    line.push_back({std::move(shown), width});
  }
  return line;
}

std::optional<BoxPrinter::Widths> BoxPrinter::FittedWidths() const {
  if (limit_ == 0) return widths_;
  // The widest columns give way first.
  for (size_t cap = limit_; cap >= std::min(kLeastWrappedWidth, limit_); --cap) {
    Widths widths = widths_;
    size_t total = 1;
    for (size_t& width : widths) {
      width = std::min(width, cap);
      total += width + 1;
    }
    if (total <= limit_) return widths;
  }
  return std::nullopt;
}

void BoxPrinter::PrintPage() {
  if (const std::optional<Widths> widths = FittedWidths()) {
    PrintBox(*widths);
  } else {
    out_ << std::exchange(rule_, {});
    if (page_.empty() && rows_printed_ == 0) PrintRecord("NO RECORDS", Line(header_.size()));
    for (const Line& line : page_) PrintRecord(Format("RECORD {}", rows_printed_++), line);
  }
  page_.clear();
  page_bytes_ = 0;
}

void BoxPrinter::PrintBox(const Widths& widths) {
  std::string rule = "+";
  for (const size_t width : widths) rule.append(width, '-') += '+';
  rule += '\n';
  bool after_row = rule == rule_;
  if (!after_row) {
    out_ << std::exchange(rule_, rule) << rule;
    PrintLine(header_, widths);
    out_ << rule;
  }
  // Where values wrap, only a rule tells one row from the next.
  const bool ruled = widths != widths_;
  for (const Line& line : page_) {
    if (std::exchange(after_row, true) && ruled) out_ << rule;
    PrintLine(line, widths);
  }
  rows_printed_ += std::ssize(page_);
}

void BoxPrinter::PrintLine(const Line& line, const Widths& widths) {
  std::vector<std::string_view> rest;
  rest.reserve(line.size());
  for (const Text& text : line) rest.emplace_back(text.shown);
  do {
    std::string text = "|";
    for (size_t i = 0; i < line.size(); ++i) {
      const bool whole = line[i].width <= widths[i] && !rest[i].empty();
      const std::string_view part =
          whole ? std::exchange(rest[i], {}) : TakeLine(rest[i], widths[i]);
      const size_t used = whole ? line[i].width : DisplayWidth(part);
      text.append(part).append(widths[i] - used, ' ') += '|';
    }
    text += '\n';
    out_ << text;
  } while (!std::ranges::all_of(rest, &std::string_view::empty));
}

// Like Spark's show(vertical = true): a line for each column.
void BoxPrinter::PrintRecord(const std::string& title, const Line& line) {
  constexpr size_t kBorders = 3;
  const size_t room = std::max(limit_, kBorders + 2 * kLeastWidth) - kBorders;
  const size_t names =
      std::clamp(std::ranges::max(header_, {}, &Text::width).width, kLeastWidth, room / 2);
  const size_t values = std::min(std::ranges::max(widths_), room - names);
  std::string rule = "+-" + title;
  rule.resize(std::max(rule.size(), names + values + kBorders - 1), '-');
  out_ << rule << "+\n";
  for (size_t i = 0; i < line.size(); ++i) PrintLine({header_[i], line[i]}, {names, values});
}

}  // namespace sandur
