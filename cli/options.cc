#include "options.h"

#include <CLI/CLI.hpp>
#include <sstream>

#include "input.h"
#include "text.h"

namespace sandur::cli {
namespace {

constexpr const char* kExamples =
    R"(With no -e, -f or subcommand, statements are read from standard input: as a shell
if that is a terminal.

Examples:
  sandur -e "CREATE TABLE t (id INT, name STRING) USING iceberg"
  sandur -e "INSERT INTO t VALUES (1, 'Ada'); SELECT * FROM t"
  sandur --define day=2025-06-01 -f nightly.sql
  sandur --format csv --output t.csv -e 'SELECT * FROM delta.`/data/t`'
  sandur files t

Exit status: 0 success, 1 failure, 2 bad usage.
)";

using Pairs = std::map<std::string, std::string>;

void AddPairsOption(CLI::App& app, const std::string& flag, const std::string& form, Pairs& pairs,
                    const std::string& description) {
  const auto add = [&pairs, flag, form](const std::string& pair) {
    const size_t equals = pair.find('=');
    if (equals == 0 || equals == std::string::npos) {
      throw CLI::ValidationError(flag, "expected " + form + ", not '" + pair + "'");
    }
    pairs[pair.substr(0, equals)] = pair.substr(equals + 1);
  };
  app.add_option_function<std::string>(flag, add, description)->type_name(form)->trigger_on_parse();
}

// Keys that are already in `conf` keep their values.
void AddPropertiesFile(const std::string& path, Pairs& conf) {
  std::string text;
  InputFile file(path);
  while (const std::optional<std::string_view> chunk = file.Read()) text += *chunk;
  if (text.starts_with("\ufeff")) text.erase(0, 3);

  Pairs found;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    const std::string_view entry = Trimmed(line);
    if (entry.empty() || entry[0] == '#' || entry[0] == '!') continue;
    const size_t key_end = std::min(entry.find_first_of("= \t"), entry.size());
    std::string_view value = Trimmed(entry.substr(key_end));
    if (value.starts_with('=')) value = Trimmed(value.substr(1));
    found[std::string(entry.substr(0, key_end))] = value;
  }
  conf.merge(found);
}

void AddFormatOption(CLI::App& app, OutputFormat& format) {
  const auto choose = [&format](const std::string& name) {
    static const std::map<std::string, OutputFormat> kFormats = {
        {"table", OutputFormat::kTable},
        {"csv", OutputFormat::kCsv},
        {"jsonl", OutputFormat::kJsonl},
        {"parquet", OutputFormat::kParquet}};
    const auto found = kFormats.find(name);
    if (found == kFormats.end()) {
      throw CLI::ValidationError("--format", "expected table, csv, jsonl or parquet");
    }
    format = found->second;
  };
  app.add_option_function<std::string>("--format", choose, "table (default), csv, jsonl or parquet")
      ->type_name("FORMAT");
}

void CheckCombination(const Options& options) {
  if (options.files_of && (options.sql || options.script)) {
    throw CLI::ValidationError("files cannot be combined with -e or -f");
  }
  if (options.files_of && options.format != OutputFormat::kTable) {
    throw CLI::ValidationError("files prints a tree, so it takes no --format");
  }
  if (options.format == OutputFormat::kParquet && !options.output) {
    throw CLI::ValidationError("--format parquet needs --output FILE");
  }
}

}  // namespace

std::variant<Options, ExitStatus> ParseOptions(int argc, const char* const* argv) {
  Options options;
  std::optional<std::string> properties_file;
  CLI::App app("Runs Spark SQL on Apache Iceberg and Delta Lake tables.", "sandur");
  const auto add_text = [](CLI::App& to, const std::string& flag, const std::string& form,
                           std::optional<std::string>& target, const std::string& description) {
    const auto set = [&target](const std::string& value) { target = value; };
    return to.add_option_function<std::string>(flag, set, description)->type_name(form);
  };
  app.set_version_flag("--version", "sandur " + std::string(Version()));
  app.fallthrough()->require_subcommand(0, 1);
  app.get_formatter()->enable_footer_formatting(false);

  CLI::Option* sql = add_text(app, "-e", "SQL", options.sql, "Run these statements");
  add_text(app, "-f", "FILE", options.script, "Run the statements in a file")->excludes(sql);
  app.add_option("--warehouse", options.session.warehouse,
                 "Where tables live; by default $SANDUR_WAREHOUSE, then ./sandur-warehouse")
      ->type_name("DIR");
  AddPairsOption(app, "--conf", "KEY=VALUE", options.session.conf, "A setting; may be repeated");
  add_text(app, "--properties-file", "FILE", properties_file, "Settings, one a line");
  AddPairsOption(app, "--define", "NAME=VALUE", options.session.variables,
                 "The value of ${NAME}; may be repeated");
  AddFormatOption(app, options.format);
  add_text(app, "--output", "FILE", options.output, "Write the rows to a file");
  app.add_flag("--read-only", options.session.read_only, "Refuse every statement that writes");

  CLI::App* files = app.add_subcommand("files", "Show a table's folder, and which files are live");
  add_text(*files, "table", "TABLE", options.files_of, "A table's name, as in SQL")->required();
  app.footer(kExamples);

  try {
    app.parse(argc, argv);
    CheckCombination(options);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kSuccess : kBadUsage;
  }
  if (properties_file) AddPropertiesFile(*properties_file, options.session.conf);
  return options;
}

}  // namespace sandur::cli
