#include <arrow/record_batch.h>

#include <algorithm>

#include "core/text.h"
#include "datafile/arrow_bridge.h"
#include "table/files/csv_layout.h"
#include "table/files/csv_survey.h"
#include "table/files/file_set.h"
#include "table/files/text_values.h"

namespace sandur::files {
namespace {

// As in Spark: `_c2` for a column without a name, and a repeated name gets its position.
std::vector<Field> TextColumns(const CsvLayout& layout) {
  std::vector<std::string> names = layout.header.value_or(std::vector<std::string>(layout.width));
  std::map<std::string, int> uses;
  for (const std::string& name : names) ++uses[FoldCase(name)];
  std::vector<Field> fields;
  for (std::string& name : names) {
    if (name.empty() || uses[FoldCase(name)] > 1) {
      name = Format("{}{}", name.empty() ? "_c" : name, fields.size());
    }
    fields.push_back({.name = name, .type = Type::Of(TypeKind::kString)});
  }
  return fields;
}

std::map<std::string, size_t> PositionsByName(const std::vector<Field>& fields) {
  std::map<std::string, size_t> positions;
  for (size_t i = 0; i < fields.size(); ++i) positions[FoldCase(fields[i].name)] = i;
  return positions;
}

// One file's rows, each checked for width.
class Rows {
 public:
  Rows(const Context& context, const CsvFile& file, const Properties& options)
      : file_(file),
        records_(context, file.path, options, file.layout.dialect),
        null_text_(GetText(options, "nullvalue").value_or("")) {
    records_.SkipTo(file.layout.width == 0 ? INT64_MAX : file.layout.first_line);
    if (file.layout.header) records_.Next(record_);
  }

  // Passes over a spreadsheet's empty rows, which are only separators.
  bool Next() {
    while (records_.Next(record_)) {
      if (record_.size() == 1 || record_.bytes() >= record_.size()) {
        CheckWidth();
        return true;
      }
      ++empty_rows_;
    }
    return false;
  }

  size_t TakeEmptyRows() { return std::exchange(empty_rows_, 0); }
  const CsvRecord& record() const { return record_; }
  Error Fault(std::string_view cause) const { return Malformed(file_.path, record_.line(), cause); }
  bool IsNull(size_t cell) const {
    if (record_.quoted(cell)) return file_.layout.quotes_everything && record_[cell] == null_text_;
    return record_[cell].empty() || record_[cell] == null_text_;
  }

 private:
  void CheckWidth() const {
    const CsvLayout& layout = file_.layout;
    if (record_.size() != layout.width) {
      throw Fault(Format("{} value{}, where line {} has {}", record_.size(),
                         record_.size() == 1 ? "" : "s", layout.first_line, layout.width))
          .Hint("Quote values that hold the separator, and remove notes and totals. " +
                OptionHint("If the separator was mistaken", "sep", ";"));
    }
    for (size_t i = layout.header ? layout.header->size() : layout.width; i < layout.width; ++i) {
      if (Trim(record_[i]).empty()) continue;
      throw Fault(Format("{} is in a column that the header does not name", Excerpt(record_[i])));
    }
  }

  const CsvFile& file_;
  CsvRecords records_;
  CsvRecord record_;
  std::string null_text_;
  size_t empty_rows_ = 0;
};

class CsvReader final : public BatchReader {
 public:
  CsvReader(const Context& context, const CsvFile& file, const Properties& options,
            std::vector<Field> fields, const OnBadValue& on_bad_value)
      : context_(context),
        on_bad_value_(on_bad_value),
        path_(file.path),
        rows_(context, file, options),
        fields_(std::move(fields)),
        values_(options, context.settings->time_zone()) {
    for (const Field& field : fields_) {
      if (file.layout.width > 0) cells_.push_back(file.cells.at(FoldCase(field.name)));
    }
  }

  Batch Next() override {
    std::vector<std::vector<Value>> columns(fields_.size());
    size_t count = 0;
    for (size_t bytes = 0; count < kTextBatchRows && bytes < kTextBatchBytes && rows_.Next();
         ++count) {
      for (size_t i = 0; i < fields_.size(); ++i)
        columns[i].push_back(Convert(count, cells_[i], fields_[i]));
      bytes += rows_.record().bytes();
    }
    if (count == 0) {
      if (const size_t empty = rows_.TakeEmptyRows()) {
        context_.notice(Format("{}: skipped empty rows: {}", path_, empty));
      }
      return nullptr;
    }
    arrow::ArrayVector arrays;
    for (size_t i = 0; i < fields_.size(); ++i)
      arrays.push_back(ArrayOf(columns[i], fields_[i].type));
    return arrow::RecordBatch::Make(ToArrow(fields_), static_cast<int64_t>(count),
                                    std::move(arrays));
  }

 private:
  Value Convert(size_t row, size_t cell, const Field& field) {
    if (rows_.IsNull(cell)) return {};
    const std::string_view text = rows_.record()[cell];
    if (field.type.kind == TypeKind::kString) return std::string(text);
    if (Trim(text).empty()) return {};
    std::optional<Value> value = values_.Parse(text, field.type);
    if (value) return std::move(*value);
    const Error error = rows_
                            .Fault(Format("{} is not a valid {} for column {}", Excerpt(text),
                                          ToString(field.type), QuoteName(field.name)))
                            .Hint(TextValues::Cure(text, field.type));
    if (!on_bad_value_) throw Error(error);
    on_bad_value_(field.name, row, error);
    return {};
  }

