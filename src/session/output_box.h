#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

namespace sandur {

// Spark's show(truncate = false), within the width that FitTables gave the stream. Columns are
// measured a page at a time, and a page that needs wider ones starts a new box.
class BoxPrinter {
 public:
  BoxPrinter(const std::vector<std::string>& names, std::ostream& out);

  void Add(const std::vector<std::string>& row);
  void Finish();

 private:
  struct Text {
    std::string shown;
    size_t width = 0;
  };
  using Line = std::vector<Text>;
  using Widths = std::vector<size_t>;

  Line Measure(const std::vector<std::string>& row);
  // Nothing if the columns cannot stand side by side.
  std::optional<Widths> FittedWidths() const;
  void PrintPage();
  void PrintBox(const Widths& widths);
  void PrintLine(const Line& line, const Widths& widths);
  void PrintRecord(const std::string& title, const Line& line);

  std::ostream& out_;
  size_t limit_;
  // Of each column's widest text.
  Widths widths_;
  Line header_;
  std::vector<Line> page_;
  size_t page_bytes_ = 0;
  int64_t rows_printed_ = 0;
  // The open box's horizontal line.
  std::string rule_;
};

}  // namespace sandur
