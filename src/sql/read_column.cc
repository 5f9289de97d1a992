#include <algorithm>
#include <array>
#include <set>

#include "core/text.h"
#include "sql/grammar.h"

// Types, column definitions, constraints and property lists.
namespace sandur::sql {
namespace {

struct TypeName {
  Phrase name;
  TypeKind kind;
};

constexpr auto kTypeNames = std::to_array<TypeName>({
    {"INT", TypeKind::kInt},
    {"INTEGER", TypeKind::kInt},
    {"BIGINT", TypeKind::kLong},
    {"LONG", TypeKind::kLong},
    {"STRING", TypeKind::kString},
    {"DOUBLE", TypeKind::kDouble},
    {"FLOAT", TypeKind::kFloat},
    {"REAL", TypeKind::kFloat},
    {"BOOLEAN", TypeKind::kBoolean},
    {"TINYINT", TypeKind::kByte},
    {"BYTE", TypeKind::kByte},
    {"SMALLINT", TypeKind::kShort},
    {"SHORT", TypeKind::kShort},
    {"BINARY", TypeKind::kBinary},
    {"DATE", TypeKind::kDate},
    {"TIMESTAMP WITHOUT TIME ZONE", TypeKind::kTimestampNtz},
    {"TIMESTAMP", TypeKind::kTimestamp},
    {"TIMESTAMP_LTZ", TypeKind::kTimestamp},
    {"TIMESTAMP_NTZ", TypeKind::kTimestampNtz},
    {"VOID", TypeKind::kNull},
});

constexpr auto kForeignTypeNames = std::to_array<TypeName>({
    {"UUID", TypeKind::kUuid},
    {"TIME", TypeKind::kTime},
    {"TIMESTAMPTZ_NS", TypeKind::kTimestampNanos},
    {"TIMESTAMP_NS", TypeKind::kTimestampNtzNanos},
    {"VARIANT", TypeKind::kVariant},
});

std::optional<Type> TryReadForeignType(TokenStream& in) {
  if (!in.takes_foreign_types()) return std::nullopt;
  for (const TypeName& type : kForeignTypeNames) {
    if (in.Accept(type.name)) return Type::Of(type.kind);
  }
  if (!in.Accept("FIXED (")) return std::nullopt;
  const auto length = static_cast<int>(in.ReadInteger("a length", 1, INT32_MAX));
  in.Expect(")");
  return Type{.kind = TypeKind::kFixed, .length = length};
}

// An interval with all of its kind's units leaves them unsaid.
std::optional<Type> TryReadIntervalType(TokenStream& in) {
  constexpr std::array<Phrase, 6> kUnits = {"YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND"};
  const auto unit_at = [&](size_t ahead) {
    return static_cast<int>(
        std::ranges::find_if(kUnits, [&](Phrase unit) { return in.At(unit, ahead); }) -
        kUnits.begin());
  };
  const int first = unit_at(1);
  if (!in.At("INTERVAL") || first == std::ssize(kUnits)) return std::nullopt;
  const bool months = first < 2;
  const int begin = months ? 0 : 2;
  const int end = months ? 2 : 6;
  in.Take();
  in.Take();
  int last = first;
  if (in.Accept("TO")) {
    last = unit_at(0);
    if (last <= first || last >= end) throw in.Expected("a shorter unit of the same kind");
    in.Take();
  }
  const TypeKind kind = months ? TypeKind::kYearMonthInterval : TypeKind::kDayTimeInterval;
  if (first == begin && last == end - 1) return Type::Of(kind);
  return Type{.kind = kind, .precision = first - begin + 1, .scale = last - begin + 1};
}

Error UnknownType(const TokenStream& in) {
  if (!in.AtName()) return in.Expected("a type");
  return Error(errc::kUnsupportedDatatype,
               Format("the type {} is not supported", ToUpper(in.Peek().text)))
      .At(in.Peek().span())
      .Hint(
          "Use BOOLEAN, TINYINT, SMALLINT, INT, BIGINT, FLOAT, DOUBLE, DECIMAL(p,s), STRING, "
          "CHAR(n), VARCHAR(n), BINARY, DATE, TIMESTAMP, TIMESTAMP_NTZ, ARRAY, MAP or STRUCT.");
}

Type ReadDecimal(TokenStream& in) {
  if (!in.Accept("(")) return Type::Decimal(10, 0);
  const int64_t precision = in.ReadInteger("a decimal's precision", 1, kMaxDecimalPrecision);
  const int64_t scale = in.Accept(",") ? in.ReadInteger("a decimal's scale", 0, precision) : 0;
  in.Expect(")");
  return Type::Decimal(static_cast<int>(precision), static_cast<int>(scale));
}

Type ReadText(TokenStream& in, Declared declared) {
  if (!in.Accept("(")) throw in.Expected("a length, as in VARCHAR(10)").Hint("STRING needs none.");
  const int64_t length = in.ReadInteger("a length", 0, INT32_MAX);
  in.Expect(")");
  return Type::Text(declared, static_cast<int>(length));
}

// After GENERATED.
void ReadGenerated(TokenStream& in, Field& field) {
  const bool by_default = in.Accept("BY DEFAULT");
  in.Expect(by_default ? "AS" : "ALWAYS AS");
  if (!by_default && in.Accept("(")) {
    field.generated_sql = ReadStoredExpression(in);
    in.Expect(")");
    return;
  }
  in.Expect("IDENTITY");
  Identity& identity = field.identity.emplace(Identity{.allow_explicit = by_default});
  if (!in.Accept("(")) return;
  while (!in.Accept(")")) {
    if (in.Accept("START WITH")) {
      identity.start = in.ReadInteger("the first value", INT64_MIN, INT64_MAX);
    } else if (in.Accept("INCREMENT BY")) {
      if (in.At("0")) throw in.Expected("a step other than 0");
      identity.step = in.ReadInteger("the step", INT64_MIN, INT64_MAX);
    } else {
      throw in.Expected("START WITH, INCREMENT BY or ')'");
    }
  }
}

// Reads one column or type, knowing the path to each field in it.
class ColumnReader {
 public:
  ColumnReader(TokenStream& in, ColumnPath path) : in_(in), path_(std::move(path)) {}

