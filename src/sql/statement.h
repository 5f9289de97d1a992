#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sql/alter_table.h"
#include "sql/maintenance.h"
#include "sql/query.h"

// The syntax tree of statements.
namespace sandur::sql {

struct QueryStatement {
  QueryPtr query;
};

struct CreateNamespace {
  Name name;
  bool if_not_exists = false;
  std::optional<std::string> comment{};
  std::optional<std::string> location{};
  Properties properties{};
};

struct DropNamespace {
  Name name;
  bool if_exists = false;
  bool cascade = false;
};

// USE [NAMESPACE | CATALOG] name, and SET CATALOG.
struct Use {
  enum class Kind { kAny, kNamespace, kCatalog };
  Name name;
  Kind kind = Kind::kAny;
};

struct DescribeNamespace {
  Name name;
  bool extended = false;
};

// In SHOW statements a pattern is Spark's: `*` is any text, `|` separates choices, case is ignored.
struct ShowCatalogs {
  std::optional<std::string> pattern{};
};

struct ShowCurrentNamespace {};

struct ShowNamespaces {
  std::optional<Name> parent{};
  std::optional<std::string> pattern{};
};

struct ShowTables {
  std::optional<Name> parent{};
  std::optional<std::string> pattern{};
};

struct ShowViews {
  std::optional<std::string> pattern{};
};

// CREATE [OR REPLACE] TEMPORARY VIEW. A column list arrives inside `query`.
struct CreateView {
  Identifier name;
  bool replace = false;
  QueryPtr query{};
};

struct DropView {
  Name name;
  bool if_exists = false;
};

struct CreateTable {
  enum class Mode { kCreate, kCreateIfNotExists, kReplace, kCreateOrReplace };
  Name table;
  Mode mode = Mode::kCreate;
  bool external = false;
  // Without ids. Typed columns of PARTITIONED BY come last, and are in `partitioning` too.
  std::vector<Field> columns{};
  std::vector<RenamedFrom> renames{};
  std::vector<CheckDefinition> checks{};
  // USING, in lower case.
  std::optional<Identifier> provider{};
  Properties options{};
  std::vector<PartitionTransform> partitioning{};
  std::optional<std::string> comment{};
  std::optional<std::string> location{};
  Properties properties{};
  // Optional: AS SELECT. Then there are no `columns`.
  QueryPtr query{};
};

struct DropTable {
  Name table;
  bool if_exists = false;
  bool purge = false;
};

// ALTER TABLE ... RENAME TO.
struct RenameTable {
  Name table;
  Name new_name;
};

struct TruncateTable {
  Name table;
};

// A WITH before INSERT arrives inside `source`.
struct Insert {
  Name table;
  QueryPtr source{};
  bool overwrite = false;
  // PARTITION (a = 1, b): `a` is static and `b` dynamic.
  std::vector<Assignment> static_partitions{};
  std::vector<Name> dynamic_partitions{};
  // Empty without a column list.
  std::vector<Name> columns{};
  bool by_name = false;
  bool schema_evolution = false;
  // Optional, with its text as written.
  ExprPtr replace_where{};
  std::string replace_where_sql{};
};

struct CopyInto {
  Name table;
  std::string location{};
  // FILEFORMAT, in lower case.
  Identifier format{};
  Properties format_options{};
  Properties copy_options{};
};

struct Update {
  Name table;
  std::optional<Identifier> alias{};
  std::vector<Assignment> assignments{};
  // Optional, with its text as written.
  ExprPtr where{};
  std::string where_sql{};
  std::vector<CommonTable> with{};
};

struct Delete {
  Name table;
  std::optional<Identifier> alias{};
  // Optional, with its text as written.
  ExprPtr where{};
  std::string where_sql{};
  std::vector<CommonTable> with{};
};

struct MergeClause {
  // In the order in which they must be written.
  enum class When { kMatched, kNotMatched, kNotMatchedBySource };
  enum class Action { kUpdate, kDelete, kInsert };

  When when = When::kMatched;
  // Optional, with its text as written.
  ExprPtr condition{};
  std::string condition_sql{};
  Action action = Action::kDelete;
  // SET * or INSERT *.
  bool star = false;
  // An INSERT's columns and values arrive paired.
  std::vector<Assignment> assignments{};
  Span span{};
};

struct Merge {
  Name table;
  std::optional<Identifier> alias{};
  // SELECT * of what follows USING.
  QueryPtr source{};
  // Its alias, or else its table's name. May be empty.
  std::vector<std::string> source_qualifier{};
  ExprPtr on{};
  std::string on_sql{};
  std::vector<MergeClause> clauses{};
  bool schema_evolution = false;
  std::vector<CommonTable> with{};
};

// SET key = value. SET TIME ZONE arrives as spark.sql.session.timeZone.
struct SetSetting {
  std::string key;
  std::string value;
};

// SET, or SET key.
struct ShowSettings {
  std::optional<std::string> key{};
};

// RESET, or RESET key.
struct ResetSettings {
  std::optional<std::string> key{};
};

struct DescribeTable {
  Name table;
  // EXTENDED or FORMATTED.
  bool extended = false;
  std::optional<Name> column{};
};

struct DescribeDetail {
  Name table;
};

struct DescribeHistory {
  Name table;
  std::optional<int64_t> limit{};
};

struct DescribeMapping {
  Name table;
};

struct DescribeQuery {
  QueryPtr query;
};

struct ShowCreateTable {
  Name table;
};

// The namespace of SHOW COLUMNS IN t IN db is part of `table`.
struct ShowColumns {
  Name table;
};

struct ShowTableProperties {
  Name table;
  std::optional<std::string> key{};
};

struct ShowFunctions {
  // SHOW USER FUNCTIONS, of which there are none.
  bool only_users = false;
  std::optional<std::string> pattern{};
};

struct DescribeFunction {
  Name function;
};

struct Explain {
  std::variant<QueryStatement, Insert, Update, Delete, Merge, CreateTable, CopyInto, Optimize,
               Erase>
      statement;
};

using Statement =
    std::variant<QueryStatement, CreateNamespace, DropNamespace, Use, DescribeNamespace,
                 ShowCatalogs, ShowCurrentNamespace, ShowNamespaces, ShowTables, CreateTable,
                 DropTable, RenameTable, TruncateTable, AlterTable, Insert, CopyInto, Update,
                 Delete, Merge, SetSetting, ShowSettings, ResetSettings, DescribeTable,
                 DescribeDetail, DescribeHistory, DescribeMapping, DescribeQuery, ShowCreateTable,
                 ShowColumns, ShowTableProperties, ShowViews, CreateView, DropView, CallProcedure,
                 Optimize, Vacuum, Restore, SetRef, DropRef, Erase, Explain, ShowFunctions,
                 DescribeFunction>;

}  // namespace sandur::sql
