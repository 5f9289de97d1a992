#include "table/files/csv_records.h"

#include "core/text.h"

namespace sandur::files {
namespace {

constexpr size_t kMaxCells = 100'000;

std::string QuotingHint() {
  return "Write a quote inside quotes twice. " +
         OptionHint("If the file has \\\" instead, as Spark writes", "escape", "\\") +
         " If quotes mean nothing in it, set 'quote' = ''.";
}

}  // namespace

void CsvRecords::SkipTo(int64_t line) {
  while (input_.line() < line && input_.Take() != TextInput::kEnd) {
  }
}

bool CsvRecords::Next(CsvRecord& record) {
  while (input_.Peek() != TextInput::kEnd) {
    record.line_ = input_.line();
    record.text_.clear();
    record.cells_.clear();
    if (At(dialect_.comment)) {
      SkipTo(record.line_ + 1);
      continue;
    }
    ReadCell(record);
    while (At(dialect_.separator)) {
      if (record.size() == kMaxCells) {
        throw Malformed(input_.path(), record.line_, Format("more than {} columns", kMaxCells));
      }
      Append(record);  // Keeps the halves of a broken character apart.
      ReadCell(record);
    }
    SkipTo(input_.line() + 1);
    input_.CheckText(record.text_, record.line_);
    const bool blank = record.size() == 1 && !record.quoted(0) && Trim(record[0]).empty();
    if (!blank) return true;
  }
  return false;
}

bool CsvRecords::AtCellEnd() {
  const int byte = input_.Peek();
  return byte == static_cast<unsigned char>(dialect_.separator) || byte == '\n' || byte == '\r' ||
         byte == TextInput::kEnd;
}

void CsvRecords::Append(CsvRecord& record) {
  if (record.text_.size() >= kMaxRecordBytes) {
    throw Malformed(input_.path(), record.line_, "the record is too long; is a quote left open?");
  }
  record.text_ += static_cast<char>(input_.Take());
}

void CsvRecords::ReadCell(CsvRecord& record) {
  const size_t begin = record.text_.size();
  while (At(' ') && !AtCellEnd()) Append(record);
  const bool quoted = At(dialect_.quote);
  if (quoted || dialect_.skips_leading_spaces) record.text_.resize(begin);
  if (quoted) ReadQuoted(record);
  while (!AtCellEnd()) {
    Append(record);
    record.text_ +=
        input_.TakeRun([separator = dialect_.separator](char c) { return c == separator; });
  }
  record.cells_.push_back({.begin = begin, .end = record.text_.size(), .quoted = quoted});
}

void CsvRecords::ReadQuoted(CsvRecord& record) {
  const int64_t first_line = input_.line();
  input_.Take();
  while (true) {
    if (input_.Peek() == TextInput::kEnd) {
      throw Malformed(input_.path(), first_line, "a quote is never closed").Hint(QuotingHint());
    }
    if (!dialect_.multi_line && input_.line() != first_line) {
      throw Malformed(input_.path(), first_line, "a quote is not closed on its line")
          .Hint(OptionHint("If values may hold line breaks", "multiLine", "true"));
    }
    if (At(dialect_.quote)) {
      input_.Take();
      if (!At(dialect_.quote)) break;
    } else if (At(dialect_.escape)) {
      Append(record);
      if (!At(dialect_.quote) && !At(dialect_.escape)) continue;
      record.text_.pop_back();
    }
    Append(record);
  }
  while (At(' ') && !AtCellEnd()) input_.Take();
  if (!AtCellEnd()) {
    throw Malformed(input_.path(), first_line, "text follows a closing quote").Hint(QuotingHint());
  }
}

}  // namespace sandur::files
