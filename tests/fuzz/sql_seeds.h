#pragma once

#include <string>
#include <vector>

// Both read the checkout, which must be the working folder.
namespace sandur::fuzz {

// The statements of tests/sql, each after the CREATEs of its case, the queries and expressions of
// tests/conformance/queries, and a call of each row of the function table.
std::vector<std::string> SqlSeeds();
// The keywords and phrases that the parser's source spells.
std::vector<std::string> SqlPhrases();

}  // namespace sandur::fuzz
