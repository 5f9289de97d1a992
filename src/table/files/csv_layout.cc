#include "table/files/csv_layout.h"

#include <algorithm>
#include <ranges>
#include <span>

#include "core/schema.h"
#include "core/text.h"
#include "table/files/file_set.h"
#include "table/files/type_guess.h"

namespace sandur::files {
namespace {

constexpr size_t kSampleRecords = 200;
constexpr size_t kMaxTitleRecords = 10;
constexpr const char* kLeadingSpaces = "ignoreleadingwhitespace";
constexpr std::string_view kSeparators = ",;\t|";

using Records = std::span<const CsvRecord>;

// The file in question, and what the user said about it.
struct Subject {
  const Context& context;
  const std::string& path;
  const Properties& options;
  const std::optional<std::vector<Field>>& declared;
};

// An empty value turns the character off.
std::optional<char> GetCharacter(const Properties& options, const std::string& key,
                                 std::optional<char> otherwise = {}) {
  const std::optional<std::string> text = GetText(options, key);
  if (!text) return otherwise;
  if (text->empty() || *text == std::string(1, '\0')) return {};
  if (*text == "\\t") return '\t';
  if (text->size() == 1 && *text != "\n" && *text != "\r") return text->front();
  throw Error(errc::kInvalidProperty,
              Format("the option {} must be one ASCII character, not {}", key, Excerpt(*text)));
}

// The first records, as one separator cuts them.
struct Sample {
  CsvDialect dialect;
  std::vector<CsvRecord> records{};
  // The commonest width, and how many records have it.
  size_t width = 0;
  size_t agreeing = 0;
  std::optional<Error> failure{};

