#include "session/output.h"

#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/writer.h>

#include <ostream>

#include "core/text.h"
#include "datafile/arrow_bridge.h"
#include "sandur/error.h"
#include "session/output_box.h"
#include "session/output_cell.h"

namespace sandur {
namespace {

void CheckStream(const std::ostream& out) {
  if (!out) throw Error(errc::kIoError, "cannot write the rows");
}

void Write(std::ostream& out, std::string_view text) {
  CheckStream(out.write(text.data(), static_cast<std::streamsize>(text.size())));
}

// Calls `visit` with the cells of each row, and returns the number of rows.
template <typename Visit>
int64_t ForEachRow(BatchReader& rows, const std::vector<Field>& fields, const TimeZone& zone,
                   Visit visit) {
  int64_t count = 0;
  while (const Batch batch = rows.Next()) {
    std::vector<Cell> cells;
    cells.reserve(fields.size());
    for (size_t i = 0; i < fields.size(); ++i) {
      cells.push_back({*batch->columns()[i], 0, fields[i].type, zone});
    }
    for (int64_t row = 0; row < batch->num_rows(); ++row) {
      for (Cell& cell : cells) cell.row = row;
      visit(cells);
    }
    count += batch->num_rows();
  }
  return count;
}

int64_t PrintTable(BatchReader& rows, const std::vector<Field>& fields, const TimeZone& zone,
                   std::ostream& out) {
  std::vector<std::string> texts;
  for (const Field& field : fields) texts.push_back(field.name);
  BoxPrinter box(texts, out);
  const int64_t count = ForEachRow(rows, fields, zone, [&](const std::vector<Cell>& cells) {
    for (size_t i = 0; i < cells.size(); ++i) {
      texts[i].clear();
      AppendText(cells[i], texts[i]);
    }
    box.Add(texts);
    CheckStream(out);
  });
  box.Finish();
  return count;
}

int64_t PrintCsv(BatchReader& rows, const std::vector<Field>& fields, const TimeZone& zone,
                 std::ostream& out) {
  // The header waits for the first row, so that a query that fails at once prints nothing.
  std::string text;
  for (const Field& field : fields) {
    if (!text.empty()) text += ',';
    AppendCsvString(field.name, text);
  }
  text += '\n';
  const int64_t count = ForEachRow(rows, fields, zone, [&](const std::vector<Cell>& cells) {
    for (size_t i = 0; i < cells.size(); ++i) {
      if (i > 0) text += ',';
      AppendCsv(cells[i], text);
    }
    Write(out, text += '\n');
    text.clear();
  });
  Write(out, text);
  return count;
}

int64_t PrintJsonLines(BatchReader& rows, const std::vector<Field>& fields, const TimeZone& zone,
                       std::ostream& out) {
  std::vector<std::string> labels;
  for (const Field& field : fields) {
    std::string label = labels.empty() ? "" : ",";
    AppendJsonString(field.name, label);
    labels.push_back(label + ":");
  }
  std::string text;
  return ForEachRow(rows, fields, zone, [&](const std::vector<Cell>& cells) {
    text = "{";
    for (size_t i = 0; i < cells.size(); ++i) AppendJson(cells[i], text += labels[i]);
    Write(out, text += "}\n");
  });
}

class StreamSink final : public arrow::io::OutputStream {
 public:
  explicit StreamSink(std::ostream& out) : out_(out) {}

  using arrow::io::OutputStream::Write;
  arrow::Status Write(const void* data, int64_t size) override {
    // An unfinished file gets no footer, so that nothing can mistake it for the whole result.
    if (std::uncaught_exceptions() > exceptions_) return arrow::Status::OK();
    position_ += size;
    return out_.write(static_cast<const char*>(data), size)
               ? arrow::Status::OK()
               : arrow::Status::IOError("cannot write the rows");
  }
  arrow::Result<int64_t> Tell() const override { return position_; }
  arrow::Status Close() override {
    closed_ = true;
    return arrow::Status::OK();
  }
  bool closed() const override { return closed_; }

 private:
  std::ostream& out_;
  int exceptions_ = std::uncaught_exceptions();
  int64_t position_ = 0;
  bool closed_ = false;
};

int64_t PrintParquet(BatchReader& rows, const std::vector<Field>& fields, std::ostream& out) {
  constexpr int64_t kRowGroupRows = 131'072;
  CheckUniqueNames(fields);
  const std::shared_ptr<arrow::Schema> schema = ToArrow(fields);
  const std::unique_ptr<parquet::arrow::FileWriter> writer =
      Unwrap(parquet::arrow::FileWriter::Open(*schema, arrow::default_memory_pool(),
                                              std::make_shared<StreamSink>(out),
                                              parquet::WriterProperties::Builder()
                                                  .compression(parquet::Compression::SNAPPY)
                                                  ->max_row_group_length(kRowGroupRows)
                                                  ->build()));
  int64_t count = 0;
  while (const Batch batch = rows.Next()) {
    Check(writer->WriteRecordBatch(
        *arrow::RecordBatch::Make(schema, batch->num_rows(), batch->columns())));
    count += batch->num_rows();
  }
  Check(writer->Close());
  return count;
}

}  // namespace

int64_t PrintRows(BatchReader& rows, const std::vector<Field>& fields, OutputFormat format,
                  const TimeZone& zone, std::ostream& out) {
  int64_t count = 0;
  switch (format) {
    case OutputFormat::kTable:
      count = PrintTable(rows, fields, zone, out);
      break;
    case OutputFormat::kCsv:
      count = PrintCsv(rows, fields, zone, out);
      break;
    case OutputFormat::kJsonl:
      count = PrintJsonLines(rows, fields, zone, out);
      break;
    case OutputFormat::kParquet:
      count = PrintParquet(rows, fields, out);
      break;
  }
  CheckStream(out.flush());
  return count;
}

}  // namespace sandur
