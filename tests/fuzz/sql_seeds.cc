#include "fuzz/sql_seeds.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>

#include "analyzer/functions.h"
#include "core/text.h"

namespace sandur::fuzz {
namespace {

using Texts = std::set<std::string>;

std::vector<std::string> LinesIn(const char* folder, std::string_view extension) {
  std::set<std::filesystem::path> paths;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() == extension) paths.insert(entry.path());
  }
  std::vector<std::string> lines;
  for (const std::filesystem::path& path : paths) {
    std::ifstream file(path);
    for (std::string line; std::getline(file, line);) {
      if (!line.empty()) lines.push_back(line);
    }
  }
  return lines;
}

void AddSqlTests(Texts& seeds) {
  std::string creates;
  std::string statement;
  for (const std::string& line : LinesIn("tests/sql", ".test")) {
    if (line.starts_with("===")) creates.clear();
    if (statement.empty() && std::string_view("=@>+:~!#").contains(line[0])) continue;
    statement += line + "\n";
    if (!line.ends_with(';')) continue;
    const bool creates_one = statement.starts_with("CREATE");
    seeds.insert(creates + statement);
    if (creates_one && creates.size() < 500) creates += statement;
    statement.clear();
  }
}

void AddConformanceQueries(Texts& seeds) {
  for (std::string line : LinesIn("tests/conformance/queries", ".sql")) {
    if (line.starts_with("--")) continue;
    for (size_t at = line.find('$'); at != std::string::npos; at = line.find('$', at + 1)) {
      if (line[at + 1] >= 'a' && line[at + 1] <= 'z') line.erase(at, 1);
    }
    const size_t query = std::min(line.find("SELECT "), line.find("WITH "));
    seeds.insert(query == std::string::npos ? "SELECT " + line + " FROM t" : line.substr(query));
  }
}

// A column of the table with every type.
std::string ArgumentFor(std::string_view parameter) {
  static const std::map<std::string, std::string> kByType = {{"string", "s"},
                                                             {"binary", "bin"},
                                                             {"boolean", "b"},
                                                             {"double", "d"},
                                                             {"numeric", "m"},
                                                             {"bigint", "l"},
                                                             {"date", "dt"},
                                                             {"timestamp", "ts"},
                                                             {"timestamp_ntz", "ntz"},
                                                             {"datetime", "ts"},
                                                             {"array", "a"},
                                                             {"array<T>", "a"},
                                                             {"map", "k"},
                                                             {"array<string>", "words"},
                                                             {"lambda", "x -> x > 0"},
                                                             {"variant", "v"},
                                                             {"interval", "INTERVAL 1 DAY"}};
  const auto found =
      kByType.find(std::string(Trim(parameter.substr(0, parameter.find_first_of("=?.")))));
  return found == kByType.end() ? "i" : found->second;
}

void AddCalls(const analyzer::Function& function, Texts& seeds) {
  std::vector<std::string> arguments;
  for (const std::string& parameter :
       Split(function.signature.substr(0, function.signature.find("->")), ',')) {
    if (!Trim(parameter).empty()) arguments.push_back(ArgumentFor(parameter));
  }
  const char* over = function.trait == analyzer::Trait::kWindow ? " OVER (ORDER BY id)" : "";
  for (const std::string& name : Split(function.names, ' '))
    seeds.insert(Format("SELECT `{}`({}){} FROM t", name, Join(arguments, ", "), over));
}

}  // namespace

std::vector<std::string> SqlSeeds() {
  Texts seeds;
  AddSqlTests(seeds);
  AddConformanceQueries(seeds);
  for (const analyzer::FunctionGroup& group : analyzer::FunctionTable()) {
    for (const analyzer::Function& function : group.functions) AddCalls(function, seeds);
  }
  return {seeds.begin(), seeds.end()};
}

std::vector<std::string> SqlPhrases() {
  Texts phrases;
  for (const std::string& line : LinesIn("src/sql", ".cc")) {
    const std::vector<std::string> parts = Split(line, '"');
    for (size_t i = 1; i < parts.size(); i += 2) {
      if (!parts[i].empty() && parts[i] == ToUpper(parts[i])) phrases.insert(parts[i]);
    }
  }
  return {phrases.begin(), phrases.end()};
}

}  // namespace sandur::fuzz
