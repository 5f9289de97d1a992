#include "core/text.h"
#include "sql/grammar.h"

// INSERT, COPY INTO, UPDATE and DELETE.
namespace sandur::sql {
namespace {

void ReadPartitionClause(TokenStream& in, Insert& insert) {
  do {
    if (in.AtAny({",", ")"}, 1)) {
      insert.dynamic_partitions.push_back(ReadColumnName(in));
    } else {
      insert.static_partitions.push_back(ReadAssignment(in));
    }
  } while (in.Accept(","));
  in.CloseList();
}

template <typename Change>
Change WithWhere(TokenStream& in, Change change) {
  if (in.AtEnd()) return change;
  if (!in.Accept("WHERE")) throw in.Expected("WHERE or the end of the statement");
  change.where = ReadWithText(in, change.where_sql);
  return change;
}

}  // namespace

ExprPtr ReadWithText(TokenStream& in, std::string& text) {
  const size_t begin = in.Offset();
  ExprPtr expr = ReadExpression(in);
  text = in.TextFrom(begin);
  return expr;
}

Assignment ReadAssignment(TokenStream& in) {
  Name column = ReadColumnName(in);
  if (!in.Accept("==")) in.Expect("=");
  return {std::move(column), ReadExpression(in)};
}

std::optional<Identifier> TryReadTargetAlias(TokenStream& in) {
  const std::optional<TableAlias> alias = TryReadTableAlias(in);
  if (!alias) return std::nullopt;
  if (!alias->columns.empty()) {
    throw Error(errc::kParseSyntaxError, "the columns of a table being changed cannot have aliases")
        .At(alias->columns[0].span);
  }
  return alias->name;
}

Insert ReadInsert(TokenStream& in, std::vector<CommonTable> with) {
  Insert insert;
  insert.schema_evolution = in.Accept("WITH SCHEMA EVOLUTION");
  in.RefuseAny({"OVERWRITE DIRECTORY", "OVERWRITE LOCAL DIRECTORY"});
  insert.overwrite = in.Accept("OVERWRITE");
  if (!insert.overwrite && !in.Accept("INTO")) throw in.Expected("INTO or OVERWRITE");
  if (in.AtName(1) && !in.AtAny({"VALUES", "SELECT"}, 1)) in.Accept("TABLE");
  insert.table = in.ReadName("a table name");
  if (in.Accept("PARTITION (")) ReadPartitionClause(in, insert);
  in.RefuseAny({"IF NOT EXISTS", "REPLACE USING", "REPLACE ON"});
  insert.by_name = in.Accept("BY NAME");
  if (!insert.by_name && in.At("(") && !AtQueryInParentheses(in)) {
    insert.columns = in.ReadListInParentheses(ReadColumnName);
  }
  if (!insert.overwrite && in.Accept("REPLACE WHERE")) {
    insert.replace_where = ReadWithText(in, insert.replace_where_sql);
  }
  insert.source = ReadQuery(in);
  if (!with.empty()) {
    insert.source = std::make_shared<const Query>(
        Query{.with = std::move(with), .body = insert.source, .span = insert.source->span});
  }
  return insert;
}

Statement ReadCopyInto(TokenStream& in) {
  in.Expect("INTO");
  CopyInto copy{in.ReadName("a table name")};
  in.Expect("FROM");
  if (in.At("(")) {
    throw in.Unsupported("COPY INTO from a query")
        .Hint("Use INSERT INTO ... SELECT ... FROM csv.`path`.");
  }
  copy.location = in.ReadString("a path in quotes");
  in.Expect("FILEFORMAT");
  in.Accept("=");
  copy.format = in.ReadIdentifier("CSV, JSON or PARQUET");
  copy.format.text = ToLower(copy.format.text);
  while (!in.AtEnd()) {
    if (in.AtAny({"FILES", "PATTERN"})) {
      throw in.Unsupported(ToUpper(in.Peek().text)).Hint("Put a glob in the path: 'dir/*.csv'.");
    }
    in.RefuseAny({"VALIDATE"});
    if (copy.format_options.empty() && in.Accept("FORMAT_OPTIONS")) {
      copy.format_options = ReadProperties(in);
    } else if (copy.copy_options.empty() && in.Accept("COPY_OPTIONS")) {
      copy.copy_options = ReadProperties(in);
    } else {
      throw in.Expected("FORMAT_OPTIONS or COPY_OPTIONS, once each");
    }
  }
  return copy;
}

Update ReadUpdate(TokenStream& in, std::vector<CommonTable> with) {
  Update update{.table = in.ReadName("a table name"),
                .alias = TryReadTargetAlias(in),
                .with = std::move(with)};
  in.Expect("SET");
  update.assignments = in.ReadList(ReadAssignment);
  return WithWhere(in, std::move(update));
}

Delete ReadDelete(TokenStream& in, std::vector<CommonTable> with) {
  in.Expect("FROM");
  return WithWhere(in, Delete{.table = in.ReadName("a table name"),
                              .alias = TryReadTargetAlias(in),
                              .with = std::move(with)});
}

}  // namespace sandur::sql