  Type ReadType() {
    const Nesting nesting(in_);
    for (const TypeName& type : kTypeNames) {
      if (in_.Accept(type.name)) return Type::Of(type.kind);
    }
    if (std::optional<Type> interval = TryReadIntervalType(in_)) return *std::move(interval);
    if (std::optional<Type> foreign = TryReadForeignType(in_)) return *std::move(foreign);
    if (in_.AcceptAny({"DECIMAL", "DEC", "NUMERIC"})) return ReadDecimal(in_);
    if (in_.AcceptAny({"CHAR", "CHARACTER"})) return ReadText(in_, Declared::kChar);
    if (in_.Accept("VARCHAR")) return ReadText(in_, Declared::kVarchar);
    if (in_.AcceptAny({"STRUCT <>", "STRUCT < >"})) return Type::Struct({});
    if (!in_.AtAny({"ARRAY", "MAP", "STRUCT"})) throw UnknownType(in_);
    const std::string kind = ToUpper(in_.Take().text);
    in_.Expect("<");
    Type type = kind == "ARRAY" ? Type::Array(ReadChild("element"))
                : kind == "MAP" ? ReadMap()
                                : ReadStruct();
    in_.Expect(">");
    return type;
  }

  ColumnDefinition ReadDefinition() {
    column_.field = ReadField(/*is_column=*/true);
    return std::move(column_);
  }

 private:
  Type ReadChild(std::string name) {
    path_.push_back(std::move(name));
    Type type = ReadType();
    path_.pop_back();
    return type;
  }

  Type ReadMap() {
    Type key = ReadChild("key");
    in_.Expect(",");
    return Type::Map(std::move(key), ReadChild("value"));
  }

  Type ReadStruct() {
    return Type::Struct(in_.ReadList([this](TokenStream& in) {
      path_.push_back(in.ReadIdentifier("a field name").text);
      in.Accept(":");
      Field field = ReadField(/*is_column=*/false);
      path_.pop_back();
      return field;
    }));
  }

  Field ReadField(bool is_column) {
    Field field{path_.back(), ReadType()};
    std::set<std::string> seen;
    while (true) {
      const Token& first = in_.Peek();
      if (is_column && TryReadColumnCheck()) continue;
      if (!TryReadFieldClause(field) && !(is_column && TryReadColumnClause(field))) return field;
      if (!seen.insert(ToUpper(first.text)).second) {
        throw Error(errc::kParseSyntaxError,
                    Format("column {} has this clause twice", QuotePath(path_)))
            .At(in_.SpanFrom(first.begin));
      }
    }
  }

