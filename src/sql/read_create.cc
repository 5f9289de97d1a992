#include <algorithm>
#include <array>
#include <set>

#include "core/text.h"
#include "sql/grammar.h"

namespace sandur::sql {
namespace {

struct TransformName {
  Phrase name;
  Transform::Kind kind;
};

constexpr auto kTransformNames = std::to_array<TransformName>({
    {"IDENTITY", Transform::Kind::kIdentity},
    {"BUCKET", Transform::Kind::kBucket},
    {"TRUNCATE", Transform::Kind::kTruncate},
    {"YEAR", Transform::Kind::kYear},
    {"YEARS", Transform::Kind::kYear},
    {"MONTH", Transform::Kind::kMonth},
    {"MONTHS", Transform::Kind::kMonth},
    {"DAY", Transform::Kind::kDay},
    {"DAYS", Transform::Kind::kDay},
    {"DATE", Transform::Kind::kDay},
    {"HOUR", Transform::Kind::kHour},
    {"HOURS", Transform::Kind::kHour},
    {"DATE_HOUR", Transform::Kind::kHour},
    {"VOID", Transform::Kind::kVoid},
});

Transform::Kind ReadTransformKind(TokenStream& in) {
  for (const TransformName& transform : kTransformNames) {
    if (in.Accept(transform.name)) return transform.kind;
  }
  throw Error(errc::kInvalidPartitioning, Format("{} is not a transform", in.Peek().text))
      .At(in.Peek().span())
      .Hint("Use a column, or years, months, days, hours, bucket or truncate of one.");
}

// Reads clauses that may come in any order, but each only once.
template <typename TryReadClause>
void ReadClauses(TokenStream& in, TryReadClause try_read) {
  std::set<std::string> seen;
  while (true) {
    const Token& first = in.Peek();
    if (!try_read()) return;
    if (!seen.insert(ToUpper(first.text)).second) {
      throw Error(errc::kParseSyntaxError, Format("{} is given twice", ToUpper(first.text)))
          .At(first.span());
    }
  }
}

CreateNamespace ReadCreateNamespace(TokenStream& in) {
  CreateNamespace create;
  create.if_not_exists = in.Accept("IF NOT EXISTS");
  create.name = in.ReadName("a namespace name");
  ReadClauses(in, [&] {
    if (in.Accept("COMMENT")) {
      create.comment = in.ReadString("a comment");
    } else if (in.Accept("LOCATION")) {
      create.location = in.ReadString("a location");
    } else if (in.AcceptAny({"WITH DBPROPERTIES", "WITH PROPERTIES"})) {
      create.properties = ReadProperties(in);
    } else {
      return false;
    }
    return true;
  });
  return create;
}

Name ReadColumn(TokenStream& in, CreateTable& create) {
  const Identifier name = in.ReadIdentifier("a column name");
  ColumnDefinition column = ReadColumnDefinition(in, {name.text});
  if (column.position) {
    throw Error(errc::kParseSyntaxError, "FIRST and AFTER belong in ALTER TABLE")
        .At(in.SpanFrom(name.span.begin));
  }
  create.columns.push_back(std::move(column.field));
  std::ranges::move(column.renames, std::back_inserter(create.renames));
  std::ranges::move(column.checks, std::back_inserter(create.checks));
  return {{name.text}, name.span};
}

void ReadTableElements(TokenStream& in, CreateTable& create) {
  in.Expect("(");
  do {
    if (std::optional<CheckDefinition> check = TryReadCheck(in)) {
      create.checks.push_back(std::move(*check));
    } else {
      ReadColumn(in, create);
    }
  } while (in.Accept(","));
  in.CloseList();
}

PartitionTransform ReadPartitionItem(TokenStream& in, CreateTable& create) {
  if (!in.At(TokenKind::kWord, 1)) return ReadPartitionTransform(in);
  const Name column = ReadColumn(in, create);
  return {.column = column, .span = column.span};
}

bool TryReadTableClause(TokenStream& in, CreateTable& create) {
  in.RefuseAny({"CLUSTER BY", "CLUSTERED BY", "STORED AS", "STORED BY", "ROW FORMAT", "SKEWED BY",
                "DEFAULT COLLATION"});
  if (in.Accept("USING")) {
    const Name provider = in.ReadName("a format such as iceberg or delta");
    create.provider = {ToLower(sandur::Join(provider.parts, ".")), provider.span};
  } else if (in.Accept("OPTIONS")) {
    create.options = ReadProperties(in);
  } else if (in.Accept("PARTITIONED")) {
    in.Expect("BY");
    create.partitioning = in.ReadListInParentheses(
        [&](TokenStream& item) { return ReadPartitionItem(item, create); });
  } else if (in.Accept("COMMENT")) {
    create.comment = in.ReadString("a comment");
  } else if (in.Accept("LOCATION")) {
    create.location = in.ReadString("a location");
  } else if (in.Accept("TBLPROPERTIES")) {
    create.properties = ReadProperties(in);
  } else {
    return false;
  }
  return true;
}

CreateTable ReadCreateTable(TokenStream& in, CreateTable::Mode mode) {
  CreateTable create{.mode = mode, .external = in.Accept("EXTERNAL")};
  in.Expect("TABLE");
  if (in.At("IF NOT")) {
    if (mode != CreateTable::Mode::kCreate) {
      throw in.Expected("a table name").Hint("REPLACE cannot be combined with IF NOT EXISTS.");
    }
    in.Expect("IF NOT EXISTS");
    create.mode = CreateTable::Mode::kCreateIfNotExists;
  }
  create.table = in.ReadName("a table name");
  if (in.At("LIKE")) throw in.Unsupported("CREATE TABLE ... LIKE");
  in.RefuseAny({"CLONE", "SHALLOW CLONE", "DEEP CLONE"});
  if (in.At("(") && !AtQueryInParentheses(in)) ReadTableElements(in, create);
  ReadClauses(in, [&] { return TryReadTableClause(in, create); });
  if (in.AtEnd()) return create;
  if (!in.Accept("AS") && !AtQuery(in)) {
    throw in.Expected("USING, PARTITIONED BY, COMMENT, LOCATION, OPTIONS, TBLPROPERTIES or AS");
  }
  if (!create.columns.empty()) {
    throw Error(errc::kParseSyntaxError, "a table made from a query cannot declare column types")
        .At(in.Peek().span())
        .Hint("Cast in the query, or create the table and then INSERT.");
  }
  create.query = ReadQuery(in);
  return create;
}

CreateView ReadCreateView(TokenStream& in, bool replace) {
  TableAlias alias{.name = in.ReadIdentifier("a view name")};
  if (in.At(".")) throw in.Expected("AS").Hint("A temporary view is in no namespace.");
  if (in.At("(")) alias.columns = ReadColumnList(in);
  if (in.At("USING")) {
    throw in.Unsupported("a view with USING").Hint("Write AS SELECT * FROM csv.`path`.");
  }
  in.Expect("AS");
  QueryPtr query = ReadQuery(in);
  if (!alias.columns.empty()) {
    const Span span = query->span;
    Select renamed{.items = {{std::make_shared<const Expr>(Star{}, span)}},
                   .from = std::make_shared<const TableRef>(DerivedTable{query}, alias, span)};
    query = std::make_shared<const Query>(Query{.body = std::move(renamed), .span = span});
  }
  return {.name = alias.name, .replace = replace, .query = query};
}

void RefuseOtherObjects(const TokenStream& in) {
  if (in.At("VIEW")) throw in.Unsupported("CREATE VIEW").Hint("Use CREATE TEMPORARY VIEW.");
  for (const Phrase object :
       {"MATERIALIZED VIEW", "GLOBAL", "TEMP", "TEMPORARY", "FUNCTION", "INDEX", "PROCEDURE"}) {
    if (in.At(object)) throw in.Unsupported(Format("CREATE {}", object));
  }
}

}  // namespace

bool AcceptNamespaceWord(TokenStream& in) {
  return in.AcceptAny({"NAMESPACE", "DATABASE", "SCHEMA"});
}

Statement ReadCreate(TokenStream& in) {
  if (AcceptNamespaceWord(in)) return ReadCreateNamespace(in);
  const bool replace = in.Accept("OR REPLACE");
  if (in.AcceptAny({"TEMP VIEW", "TEMPORARY VIEW"})) return ReadCreateView(in, replace);
  RefuseOtherObjects(in);
  if (!replace && !in.AtAny({"TABLE", "EXTERNAL"})) throw in.Expected("TABLE or NAMESPACE");
  return ReadCreateTable(
      in, replace ? CreateTable::Mode::kCreateOrReplace : CreateTable::Mode::kCreate);
}

Statement ReadReplace(TokenStream& in) { return ReadCreateTable(in, CreateTable::Mode::kReplace); }

PartitionTransform ReadPartitionTransform(TokenStream& in) {
  const size_t begin = in.Offset();
  if (!in.AtName() || !in.At("(", 1)) {
    return {.column = in.ReadName("a column or a transform"), .span = in.SpanFrom(begin)};
  }
  Transform transform{.kind = ReadTransformKind(in)};
  const bool has_width =
      transform.kind == Transform::Kind::kBucket || transform.kind == Transform::Kind::kTruncate;
  const auto read_width = [&] {
    const std::string_view what =
        transform.kind == Transform::Kind::kBucket ? "the number of buckets" : "the width";
    transform.width = static_cast<int32_t>(in.ReadInteger(what, 1, INT32_MAX));
  };
  in.Expect("(");
  // The width may come before or after the column.
  if (has_width && !in.AtName()) {
    read_width();
    in.Expect(",");
  }
  Name column = ReadColumnName(in);
  if (has_width && transform.width == 0) {
    if (!in.Accept(",")) throw in.Expected("a number too, as in bucket(16, id)");
    read_width();
  }
  in.Expect(")");
  return {std::move(column), transform, in.SpanFrom(begin)};
}

}  // namespace sandur::sql