  // How well the separator explains the file.
  size_t Score() const { return width > 1 ? agreeing : 0; }
};

Sample TakeSample(const Subject& file, char separator, int64_t first_line) {
  const auto& [context, path, options, declared] = file;
  Sample sample{
      .dialect = {.separator = separator,
                  .quote = GetCharacter(options, "quote", '"'),
                  .escape = GetCharacter(options, "escape"),
                  .comment = GetCharacter(options, "comment"),
                  .multi_line = GetFlag(options, "multiline").value_or(true),
                  .skips_leading_spaces = GetFlag(options, kLeadingSpaces).value_or(false)}};
  CsvRecords reader(context, path, options, sample.dialect);
  reader.SkipTo(first_line);
  std::map<size_t, size_t> widths;
  size_t bytes = 0;
  try {
    CsvRecord record;
    while (sample.records.size() < kSampleRecords && bytes < kTextBatchBytes &&
           reader.Next(record)) {
      if (std::pair(++widths[record.size()], record.size()) >
          std::pair(sample.agreeing, sample.width)) {
        sample.width = record.size();
        sample.agreeing = widths[record.size()];
      }
      bytes += record.bytes();
      sample.records.push_back(record);
    }
  } catch (const Error& error) {
    if (error.code() != errc::kMalformedRecord) throw;
    sample.failure = error;
  }
  return sample;
}

// Excel's own first line, `sep=;`.
std::optional<char> AnnouncedSeparator(TextInput input) {
  for (const char byte : std::string_view("sep=")) {
    if (!input.TakeIf(byte)) return {};
  }
  const char separator = static_cast<char>(input.Take());
  return input.TakeIf('\r') || input.TakeIf('\n') ? std::optional(separator) : std::nullopt;
}

Sample BestSample(const Subject& file) {
  const auto& [context, path, options, declared] = file;
  const std::optional<char> announced = AnnouncedSeparator({context, path, options});
  const int64_t skipped = GetInteger(options, "skiprows").value_or(announced ? 1 : 0);
  const int64_t first_line = std::min(skipped, INT64_MAX - 1) + 1;
  if (const std::optional<char> given = GetCharacter(options, "sep", announced)) {
    return TakeSample(file, *given, first_line);
  }
  std::vector<Sample> samples;
  for (const char separator : kSeparators) {
    samples.push_back(TakeSample(file, separator, first_line));
  }
  std::ranges::stable_sort(samples, std::greater(), &Sample::Score);
  if (samples[1].Score() > 0 && samples[1].Score() == samples[0].Score()) {
    const std::string first(1, samples[0].dialect.separator);
    const std::string second(1, samples[1].dialect.separator);
    throw Malformed(
        path, samples[0].records[0].line(),
        Format("either {} or {} could be the separator", QuoteString(first), QuoteString(second)))
        .Hint(OptionHint("To choose", "sep", second));
  }
  return std::move(samples[0]);
}

size_t CountFilled(const CsvRecord& record) {
  size_t filled = 0;
  for (size_t i = 0; i < record.size(); ++i) filled += Trim(record[i]).empty() ? 0 : 1;
  return filled;
}

// What speaks for and against the first record being a header, in columns.
struct Evidence {
  size_t names = 0;
  size_t values = 0;
  bool ClearlyHeader() const { return names > 0 && values == 0; }
};

Evidence WeighHeader(const Subject& file, Records records) {
  const auto& [context, path, options, declared] = file;
  Evidence evidence;
  const std::string null_text = GetText(options, "nullvalue").value_or("");
  for (size_t column = 0; column < records[0].size(); ++column) {
    const std::string_view cell = Trim(records[0][column]);
    if (cell.empty() || cell == null_text) continue;
    TypeGuess first;
    first.Add(cell);
    TypeGuess rest;
    for (const CsvRecord& record : records.subspan(1)) {
      if (column < record.size() && record[column] != null_text) rest.Add(record[column]);
    }
    if (declared ? FindColumn(*declared, cell).has_value() : first.IsText() && !rest.IsText()) {
      ++evidence.names;
    } else if (!first.IsText() && (declared || rest.empty() || !rest.IsText())) {
      ++evidence.values;
    }
  }
  return evidence;
}

// Title rows are narrow, or padded with empty cells, and a clear header follows them.
size_t CountTitles(const Subject& file, const Sample& sample) {
  const auto& [context, path, options, declared] = file;
  const Records records = sample.records;
  const auto is_title = [&](const CsvRecord& record) {
    return record.size() < sample.width || CountFilled(record) < std::min<size_t>(2, sample.width);
  };
  const size_t titles = std::ranges::find_if_not(records, is_title) - records.begin();
  if (titles == 0 || titles == records.size() || titles > kMaxTitleRecords) return 0;
  if (WeighHeader(file, records.subspan(titles)).ClearlyHeader()) return titles;
  if (records[0].size() == sample.width &&
      (declared || WeighHeader(file, records).values > 0 || options.contains("header"))) {
    return 0;
  }
  throw Malformed(path, records[0].line(), "cannot tell whether this is a title or a row")
      .Hint(OptionHint("If it is a title", "skipRows", std::to_string(records[titles].line() - 1)) +
            " Otherwise give every row the same columns, or set 'sep' and 'header'.");
}

bool StartsWithHeader(const Subject& file, Records records) {
  const auto& [context, path, options, declared] = file;
  if (const std::optional<bool> given = GetFlag(options, "header")) return *given;
  const Evidence evidence = WeighHeader(file, records);
  if (evidence.names == 0 && (declared || evidence.values > 0)) return false;
  if (declared ? evidence.names < declared->size() : evidence.values > 0) {
    throw Malformed(path, records[0].line(), "cannot tell whether this is a header or a row")
        .Hint(OptionHint("If it is a header", "header", "true") + " If not, use 'false'.");
  }
  if (evidence.names == 0) {
    context.notice(Format("{}: line {} is taken as the header. {}", path, records[0].line(),
                          OptionHint("If it is a row", "header", "false")));
  }
  return true;
}

std::vector<std::string> HeaderOf(Records records) {
  std::vector<std::string> names;
  for (size_t i = 0; i < records[0].size(); ++i) names.emplace_back(Trim(records[0][i]));
  const auto lacks_last = [&](const CsvRecord& record) {
    return record.size() < names.size() || Trim(record[names.size() - 1]).empty();
  };
  while (names.size() > 1 && std::ranges::all_of(records, lacks_last)) names.pop_back();
  return names;
}

// As in `a, b, c`. Spaces before a quote are gone already, and a line may end without its last.
bool PadsSeparators(Records records) {
  size_t padded = 0;
  for (const CsvRecord& record : records) {
    for (size_t i = 1; i < record.size(); ++i) {
      if (record.quoted(i) || record[i].empty()) continue;
      if (!record[i].starts_with(' ')) return false;
      ++padded;
    }
  }
  return padded > 1;
}

bool QuotesEverything(Records records) {
  return std::ranges::all_of(records, [](const CsvRecord& record) {
    return std::ranges::all_of(std::views::iota(size_t{0}, record.size()),
                               [&](size_t i) { return record.quoted(i); });
  });
}

}  // namespace

CsvLayout DetectCsvLayout(const Context& context, const std::string& path,
                          const FileSetSpec& spec) {
  const Properties& options = spec.options;
  const Subject file{context, path, options, spec.fields};
  const Sample sample = BestSample(file);
  if (sample.failure) throw Error(*sample.failure);
  CsvLayout layout{.dialect = sample.dialect};
  Records records = sample.records;
  if (records.empty()) return layout;

  if (!options.contains("skiprows") && GetFlag(options, "header").value_or(true)) {
    records = records.subspan(CountTitles(file, sample));
  }
  layout.width = records[0].size();
  layout.first_line = records[0].line();
  if (records.size() < sample.records.size()) {
    context.notice(
        Format("{}: skipped the title above the header on line {}", path, layout.first_line));
  }
  const bool needs_names = spec.match_by_name && !options.contains("header");
  if (needs_names && WeighHeader(file, records).names == 0) {
    throw Malformed(path, layout.first_line, "this is no header: it names none of the columns")
        .Hint(OptionHint("If the file has no header", "header", "false") +
              " If it comes later, set 'skipRows' to the number of lines above it.");
  }
  if (needs_names || StartsWithHeader(file, records)) layout.header = HeaderOf(records);
  layout.quotes_everything = QuotesEverything(records);
  if (!options.contains(kLeadingSpaces) && PadsSeparators(records)) {
    layout.dialect.skips_leading_spaces = true;
    context.notice(Format("{}: skipped the spaces after the separators. {}", path,
                          OptionHint("To keep them", "ignoreLeadingWhiteSpace", "false")));
  }
  return layout;
}

}  // namespace sandur::files
