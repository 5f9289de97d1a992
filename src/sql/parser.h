#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "sql/statement.h"

// Each function reads the whole of `text`. Spans, in trees and in errors, point into it; the caller
// attaches it with Error::In. Valid Spark SQL that Sandur cannot run is kUnsupportedFeature.
namespace sandur::sql {

// Semicolons may follow the statement. Only IDENTIFIER(...) reads `parameters`.
Statement ParseStatement(std::string_view text, const Parameters* parameters = nullptr);
// The same, but with the types that only other engines can create, such as UUID, so that any
// table's definition can be read back.
Statement ParseDeclaration(std::string_view text);
ExprPtr ParseExpression(std::string_view text);
// An expression with an optional alias, or a star.
NamedExpr ParseSelectItem(std::string_view text);
// The result has no field ids.
Type ParseType(std::string_view text);
// A dotted name: db.`my table`.
Name ParseName(std::string_view text);
PartitionTransform ParsePartitionTransform(std::string_view text);

using VariableLookup = std::function<std::optional<std::string>(const std::string& name)>;

// Replaces ${NAME}, ${var:NAME} and ${hivevar:NAME} everywhere but in comments. Values are not
// searched again. Throws kUndefinedVariable.
std::string SubstituteVariables(std::string_view text, const VariableLookup& lookup);

}  // namespace sandur::sql
