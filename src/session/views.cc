#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <numeric>

#include "command/definitions.h"
#include "command/view.h"
#include "command/write_rows.h"
#include "core/text.h"
#include "io/location.h"
#include "sandur/view.h"
#include "session/output_cell.h"
#include "session/schema_json.h"
#include "session/session_state.h"
#include "session/streams.h"
#include "sql/parser.h"
#include "table/function_scan.h"

namespace sandur {

struct View::State {
  command::ViewPtr view;
};

namespace {

using command::Outcome;
using command::Transaction;
using command::Workspace;

View Public(command::ViewPtr view) {
  return View(std::make_shared<const View::State>(std::move(view)));
}

View Define(Workspace& workspace, const sql::QueryPtr& query, const Parameters& parameters,
            command::ViewsByName inputs) {
  Transaction transaction(workspace, parameters);
  return Public(command::Share(command::ViewOfQuery(transaction, query, std::move(inputs))));
}

Outcome Start(Workspace& workspace, const command::ViewPtr& view) {
  return command::Execute(workspace, {}, [&](Transaction& transaction) {
    const analyzer::Query query =
        analyzer::AnalyzeRelation(transaction.environment(), command::ReadView(transaction, view));
    return Outcome{.fields = query.output, .rows = workspace.engine().Run(query)};
  });
}

std::vector<Batch> Drain(const Workspace& workspace, BatchReader& rows) {
  std::vector<Batch> batches;
  while (Batch batch = rows.Next()) {
    workspace.context().cancellation->Check();
    if (batch->num_rows() > 0) batches.push_back(std::move(batch));
  }
  return batches;
}

View InMemory(const Workspace& workspace, const std::vector<Field>& fields, BatchReader& rows) {
  std::vector<Batch> batches = Drain(workspace, rows);
  for (const Batch& batch : batches) {
    for (int i = 0; i < batch->num_columns(); ++i) {
      if (fields[i].nullable || batch->column(i)->null_count() == 0) continue;
      throw Error(errc::kNotNullConstraintViolation,
                  Format("the column `{}` is not nullable, but holds NULL", fields[i].name));
    }
  }
  return Public(command::ViewOfSource(MemorySource(fields, std::move(batches))));
}

template <typename Parse>
auto Parsed(std::string_view text, Parse parse) {
  try {
    return WithAmpleStack([&] { return parse(text); });
  } catch (...) {
    throw CurrentError().In(std::string(text));
  }
}

}  // namespace

std::string View::SchemaJson() const {
  return WithAmpleStack([&] { return SparkJson(Type::Struct(state_->view->columns)); });
}

DeferredResult Views::Sql(std::string_view statement, const Parameters& parameters,
                          const Properties& variables) {
  return session_.Call(std::string(statement), [&](std::string& text) -> DeferredResult {
    Workspace& workspace = session_.workspace;
    text = session_.Substitute(statement, variables);
    const sql::Statement parsed = sql::ParseStatement(text, &parameters);
    if (const auto* query = std::get_if<sql::QueryStatement>(&parsed))
      return {.rows = Define(workspace, query->query, parameters, {})};
    const Outcome outcome = command::Execute(workspace, parsed, parameters);
    if (!outcome.rows) return {.summary = outcome.summary};
    return {.rows = Public(command::ViewOfSource(
                MemorySource(outcome.fields, Drain(workspace, *outcome.rows))))};
  });
}

View Views::Query(std::string_view query, const std::map<std::string, View>& inputs) {
  return session_.Call(std::string(query), [&](std::string& text) {
    const sql::Statement parsed = sql::ParseStatement(text);
    const auto* statement = std::get_if<sql::QueryStatement>(&parsed);
    if (statement == nullptr) throw Error(errc::kInvalidArgument, "the statement is not a query");
    command::ViewsByName by_name;
    for (const auto& [name, input] : inputs) by_name[FoldCase(name)] = input.state_->view;
    return Define(session_.workspace, statement->query, {}, std::move(by_name));
  });
}

View Views::Hold(ArrowStream rows) {
  return session_.Call("", [&](std::string&) {
    const RowSourcePtr source = ImportRows(std::move(rows));
    const std::vector<Field>& fields = source->schema().fields;
    ScanRequest everything{.columns = std::vector<size_t>(fields.size())};
    std::ranges::iota(everything.columns, 0);
    return InMemory(session_.workspace, fields, *source->Plan(everything)->Open(0));
  });
}

View Views::Stream(ArrowStream rows) {
  return session_.Call(
      "", [&](std::string&) { return Public(command::ViewOfSource(ImportRows(std::move(rows)))); });
}

View Views::Open(const LooseFiles& files) {
  return session_.Call("", [&](std::string&) {
    FileSourceSpec spec{.format = ToLower(files.format),
                        .location = AbsoluteLocation(files.path),
                        .options = command::LowerKeys(files.options)};
    if (!IsFileFormat(spec.format)) {
      throw Error(errc::kUnsupportedFeature, Format("cannot read {} files", files.format))
          .Hint("The formats are iceberg, delta, parquet, csv and json.");
    }
    if (files.columns_like) spec.fields = files.columns_like->state_->view->columns;
    return Public(command::ViewOfSource(OpenFileSource(session_.workspace.context(), spec)));
  });
}

View Views::Convert(const View& view, const View& like) {
  return session_.Call("", [&](std::string&) {
    Workspace& workspace = session_.workspace;
    Transaction transaction(workspace, {});
    const analyzer::Query query = analyzer::AnalyzeInsert(
        transaction.environment(), command::ReadView(transaction, view.state_->view),
        {.table = "the schema",
         .fields = like.state_->view->columns,
         .policy = analyzer::AssignmentPolicy::kStrict});
    return InMemory(workspace, query.output, *workspace.engine().Run(query));
  });
}

void Views::Name(const View& view, const std::string& name, bool replace) {
  session_.Call("", [&](std::string&) {
    command::NameView(session_.workspace, name, view.state_->view, replace);
  });
}

Result Views::Read(const View& view) {
  return session_.Call("", [&](std::string&) {
    return session_.ResultOf(Start(session_.workspace, view.state_->view), "");
  });
}

Result Views::Collect(const View& view) {
  return session_.Call("", [&](std::string&) {
    Outcome outcome = Start(session_.workspace, view.state_->view);
    outcome.rows =
        ReaderOf([batches = Drain(session_.workspace, *outcome.rows), next = size_t{0}]() mutable {
          return next < batches.size() ? std::move(batches[next++]) : nullptr;
        });
    return session_.ResultOf(std::move(outcome), "");
  });
}

std::vector<std::vector<std::string>> Views::Texts(const View& view) {
  return session_.Call("", [&](std::string&) {
    const Outcome outcome = Start(session_.workspace, view.state_->view);
    const TimeZone& zone = session_.workspace.context().settings->time_zone();
    std::vector<std::vector<std::string>> rows;
    while (const Batch batch = outcome.rows->Next()) {
      const arrow::ArrayVector& columns = batch->columns();
      for (int64_t row = 0; row < batch->num_rows(); ++row) {
        std::vector<std::string>& texts = rows.emplace_back(columns.size());
        for (size_t i = 0; i < columns.size(); ++i)
          AppendText({*columns[i], row, outcome.fields[i].type, zone}, texts[i], "NULL");
      }
    }
    return rows;
  });
}

WriteSummary Views::Write(const View& view, const WriteTarget& target, WriteMode mode,
                          const WriteOptions& options) {
  return session_.Call("", [&](std::string&) {
    const auto write = [&](Transaction& transaction) {
      return Outcome{.summary =
                         command::WriteRows(transaction, view.state_->view, target, mode, options)};
    };
    return *command::Execute(session_.workspace, {}, write).summary;
  });
}

std::string TypeJson(std::string_view type) {
  return Parsed(type, [](auto whole) { return SparkJson(sql::ParseType(whole)); });
}

void CheckExpression(std::string_view text) {
  Parsed(text, [](auto whole) { sql::ParseExpression(whole); });
}

void CheckSelectItem(std::string_view text) {
  Parsed(text, [](auto whole) { sql::ParseSelectItem(whole); });
}

}  // namespace sandur
