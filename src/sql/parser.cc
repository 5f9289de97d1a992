#include "sql/parser.h"

#include "core/text.h"
#include "sql/grammar.h"

namespace sandur::sql {
namespace {

void RefuseKnownStatements(const TokenStream& in) {
  in.RefuseAny({"CONVERT TO DELTA", "GENERATE", "FSCK", "MSCK", "REPAIR", "ANALYZE", "CACHE",
                "UNCACHE", "CLEAR CACHE", "REFRESH", "LOAD DATA", "ADD JAR", "ADD FILE", "LIST",
                "DECLARE", "EXECUTE IMMEDIATE", "GRANT", "REVOKE"});
  in.RefuseAny({"ALTER VIEW", "ALTER NAMESPACE", "ALTER DATABASE", "ALTER SCHEMA", "DROP FUNCTION",
                "DROP TEMPORARY", "DROP INDEX", "COMMENT ON NAMESPACE", "COMMENT ON DATABASE",
                "COMMENT ON SCHEMA", "SHOW PARTITIONS", "SHOW TABLE EXTENDED", "SHOW PROCEDURES"});
  if (in.AtAny({"BEGIN", "START TRANSACTION", "COMMIT", "ROLLBACK"})) {
    throw in.Unsupported(ToUpper(in.Peek().text)).Hint("Each statement is its own transaction.");
  }
}

Statement ReadDrop(TokenStream& in) {
  if (in.Accept("VIEW")) {
    const bool if_exists = in.Accept("IF EXISTS");
    return DropView{in.ReadName("a view name"), if_exists};
  }
  const bool is_namespace = AcceptNamespaceWord(in);
  if (!is_namespace && !in.Accept("TABLE")) throw in.Expected("TABLE or NAMESPACE");
  const bool if_exists = in.Accept("IF EXISTS");
  if (!is_namespace) return DropTable{in.ReadName("a table name"), if_exists, in.Accept("PURGE")};
  return DropNamespace{in.ReadName("a namespace name"), if_exists,
                       !in.Accept("RESTRICT") && in.Accept("CASCADE")};
}

Use ReadUse(TokenStream& in) {
  Use::Kind kind = Use::Kind::kAny;
  if (in.AtName(1) && in.Accept("CATALOG")) {
    kind = Use::Kind::kCatalog;
  } else if (in.AtName(1) && AcceptNamespaceWord(in)) {
    kind = Use::Kind::kNamespace;
  }
  return {in.ReadName("a catalog or namespace name"), kind};
}

TruncateTable ReadTruncate(TokenStream& in) {
  in.Expect("TABLE");
  TruncateTable truncate{in.ReadName("a table name")};
  if (in.At("PARTITION")) throw in.Unsupported("truncating a partition").Hint("Use DELETE.");
  return truncate;
}

bool AtWrite(const TokenStream& in, size_t ahead) {
  return in.AtAny({"INSERT", "UPDATE", "DELETE", "MERGE"}, ahead);
}

Statement ReadWrite(TokenStream& in) {
  std::vector<CommonTable> with = ReadWith(in);
  if (in.Accept("UPDATE")) return ReadUpdate(in, std::move(with));
  if (in.Accept("DELETE")) return ReadDelete(in, std::move(with));
  if (in.Accept("MERGE")) return ReadMerge(in, std::move(with));
  in.Expect("INSERT");
  return ReadInsert(in, std::move(with));
}

// Where what follows a WITH clause starts: its last query is the first that no comma follows.
size_t PastWith(const TokenStream& in) {
  size_t ahead = 0;
  while (in.At("WITH") && !in.AtEnd(ahead)) {
    if (!in.At("(", ahead)) {
      ++ahead;
      continue;
    }
    ahead = in.PastParentheses(ahead);
    if (!in.AtAny({",", "AS", "(", "MAX RECURSION"}, ahead)) break;
  }
  return ahead;
}

Error UnknownStatement(const TokenStream& in) {
  const std::vector<std::string> close =
      ClosestNames(ToUpper(in.Peek().text),
                   {"SELECT", "INSERT", "UPDATE",   "DELETE",   "MERGE",  "CREATE",  "REPLACE",
                    "ALTER",  "DROP",   "TRUNCATE", "DESCRIBE", "SHOW",   "USE",     "SET",
                    "VALUES", "CALL",   "OPTIMIZE", "REORG",    "VACUUM", "RESTORE", "ERASE"});
  const Error error = in.Expected("a statement, such as SELECT, INSERT or CREATE TABLE");
  return close.empty() || !in.AtName() ? error : error.Hint(Format("Did you mean {}?", close[0]));
}

Statement ReadStatement(TokenStream& in);

Explain ReadExplain(TokenStream& in) {
  in.AcceptAny({"EXTENDED", "FORMATTED", "COST"});
  const Error refusal = in.Unsupported("EXPLAIN of this statement")
                            .Hint("It takes a query, or a statement that writes rows.");
  if (in.AtAny({"EXPLAIN", "CODEGEN"})) throw Error(refusal);
  return std::visit(
      [&]<typename Kind>(const Kind& statement) -> Explain {
        if constexpr (std::is_constructible_v<decltype(Explain::statement), Kind>) {
          return {statement};
        }
        throw Error(refusal);
      },
      ReadStatement(in));
}

Statement ReadStatement(TokenStream& in) {
  RefuseKnownStatements(in);
  if (in.Accept("EXPLAIN")) return ReadExplain(in);
  if (AtWrite(in, PastWith(in))) return ReadWrite(in);
  if (in.AtAny({"SELECT", "WITH", "VALUES", "TABLE", "FROM", "("}))
    return QueryStatement{ReadQuery(in)};
  if (in.Accept("COPY")) return ReadCopyInto(in);
  if (in.Accept("TRUNCATE")) return ReadTruncate(in);
  if (in.Accept("CREATE")) return ReadCreate(in);
  if (in.Accept("REPLACE")) return ReadReplace(in);
  if (in.Accept("ALTER")) return ReadAlter(in);
  if (in.Accept("COMMENT ON")) return ReadCommentOn(in);
  if (in.Accept("DROP")) return ReadDrop(in);
  if (in.Accept("USE")) return ReadUse(in);
  if (in.Accept("SHOW")) return ReadShow(in);
  if (in.AcceptAny({"DESCRIBE", "DESC"})) return ReadDescribe(in);
  if (in.Accept("SET")) return ReadSet(in);
  if (in.Accept("RESET")) return ReadReset(in);
  if (in.Accept("CALL")) return ReadProcedureCall(in);
  if (in.Accept("OPTIMIZE")) return ReadOptimize(in);
  if (in.Accept("REORG")) return ReadReorg(in);
  if (in.Accept("VACUUM")) return ReadVacuum(in);
  if (in.Accept("RESTORE")) return ReadRestore(in);
  if (in.Accept("ERASE")) return ReadErase(in);
  throw UnknownStatement(in);
}

Statement ReadTerminated(TokenStream& in) {
  Statement statement = ReadStatement(in);
  while (in.At(";")) in.Take();
  return statement;
}

template <typename Read>
auto ReadWhole(std::string_view text, std::string_view what, Read read) {
  TokenStream in(text);
  auto result = read(in);
  if (!in.At(TokenKind::kEnd)) throw in.Expected(Format("the end of the {}", what));
  if (!in.window_uses().empty()) throw UndefinedWindow(in.window_uses()[0].name);
  return result;
}

}  // namespace

Statement ParseStatement(std::string_view text, const Parameters* parameters) {
  return ReadWhole(text, "statement", [&](TokenStream& in) {
    in.UseParameters(parameters);
    return ReadTerminated(in);
  });
}

Statement ParseDeclaration(std::string_view text) {
  return ReadWhole(text, "statement", [](TokenStream& in) {
    in.TakeForeignTypes();
    return ReadTerminated(in);
  });
}

ExprPtr ParseExpression(std::string_view text) {
  return ReadWhole(text, "expression", ReadExpression);
}

NamedExpr ParseSelectItem(std::string_view text) {
  return ReadWhole(text, "expression", ReadNamedExpression);
}

Type ParseType(std::string_view text) { return ReadWhole(text, "type", ReadType); }

Name ParseName(std::string_view text) {
  return ReadWhole(text, "name", [](TokenStream& in) { return in.ReadName("a name"); });
}

PartitionTransform ParsePartitionTransform(std::string_view text) {
  return ReadWhole(text, "transform", ReadPartitionTransform);
}

}  // namespace sandur::sql
