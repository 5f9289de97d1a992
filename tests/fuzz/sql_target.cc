#include "fuzz/sql_target.h"

#include <map>
#include <stdexcept>

#include "analyzer/determinism.h"
#include "analyzer/merge.h"
#include "analyzer/plan_text.h"
#include "analyzer/types.h"
#include "core/text.h"
#include "fuzz/sql_values.h"
#include "sandur/script.h"
#include "sql/parser.h"

namespace sandur::fuzz {
namespace {

using analyzer::Relation;
using Views = std::map<std::string, std::shared_ptr<const analyzer::ViewQuery>>;

// The first are named as in tests/conformance/queries.
constexpr std::string_view kEveryType = R"(CREATE TABLE t (
    id INT NOT NULL, i INT, j INT, y TINYINT, h SMALLINT, l BIGINT, m DECIMAL(10,3), d DOUBLE,
    f FLOAT, b BOOLEAN, s STRING, t STRING, n STRING, `when` STRING, dt DATE, ts TIMESTAMP,
    ntz TIMESTAMP_NTZ, a ARRAY<INT>, k MAP<STRING, INT>, r STRUCT<x: INT, y: STRING>,
    big DECIMAL(38,0), tiny DECIMAL(38,38), bin BINARY, ch CHAR(3), vc VARCHAR(3) DEFAULT 'x',
    words ARRAY<STRING>, deep ARRAY<STRUCT<p: MAP<INT, ARRAY<DOUBLE>>, q: DATE NOT NULL>>,
    twice BIGINT GENERATED ALWAYS AS (i * 2L)))";

class Unreadable final : public RowSource {
 public:
  Unreadable(std::vector<Field> fields, size_t hidden)
      : schema_(Schema::Numbered(std::move(fields))), hidden_(hidden) {}

  const Schema& schema() const override { return schema_; }
  size_t hidden_columns() const override { return hidden_; }
  std::optional<int64_t> CountRows(const Predicate& filter) const override {
    return filter.op == Predicate::Op::kTrue ? std::optional<int64_t>(0) : std::nullopt;
  }
  ScanPtr Plan(const ScanRequest& /*request*/) const override {
    throw std::logic_error("the analyzer read rows");
  }

 private:
  Schema schema_;
  size_t hidden_;
};

RowSourcePtr TableOf(std::vector<Field> fields) {
  CheckUniqueNames(fields);
  EditFields(fields, [](const Field& field) {
    if (field.type.kind == TypeKind::kNull || analyzer::IsInterval(field.type))
      throw analyzer::Unsupported("this type in a table");
  });
  fields.push_back({"_file", Type::Of(TypeKind::kString)});
  fields.push_back({"_pos", Type::Of(TypeKind::kLong)});
  return SchemaOnly(std::move(fields), 2);
}

RowSourcePtr EveryType() {
  using enum TypeKind;
  std::vector<Field> fields = std::get<sql::CreateTable>(sql::ParseStatement(kEveryType)).columns;
  fields.append_range(std::vector<Field>{{"u", Type::Of(kUuid)},
                                         {"fx", {.kind = kFixed, .length = 2}},
                                         {"tm", Type::Of(kTime)},
                                         {"ns", Type::Of(kTimestampNanos)},
                                         {"ns_ntz", Type::Of(kTimestampNtzNanos)},
                                         {"v", Type::Of(kVariant)}});
  return TableOf(std::move(fields));
}

std::shared_ptr<const Settings> InZone(const char* zone) {
  return std::make_shared<const Settings>(Properties{{"spark.sql.session.timeZone", zone}});
}

class Script {
 public:
  explicit Script(size_t seed) : values_(seed) {
    static const std::array zones = {InZone("UTC"), InZone("America/Los_Angeles")};
    environment_ = {
        .find_relation = [this](const auto& name, const auto&) { return Find(name, views_); },
        .find_changes = [this](const auto& name, auto&&...) { return Target(name, {}); },
        .settings = zones.at(seed % 2),
        .parameters = {{int64_t{1}, std::string("t")},
                       {{"n", 2.5}, {"day", SqlLiteral{"DATE '2024-02-29'"}}}},
        .now_micros = 1'700'000'000'000'000,
        .current_catalog = "spark_catalog",
        .current_namespace = "default"};
  }

  void Run(const std::string& text) {
    try {
      std::visit(*this, sql::ParseStatement(text, &environment_.parameters));
    } catch (const Error& error) {
      throw error.In(text);
    }
  }

  template <typename Other>
  void operator()(const Other& /*parsed*/) {}

  void operator()(const sql::Explain& explain) { std::visit(*this, explain.statement); }
  void operator()(const sql::QueryStatement& statement) { Output(*statement.query); }
  void operator()(const sql::DescribeQuery& statement) { Output(*statement.query); }

