#include "command/definitions.h"

#include <algorithm>
#include <array>

#include "core/calendar.h"
#include "core/text.h"
#include "core/value_text.h"
#include "sql/lexer.h"
#include "sql/parser.h"
#include "write/constraints.h"

namespace sandur::command {
namespace {

constexpr const char* kAutoMerge = "sandur.schema.autoMerge";

// The default as it would be stored at the time `now_micros`. Nested values are checked and
// dropped.
Value DefaultAt(const Transaction& transaction, const Field& field, const std::string& sql,
                int64_t now_micros) {
  analyzer::Environment environment = transaction.environment();
  environment.now_micros = now_micros;
  environment.find_relation = [](const sql::Name&,
                                 const std::optional<AsOf>&) -> analyzer::Relation {
    throw Error(errc::kInvalidDefaultValue, "it reads a table");
  };
  const sql::Statement select = sql::ParseStatement(Format("SELECT ({}\n)", sql));
  const analyzer::Query query = analyzer::AnalyzeInsert(
      environment, *std::get<sql::QueryStatement>(select).query,
      {.table = "the table",
       .fields = Schema::Numbered({{.name = field.name, .type = field.type}}).fields});
  return write::StoredDefault(*transaction.workspace().engine().Run(query), field);
}

// Queries cannot spell values of some types that other engines make, but a contract must.
std::optional<Value> ForeignLiteral(const Type& type, const std::string& sql) {
  using enum TypeKind;
  constexpr std::array kForeign = {kTime, kUuid, kTimestampNanos, kTimestampNtzNanos};
  if (!std::ranges::contains(kForeign, type.kind)) return std::nullopt;
  std::vector<sql::Token> tokens = sql::Tokenize(sql);
  if (tokens.front().kind == sql::TokenKind::kWord) tokens.erase(tokens.begin());
  if (tokens.size() != 2 || tokens.front().kind != sql::TokenKind::kString) return std::nullopt;
  return ParseValue(sql::Unquote(tokens.front()), type);
}

void CheckGeneratedColumn(const Transaction& transaction, const Schema& schema,
                          const std::vector<Field>& plain, const Field& field) {
  for (const FieldId id : analyzer::ReferencedFields(schema, field.generated_sql.value_or(""))) {
    const std::string& name = schema.ChainOf(id).front()->name;
    if (!IndexOfName(plain, name))
      throw Error(errc::kInvalidConstraint, Format("it reads `{}`, which is generated", name));
  }
  std::vector<Field> row = plain;
  row.push_back(field);
  analyzer::AnalyzeInsert(transaction.environment(), MemorySource(plain, {}),
                          {.table = "the table", .fields = row, .by_name = true});
}

void CheckStorableType(const FieldChain& chain) {
  const Type& type = chain.back()->type;
  const bool empty_struct = type.kind == TypeKind::kStruct && type.children.empty();
  if (empty_struct || type.kind == TypeKind::kNull || type.kind == TypeKind::kYearMonthInterval ||
      type.kind == TypeKind::kDayTimeInterval) {
    throw Error(errc::kUnsupportedDatatype, Format("column `{}` is {}, which a table cannot hold",
                                                   Join(PathOf(chain), "."), ToString(type)))
        .Hint("CAST it to another type.");
  }
  if (chain.back()->name.empty())
    throw Error(errc::kInvalidName, "a column's name cannot be empty");
}

}  // namespace

const Field& ResolveColumn(const Schema& schema, const sql::Name& name) {
  try {
    return schema.Resolve(name.parts);
  } catch (const Error& error) {
    throw error.At(name.span);
  }
}

FieldId ResolveTransform(const Schema& schema, const sql::PartitionTransform& term) {
  const Field& field = ResolveColumn(schema, term.column);
  const std::string text = term.transform.ToSql(QuotePath(term.column.parts));
  if (IsRepeated(schema.ChainOf(field.id))) {
    throw Error(errc::kInvalidPartitioning,
                Format("cannot partition or sort by {}: it lies in an array or a map", text))
        .At(term.span);
  }
  if (!term.transform.Accepts(field.type)) {
    throw Error(
        errc::kInvalidPartitioning,
        Format("cannot partition or sort by {}: the column is {}", text, ToString(field.type)))
        .At(term.span)
        .Hint(
            "years, months and days take a date or timestamp; hours a timestamp; truncate an "
            "integer, decimal, "
            "string or binary; and bucket any of those.");
  }
  return field.id;
}

void AddCheck(TableDefinition& definition, const sql::CheckDefinition& check) {
  const auto taken = [&](const std::string& name) {
    return std::ranges::any_of(definition.checks, [&](const CheckConstraint& other) {
      return !other.is_invariant && EqualsIgnoreCase(other.name, name);
    });
  };
  std::string name = FoldCase(check.name);
  for (int number = 1; name.empty() || (check.name.empty() && taken(name)); ++number)
    name = Format("check_{}", number);
  if (taken(name)) {
    throw Error(errc::kInvalidConstraint,
                Format("the table already has a constraint named `{}`", name))
        .At(check.span)
        .Hint("Choose another name, or DROP CONSTRAINT first.");
  }
  definition.checks.push_back({.name = name, .sql = check.sql});
}

void EvaluateDefault(const Transaction& transaction, Field& field) {
  if (!field.default_sql) return;
  if (std::optional<Value> value = ForeignLiteral(field.type, *field.default_sql)) {
    field.write_default = *std::move(value);
    return;
  }
  // More than a year, month, day, hour, minute and second later.
  constexpr int64_t kLater = 400 * kMicrosPerDay + kMicrosPerHour + 61'000'001;
  const int64_t now = transaction.environment().now_micros;
  try {
    const Value value = DefaultAt(transaction, field, *field.default_sql, now);
    const bool constant =
        !field.type.IsNested() &&
        Compare(value, DefaultAt(transaction, field, *field.default_sql, now + kLater)) == 0;
    field.write_default = constant ? value : Value();
    if (EqualsIgnoreCase(Trim(*field.default_sql), "null")) field.default_sql.reset();
  } catch (const Error& error) {
    throw Error(errc::kInvalidDefaultValue,
                Format("the default of `{}` is not valid: {}", field.name, error.message()))
        .Hint("A default is an expression of the column's type that names no column.");
  }
}

void CheckDefaultsKept(const Schema& wanted, const Schema& staged) {
  WalkFields(wanted.fields, [&](const FieldChain& chain) {
    const Field* stored = chain.back()->default_sql ? staged.Find(PathOf(chain)) : nullptr;
    if (stored == nullptr || stored->default_sql || !IsNull(stored->write_default)) return;
    throw Error(
        errc::kInvalidDefaultValue,
        Format("the default of `{}` is not a constant, and this format stores only constants",
               stored->name))
        .Hint("Give a literal, or supply the value in each INSERT.");
  });
}

void CheckGeneratedColumns(const Transaction& transaction, const Schema& schema) {
  std::vector<Field> plain = schema.fields;
  std::erase_if(plain, [](const Field& field) { return field.generated_sql || field.identity; });
  for (const Field& field : schema.fields) {
    try {
      if (field.generated_sql) CheckGeneratedColumn(transaction, schema, plain, field);
    } catch (const Error& error) {
      throw Error(errc::kInvalidConstraint,
                  Format("cannot generate `{}`: {}", field.name, error.message()))
          .Hint("Give an expression of the column's type over columns that are not generated.");
    }
  }
}

std::string StoredKey(const std::string& key) {
  // Spark refuses a Delta table with a `delta.` property that it does not know.
  return EqualsIgnoreCase(key, "delta.schema.autoMerge") ? kAutoMerge : key;
}

void NoteForeignProperties(const Context& context, const Properties& before,
                           const TableState& after) {
  const auto owner = [](const std::string& key) -> std::string_view {
    if (key == "delta.appendOnly" || key == "write.distribution-mode") return "";
    if (key.starts_with("delta.")) return "delta";
    const bool iceberg = key == "format-version" || key.starts_with("write.") ||
                         key.starts_with("read.") || key.starts_with("commit.") ||
                         key.starts_with("history.expire.");
    return iceberg ? "iceberg" : "";
  };
  for (const auto& [key, value] : after.definition.properties) {
    if (before.contains(key) || owner(key).empty() || owner(key) == after.format) continue;
    context.notice(Format("The property `{}` is for {} tables. It is kept, but does nothing here.",
                          key, owner(key)));
  }
}

Properties LowerKeys(const Properties& options) {
  Properties lowered;
  for (const auto& [key, value] : options) lowered[ToLower(key)] = value;
  return lowered;
}

void CheckStorable(const TableDefinition& definition) {
  WalkFields(definition.schema.fields, CheckStorableType);
  GetFlag(definition.properties, kAutoMerge);
  const std::string key = "sandur.storeAssignmentPolicy";
  if (const std::optional<std::string> policy = GetText(definition.properties, key);
      policy && ToUpper(*policy) != "ANSI" && ToUpper(*policy) != "STRICT") {
    throw Error(errc::kInvalidProperty, Format("`{}` cannot be '{}'", key, *policy))
        .Hint("Set it to ANSI or STRICT.");
  }
}

}  // namespace sandur::command
