#pragma once

#include <cstdint>
#include <iosfwd>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sandur/session.h"

// A contract is a file with one CREATE TABLE, perhaps followed by ALTERs of that table.
namespace sandur {

struct ContractFile {
  // For messages. A name like `users_v2.sql` also gives its version.
  std::string path;
  // UTF-8 or UTF-16.
  std::string bytes;
};

// One file, or the contracts at any depth in a folder.
std::vector<ContractFile> ReadContractFiles(const std::string& path);
// Whether a file at this path below a folder is one of its contracts: `.sql`, and not hidden.
bool IsContractPath(std::string_view relative_path);

enum class Impact { kSafe, kDependsOnData, kBreaksWriters, kBreaksReaders, kDestructive };

struct ContractChange {
  // A stable code, such as "drop-column".
  std::string rule;
  Impact impact = Impact::kSafe;
  // Empty if the change concerns the whole table.
  std::string column{};
  std::string message{};
  // What makes the change, without semicolons. Empty if it only follows from the change before.
  std::vector<std::string> statements{};
  // If the change cannot be made in place, why not.
  std::optional<std::string> obstacle{};
  // In the contract, from 1.
  size_t line = 1;
};

struct TablePlan {
  // As SQL.
  std::string table;
  std::string file{};
  std::vector<ContractChange> changes{};
  // Statements that get round the obstacles by copying the rows to a new table.
  std::vector<std::string> migration{};
  // Stands for the definition that the plan starts from.
  std::string basis{};
};

struct Allowances {
  bool breaking = false;
  bool destructive = false;

  bool Cover(const ContractChange& change) const;
};

struct SchemaRevision {
  // The Delta version or Iceberg schema id.
  int64_t version = 0;
  // In the session's time zone. Empty if the metadata that would tell has expired.
  std::optional<std::string> time{};
  std::vector<ContractChange> changes{};
};

struct ContractData {
  // A table's name or folder, or a file, folder or glob.
  std::string path_or_table;
  // "csv", "json" or "parquet". Empty means that the files' names tell.
  std::string format{};
  // As in COPY INTO's FORMAT_OPTIONS.
  std::map<std::string, std::string> options{};
};

struct ContractViolation {
  // A stable code, such as "null-value".
  std::string rule;
  std::string column{};
  std::string message{};
  int64_t rows = 0;
  std::vector<std::string> samples{};
  std::string hint{};
  size_t line = 1;
};

struct DataReport {
  std::string file;
  std::string data;
  int64_t rows = 0;
  std::vector<ContractViolation> violations{};
};

// Use it from one thread at a time; only Cancel may be called from another.
class Contracts {
 public:
  explicit Contracts(const SessionOptions& options = {});
  Contracts(Contracts&&) noexcept;
  Contracts& operator=(Contracts&&) noexcept;
  ~Contracts();

  // A contract that the table meets.
  std::string Export(std::string_view table);
  // For each table that the files define, what would bring it to its contract. Writes nothing.
  std::vector<TablePlan> Plan(const std::vector<ContractFile>& files);
  // Runs a plan's statements as one commit. Throws kInvalidContract unless `allowed` covers every
  // change, and kConcurrentModification if the table's definition is no longer the plan's basis.
  WriteSummary Apply(const TablePlan& plan, Allowances allowed = {});
  // Plan, for tables as `before` would create them. It needs no table.
  std::vector<TablePlan> Diff(const std::vector<ContractFile>& before,
                              const std::vector<ContractFile>& after);
  // Oldest first.
  std::vector<SchemaRevision> History(std::string_view table);
  // Every rule of the contract that loading the data would break.
  DataReport Check(const ContractFile& file, const ContractData& data);

  // Stops the running call with kCancelled. Safe in a signal handler.
  void Cancel() noexcept;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

enum class ReportFormat {
  // Plans are SQL scripts, with the explanations as comments.
  kText,
  kJsonl,
  // GitHub Actions' workflow commands, which it shows beside the contract's lines.
  kGithub,
};

void PrintReport(const std::vector<TablePlan>& plans, ReportFormat format, std::ostream& out);
void PrintReport(const std::vector<SchemaRevision>& history, ReportFormat format,
                 std::ostream& out);
void PrintReport(const DataReport& report, ReportFormat format, std::ostream& out);

}  // namespace sandur