  void operator()(const sql::CreateView& create) {
    // It keeps the views that it saw, so that none can read itself.
    analyzer::Environment inside = environment_;
    inside.find_relation = [this, seen = views_](const sql::Name& name, const auto&) {
      return Find(name, seen);
    };
    const auto view =
        std::make_shared<const analyzer::ViewQuery>(create.query, inside, Output(*create.query));
    views_[FoldCase(create.name.text)] = view;
  }

  void operator()(const sql::CreateTable& create) {
    const RowSourcePtr table = TableOf(create.query ? Output(*create.query) : create.columns);
    tables_[FoldCase(create.table.parts.back())] = table;
    for (const sql::CheckDefinition& check : create.checks) {
      analyzer::ReferencedFields(table->schema(), check.sql);
      Use(analyzer::AnalyzeViolations(environment_, table, check.sql));
    }
  }

  void operator()(const sql::Insert& insert) {
    const Relation table = Target(insert.table, {});
    const std::vector<Field>& fields = table.source->schema().fields;
    Use(analyzer::AnalyzeInsert(environment_, *insert.source,
                                {.table = "the table",
                                 .fields = {fields.begin(), fields.end() - 2},
                                 .policy = Policy(),
                                 .columns = &insert.columns,
                                 .by_name = insert.by_name,
                                 .constants = &insert.static_partitions}));
    if (!insert.overwrite && !insert.replace_where) return;
    Change({table, {}, insert.replace_where.get(), &insert.static_partitions});
  }

  void operator()(const sql::Update& update) {
    Change({Target(update.table, update.alias), update.with, update.where.get(), nullptr,
            &update.assignments, Policy()});
  }

  void operator()(const sql::Delete& remove) {
    Change({Target(remove.table, remove.alias), remove.with, remove.where.get()});
  }

  void operator()(const sql::Merge& merge) {
    const analyzer::MergeSource source = analyzer::AnalyzeMergeSource(environment_, merge);
    const auto summarise = [&](const analyzer::Query& keys) {
      std::vector<analyzer::KeyValues> found;
      for (const Field& key : keys.output) {
        const Value value = values_.Of(key.type).value;
        found.push_back(IsNull(value) ? analyzer::KeyValues{.has_null = true}
                                      : analyzer::KeyValues{{value}});
      }
      return found;
    };
    const auto [edits, inserts, matches, filter] =
        analyzer::AnalyzeMerge(environment_, {merge, Target(merge.table, merge.alias), source,
                                              SchemaOnly(source.query.output), Policy(),
                                              merge.schema_evolution, summarise});
    if (edits) Use(edits->query);
    if (inserts) Use(*inserts);
  }

 private:
  Relation Target(const sql::Name& name, const std::optional<sql::Identifier>& alias) const {
    static const RowSourcePtr every_type = EveryType();
    const auto table = tables_.find(FoldCase(name.parts.back()));
    return {table == tables_.end() ? every_type : table->second,
            alias ? std::vector{alias->text} : name.parts};
  }

  Relation Find(const sql::Name& name, const Views& views) const {
    const auto view = views.find(FoldCase(name.parts.back()));
    return view == views.end() ? Target(name, {}) : Relation{nullptr, name.parts, view->second};
  }

  analyzer::AssignmentPolicy Policy() {
    return values_.OneIn(4) ? analyzer::AssignmentPolicy::kStrict
                            : analyzer::AssignmentPolicy::kAnsi;
  }

  std::vector<Field> Output(const sql::Query& syntax) {
    const analyzer::Query query = analyzer::AnalyzeQuery(environment_, syntax);
    Use(query);
    return query.output;
  }

  void Change(const analyzer::RowChange& change) {
    Use(analyzer::AnalyzeRowChange(environment_, change).query);
  }

  void Use(const analyzer::Query& query) {
    analyzer::PlanText(query);
    analyzer::FindChance(query);
    RunKernels(*query.plan, values_);
  }

  EdgeValues values_;
  analyzer::Environment environment_;
  std::map<std::string, RowSourcePtr> tables_;
  Views views_;
};

std::optional<std::string> Variable(const std::string& name) {
  return name == "format" ? "iceberg" : "";
}

}  // namespace

RowSourcePtr SchemaOnly(std::vector<Field> fields, size_t hidden_columns) {
  return std::make_shared<Unreadable>(std::move(fields), hidden_columns);
}

void AnalyzeScript(std::string_view script, Steps& steps) {
  ScriptSplitter splitter;
  std::vector<ScriptStatement> statements = splitter.Feed(script);
  statements.append_range(splitter.Finish());
  Script session(std::hash<std::string_view>()(script));
  for (const ScriptStatement& statement : statements)
    steps.Try([&] { session.Run(sql::SubstituteVariables(statement.text, Variable)); });
}

}  // namespace sandur::fuzz
