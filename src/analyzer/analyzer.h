#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/settings.h"
#include "sandur/session.h"
#include "table/row_source.h"
#include "table/table.h"

namespace sandur::sql {
struct Assignment;
struct Expr;
struct Name;
struct Query;
}  // namespace sandur::sql

namespace sandur::analyzer {

struct ViewQuery;

struct Relation {
  RowSourcePtr source;
  // Any suffix of it may qualify a column: {"spark_catalog", "db", "t"}.
  std::vector<std::string> qualifier{};
  // In place of `source`. Without a qualifier, its columns keep those that they have inside.
  std::shared_ptr<const ViewQuery> view{};
};

// What one statement's names and functions can see.
struct Environment {
  // Throws if there is no such relation. The same name always gives the same version.
  std::function<Relation(const sql::Name&, const std::optional<AsOf>&)> find_relation{};
  // For table_changes: the table's name as text, and the first and last version.
  std::function<Relation(const sql::Name&, const AsOf&, const std::optional<AsOf>&)> find_changes{};
  std::shared_ptr<const Settings> settings{};
  Parameters parameters{};
  // The statement's one reading of the clock.
  int64_t now_micros = 0;
  std::string current_catalog{};
  std::string current_namespace{};
};

// A query that is analysed afresh wherever it is used, with names and parameters of its own.
struct ViewQuery {
  std::shared_ptr<const sql::Query> query;
  Environment environment;
  // Those that it had when it was defined. Others are left out.
  std::vector<Field> columns;
};

struct ScanBinding {
  RowSourcePtr source;
  ScanRequest request;
};

struct Plan;

// A query with every name and type resolved. It holds nothing of the syntax tree.
struct Query {
  std::shared_ptr<const Plan> plan;
  // Columns read straight from a source keep their comment and metadata.
  std::vector<Field> output{};
  // Each use of a source, with the columns and filter pushed down to it.
  std::vector<ScanBinding> scans{};
  // It only filters and projects scans[0], so it can be run on each split separately.
  bool row_by_row = false;
};

Query AnalyzeQuery(const Environment& environment, const sql::Query& query);
// SELECT * of it.
Query AnalyzeRelation(const Environment& environment, const Relation& relation);

enum class AssignmentPolicy {
  // ANSI store assignment; a string literal may also fill a date or timestamp.
  kAnsi,
  // Only conversions that can change no value.
  kStrict,
};

// Where the rows of an INSERT go.
struct InsertTarget {
  // For messages.
  std::string table;
  std::vector<Field> fields;
  AssignmentPolicy policy = AssignmentPolicy::kAnsi;
  // The statement's column list, if it has one.
  const std::vector<sql::Name>* columns = nullptr;
  // Match the source's columns, and struct fields, by name instead of position.
  bool by_name = false;
  // PARTITION (p = 1): columns that take a constant instead of a source column.
  const std::vector<sql::Assignment>* constants = nullptr;
};

// The output is exactly the target's fields. Omitted columns get their default or generated value,
// else NULL. NOT NULL, lengths and constraints are checked later, on values.
Query AnalyzeInsert(const Environment& environment, const sql::Query& source,
                    const InsertTarget& target);
Query AnalyzeInsert(const Environment& environment, const Relation& source,
                    const InsertTarget& target);
Query AnalyzeInsert(const Environment& environment, const RowSourcePtr& source,
                    const InsertTarget& target);

// The visible columns of the rows of `source` for which a stored condition, such as a CHECK
// constraint, is not TRUE. Refuses subqueries, aggregates and functions that are not deterministic.
Query AnalyzeViolations(const Environment& environment, const RowSourcePtr& source,
                        const std::string& condition_sql);

// The fields of `schema` that a stored expression reads: for `a.b`, only `b`.
std::vector<FieldId> ReferencedFields(const Schema& schema, const std::string& expression_sql);

}  // namespace sandur::analyzer