  const Context& context_;
  const OnBadValue& on_bad_value_;
  const std::string& path_;
  Rows rows_;
  std::vector<Field> fields_;
  std::vector<size_t> cells_;
  TextValues values_;
};

class CsvFiles final : public FileSet {
 public:
  CsvFiles(Context context, FileSetSpec spec)
      : context_(std::move(context)),
        options_(spec.options),
        on_bad_value_(spec.on_bad_value),
        values_(options_, {}),
        files_(std::move(spec.detected)) {
    const bool may_rename = spec.fields && !spec.match_by_name && options_.contains("header");
    if (spec.fields && !spec.match_by_name) fields_ = *spec.fields;
    if (!files_.empty()) return;
    for (const std::string& path : spec.paths) {
      CsvFile& file = files_.emplace_back(path, DetectCsvLayout(context_, path, spec));
      if (file.layout.width == 0) continue;
      std::vector<Field> found = TextColumns(file.layout);
      if (spec.fields) {
        for (Field& field : found) field = ColumnFor(*spec.fields, field.name);
      }
      CheckUniqueNames(found);
      if (fields_.empty()) fields_ = spec.fields && !file.layout.header ? *spec.fields : found;
      // A later file may be too short to show that it has the same header.
      if (file.layout.header) spec.options.emplace("header", "true");
      file.cells = MatchCells(file, found, may_rename);
    }
    CheckFlat();
    Survey(!spec.fields && GetFlag(options_, "inferschema").value_or(true));
  }

  const std::vector<Field>& fields() const override { return fields_; }

  std::unique_ptr<BatchReader> Read(const Piece& piece,
                                    const std::vector<Field>& fields) const override {
    return std::make_unique<CsvReader>(context_, files_[piece.file], options_, fields,
                                       on_bad_value_);
  }

  std::optional<CsvFile> Detected(size_t file) const override { return files_[file]; }

 private:
  void CheckFlat() const {
    for (const Field& field : fields_) {
      if (!field.type.IsNested()) continue;
      throw Error(errc::kUnsupportedDatatype, Format("CSV cannot hold {}, which is {}",
                                                     QuoteName(field.name), ToString(field.type)));
    }
  }

  // By name if the header has every column. Declared columns may instead rename a header.
  std::map<std::string, size_t> MatchCells(const CsvFile& file, const std::vector<Field>& found,
                                           bool may_rename) const {
    std::map<std::string, size_t> named = PositionsByName(found);
    std::map<std::string, size_t> in_order = PositionsByName(fields_);
    const auto in_header = [&](const auto& column) { return named.contains(column.first); };
    const auto moved = [&](const auto& column) {
      return in_header(column) && named[column.first] != column.second;
    };
    const bool same_width = found.size() == fields_.size();
    if ((same_width || may_rename) && std::ranges::all_of(in_order, in_header)) return named;
    if (same_width &&
        (!file.layout.header || (may_rename && std::ranges::none_of(in_order, moved)))) {
      return in_order;
    }
    throw Malformed(file.path, file.layout.first_line,
                    Format("found the columns ({}), but expected ({})", Join(NamesOf(found), ", "),
                           Join(NamesOf(fields_), ", ")))
        .Hint("Declare the columns that the file has, and read files that differ separately.");
  }

  // `1.234` is a thousand or so in much of the world that separates with `;`.
  bool DoubtsPoints(const CsvFile& file) const {
    return file.layout.dialect.separator == ';' && !options_.contains("decimalseparator");
  }

  // Reads the files once, if types must be detected or numbers could be misread.
  void Survey(bool detect_types) {
    std::vector<ColumnSurvey> columns(fields_.size());
    for (const CsvFile& file : files_) {
      if (file.layout.width > 0 && (detect_types || DoubtsPoints(file)))
        Observe(file, detect_types, columns);
    }
    for (size_t i = 0; i < fields_.size(); ++i) {
      if (detect_types) fields_[i].type = columns[i].DetectType(context_, fields_[i].name);
      if (fields_[i].type.IsNumeric()) columns[i].CheckPoints();
    }
  }

  void Observe(const CsvFile& file, bool detect_types, std::vector<ColumnSurvey>& columns) {
    std::vector<size_t> cells;
    cells.reserve(fields_.size());
    for (const Field& field : fields_) cells.push_back(file.cells.at(FoldCase(field.name)));
    const bool doubt_points = DoubtsPoints(file);
    for (Rows rows(context_, file, options_); rows.Next();) {
      for (size_t i = 0; i < cells.size(); ++i) {
        if (rows.IsNull(cells[i])) continue;
        const Cell cell{rows.record()[cells[i]], file.path, rows.record().line()};
        if (detect_types) columns[i].Add(cell, values_);
        if (doubt_points) columns[i].WeighPoint(cell);
      }
    }
  }

  Context context_;
  Properties options_;
  OnBadValue on_bad_value_;
  TextValues values_;
  std::vector<CsvFile> files_;
  std::vector<Field> fields_;
};

}  // namespace

std::unique_ptr<FileSet> OpenCsvFiles(const Context& context, FileSetSpec spec) {
  return std::make_unique<CsvFiles>(context, std::move(spec));
}

}  // namespace sandur::files
