#include "contract/check.h"

#include <algorithm>
#include <utility>

#include "command/definitions.h"
#include "command/table_text.h"
#include "contract/draft.h"
#include "contract/line_finder.h"
#include "core/text.h"
#include "io/location.h"
#include "table/files/listing.h"
#include "write/audit.h"

namespace sandur::contract {
namespace {

std::string FormatByName(const Storage& storage, const std::string& location) {
  static const Properties kExtensions = {
      {"csv", "csv"},    {"tsv", "csv"},     {"txt", "csv"},        {"json", "json"},
      {"jsonl", "json"}, {"ndjson", "json"}, {"parquet", "parquet"}};
  for (const files::ListedFile& file : files::ListFiles(storage, location).files) {
    const std::vector<std::string> parts = Split(ToLower(BaseName(file.path)), '.');
    for (size_t i = parts.size() - 1; i > 0; --i) {
      if (const std::optional<std::string> format = GetText(kExtensions, parts[i])) return *format;
    }
  }
  throw Error(errc::kInvalidArgument, Format("cannot tell the format of {} by its name", location))
      .Hint("Give --data-format csv, json or parquet.");
}

command::Target FindData(const command::Transaction& transaction, const ContractData& data) {
  const Context& context = transaction.context();
  const std::string& text = data.path_or_table;
  const std::string location = AbsoluteLocation(text);
  const std::optional<FileInfo> found =
      text.contains('`') ? std::nullopt : context.storage->Stat(location);
  if (text.contains('`') || (!found && text.find_first_of("/*?[{- ") == std::string::npos)) {
    const command::Target named =
        command::FindTarget(transaction.workspace(), sql::ParseName(text));
    if (named.table || named.files) return named;
    throw Error(errc::kTableOrViewNotFound,
                Format("there is no file, folder or table named {}", text));
  }
  for (const char* format : {"delta", "iceberg"}) {
    if (!found || !found->is_directory) break;
    std::shared_ptr<Table> table = OpenTableByPath(context, format, location);
    if (table->LoadLatest()) return {.parts = {format, location}, .table = std::move(table)};
  }
  const std::string format =
      data.format.empty() ? FormatByName(*context.storage, location) : ToLower(data.format);
  return {.parts = {format, location},
          .files = FileSourceSpec{.format = format, .location = location}};
}

// Text is parsed as the contract's types, as COPY INTO would parse it.
RowSourcePtr Open(command::Transaction& transaction, const ContractData& data, const Schema& schema,
                  OnBadValue on_bad_value) {
  command::Target target = FindData(transaction, data);
  if (!target.files && !data.options.empty())
    throw Error(errc::kInvalidArgument,
                Format("{} is a table, so it takes no options", data.path_or_table));
  if (target.files) {
    FileSourceSpec& files = *target.files;
    for (const auto& [key, value] : command::LowerKeys(data.options)) files.options[key] = value;
    files.on_bad_value = std::move(on_bad_value);
    if (!files.fields && files.format != "parquet") {
      files.fields = schema.fields;
      files.match_by_name = true;
    }
  }
  return transaction.Read(target).source;
}

void ReportColumns(const Context& context, const Schema& schema, const std::vector<Field>& given,
                   const LineFinder& lines, DataReport& report) {
  for (const Field& field : schema.fields) {
    if (IndexOfName(given, field.name)) continue;
    if (field.nullable || command::DefaultSql(field) || field.generated_sql || field.identity) {
      context.notice(
          Format("The data has no column `{}`, which the contract does not require.", field.name));
      continue;
    }
    report.violations.push_back(
        {.rule = "missing-column",
         .column = QuoteName(field.name),
         .message = Format("`{}` is NOT NULL, but the data lacks it", field.name),
         .rows = report.rows,
         .line = lines.LineOf({field.name})});
  }
  for (const Field& field : given) {
    if (IndexOfName(schema.fields, field.name)) continue;
    const std::vector<std::string> close = ClosestNames(field.name, NamesOf(schema.fields));
    report.violations.push_back(
        {.rule = "unknown-column",
         .column = QuoteName(field.name),
         .message = Format("the data has `{}`, but the contract does not", field.name),
         .rows = report.rows,
         .hint = close.empty() ? "" : Format("Did you mean `{}`?", close[0]),
         .line = lines.LineOf({})});
  }
}

std::string CodeOf(write::BrokenRule::Kind kind) {
  using enum write::BrokenRule::Kind;
  switch (kind) {
    case kType:
      return "wrong-type";
    case kNotNull:
      return "null-value";
    case kLength:
      return "too-long";
    case kCheck:
      return "failed-constraint";
    case kGenerated:
      return "wrong-generated-value";
  }
  std::unreachable();
}

}  // namespace

DataReport Check(command::Transaction& transaction, Contract contract, const ContractData& data) {
  TakeRefusedProperties(transaction, contract);
  SnapshotPtr draft;
  try {
    draft = DraftTable(transaction, contract);
  } catch (const Error& error) {
    throw contract.Blame(error);
  }
  StagedFiles none(transaction.context(), draft->state().location);
  const write::WriteContext write = transaction.BeginWrite(contract.target, draft, none);
  std::optional<write::Audit> audit;
  const RowSourcePtr source = Open(transaction, data, draft->schema(),
                                   [&](const std::string& column, size_t row, const Error& error) {
                                     audit->NoteBadValue(column, row, error);
                                   });
  std::vector<Field> given = source->schema().fields;
  given.resize(given.size() - source->hidden_columns());
  audit.emplace(write, given, transaction.PolicyFor(*draft));
  audit->Read(*source);

  DataReport report{.file = contract.path, .data = data.path_or_table, .rows = audit->row_count()};
  const LineFinder lines(contract);
  ReportColumns(transaction.context(), draft->schema(), given, lines, report);
  for (const write::BrokenRule& rule : audit->Broken()) {
    report.violations.push_back(
        {.rule = CodeOf(rule.kind),
         .column = rule.kind == write::BrokenRule::Kind::kCheck ? "" : QuotePath(rule.subject),
         .message = rule.message,
         .rows = rule.rows,
         .samples = rule.samples,
         .hint = rule.hint,
         .line = lines.LineOf(rule.subject)});
  }
  return report;
}

}  // namespace sandur::contract
