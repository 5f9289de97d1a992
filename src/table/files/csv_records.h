#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "table/files/text_input.h"

namespace sandur::files {

struct CsvDialect {
  char separator = ',';
  std::optional<char> quote = '"';
  // Inside quotes, before a quote or itself. A doubled quote is always one quote.
  std::optional<char> escape{};
  std::optional<char> comment{};
  bool multi_line = true;
  // Of cells without quotes.
  bool skips_leading_spaces = false;
};

class CsvRecord {
 public:
  int64_t line() const { return line_; }
  size_t size() const { return cells_.size(); }
  size_t bytes() const { return text_.size(); }
  std::string_view operator[](size_t i) const {
    return std::string_view(text_).substr(cells_[i].begin, cells_[i].end - cells_[i].begin);
  }
  bool quoted(size_t i) const { return cells_[i].quoted; }

 private:
  friend class CsvRecords;
  struct Cell {
    size_t begin;
    size_t end;
    bool quoted;
  };

  int64_t line_ = 0;
  std::string text_;
  std::vector<Cell> cells_;
};

// Cuts text into records of any width. Arrow's parser lets an unclosed quote swallow the rest of a
// file, silently. DuckDB's opens files itself and refuses mixed line ends. Both count records, not
// lines.
class CsvRecords {
 public:
  CsvRecords(const Context& context, const std::string& path, const Properties& options,
             CsvDialect dialect)
      : input_(context, path, options), dialect_(dialect) {}

  // Passes over everything before `line`, whatever it holds.
  void SkipTo(int64_t line);
  // False at the end. Blank lines and comments are passed over.
  bool Next(CsvRecord& record);

 private:
  bool At(std::optional<char> byte) {
    return byte && input_.Peek() == static_cast<unsigned char>(*byte);
  }
  bool AtCellEnd();
  void Append(CsvRecord& record);
  void ReadCell(CsvRecord& record);
  void ReadQuoted(CsvRecord& record);

  TextInput input_;
  CsvDialect dialect_;
};

}  // namespace sandur::files