  bool TryReadFieldClause(Field& field) {
    const size_t begin = in_.Offset();
    in_.RefuseAny({"COLLATE"});
    if (in_.Accept("NOT")) {
      in_.Expect("NULL");
      field.nullable = false;
    } else if (in_.Accept("COMMENT")) {
      field.comment = in_.ReadString("a comment");
    } else if (in_.Accept("METADATA")) {
      field.metadata = ReadProperties(in_);
    } else if (in_.Accept("RENAMED FROM")) {
      column_.renames.push_back(
          {path_, in_.ReadIdentifier("the old name").text, in_.SpanFrom(begin)});
    } else {
      return false;
    }
    return true;
  }

  bool TryReadColumnClause(Field& field) {
    in_.RefuseAny({"UNIQUE", "REFERENCES"});
    if (in_.Accept("DEFAULT")) {
      field.default_sql = ReadStoredExpression(in_);
    } else if (in_.Accept("GENERATED")) {
      ReadGenerated(in_, field);
    } else if (std::optional<ColumnPosition> position = TryReadPosition(in_)) {
      column_.position = std::move(position);
    } else {
      return false;
    }
    return true;
  }

  bool TryReadColumnCheck() {
    std::optional<CheckDefinition> check = TryReadCheck(in_);
    if (check) column_.checks.push_back(std::move(*check));
    return check.has_value();
  }

  TokenStream& in_;
  ColumnPath path_;
  ColumnDefinition column_;
};

std::string ReadPropertyValue(TokenStream& in) {
  if (in.AtAny({"TRUE", "FALSE"})) return ToLower(in.Take().text);
  if (!in.At(TokenKind::kNumber, in.At("-") ? 1 : 0)) return in.ReadString("a value");
  const std::string sign = in.Accept("-") ? "-" : "";
  return sign + std::string(in.Take().text);
}

}  // namespace

Type ReadType(TokenStream& in) { return ColumnReader(in, {}).ReadType(); }

Name ReadColumnName(TokenStream& in) { return in.ReadName("a column name"); }

ColumnDefinition ReadColumnDefinition(TokenStream& in, const ColumnPath& path) {
  return ColumnReader(in, path).ReadDefinition();
}

std::optional<ColumnPosition> TryReadPosition(TokenStream& in) {
  if (in.Accept("FIRST")) return ColumnPosition{};
  if (!in.Accept("AFTER")) return std::nullopt;
  ColumnPosition position{in.ReadIdentifier("a column name").text};
  if (in.At(".")) {
    throw in.Expected("the end of the name").Hint("AFTER takes a sibling's name, without a path.");
  }
  return position;
}

std::optional<CheckDefinition> TryReadCheck(TokenStream& in) {
  const size_t begin = in.Offset();
  CheckDefinition check;
  // A column may be named `constraint`.
  if (in.At("CONSTRAINT") && in.AtAny({"CHECK", "PRIMARY", "FOREIGN", "UNIQUE", "REFERENCES"}, 2)) {
    in.Take();
    check.name = in.ReadIdentifier("a constraint name").text;
    in.RefuseAny({"UNIQUE", "REFERENCES"});
  }
  in.RefuseAny({"PRIMARY KEY", "FOREIGN KEY", "UNIQUE ("});
  if (check.name.empty() && !in.At("CHECK (")) return std::nullopt;
  in.Expect("CHECK (");
  check.sql = ReadStoredExpression(in);
  in.Expect(")");
  in.RefuseAny({"NOT ENFORCED"});
  in.Accept("ENFORCED");
  check.span = in.SpanFrom(begin);
  return check;
}

Properties ReadProperties(TokenStream& in) {
  Properties properties;
  in.Expect("(");
  do {
    const size_t begin = in.Offset();
    const std::string key = ReadPropertyKey(in);
    if (properties.contains(key)) {
      throw Error(errc::kParseSyntaxError, Format("the key {} is given twice", QuoteString(key)))
          .At(in.SpanFrom(begin));
    }
    in.AcceptAny({"=", "=="});
    properties[key] = ReadPropertyValue(in);
  } while (in.Accept(","));
  in.CloseList();
  return properties;
}

std::string ReadPropertyKey(TokenStream& in) {
  // Adjacent strings are not joined, because the `=` before a value is optional.
  if (in.At(TokenKind::kString)) return Unquote(in.Take());
  return sandur::Join(in.ReadName("a key").parts, ".");
}

}  // namespace sandur::sql
