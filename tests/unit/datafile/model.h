#pragma once

#include <parquet/properties.h>

#include <cstdint>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "datafile/arrow_bridge.h"
#include "datafile/parquet_reader.h"
#include "datafile/parquet_writer.h"
#include "support/testing.h"

// Rows as plain trees, from which tests compute what a file should hold.
namespace sandur::datafile::test {

struct Cell {
  bool null = true;
  Value value{};
  // A struct's children, by field id.
  std::map<FieldId, Cell> fields{};
  // An array's or a map's entries, each like a struct of the type's children.
  std::vector<Cell> entries{};
};

class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  int64_t Below(int64_t limit) { return static_cast<int64_t>(engine_() % limit); }
  bool OneIn(int64_t odds) { return Below(odds) == 0; }

  // With a name and ids that no earlier field had.
  Field MakeField(int depth);
  std::vector<Field> MakeFields(int64_t count, int depth);
  // Renames, moves, drops, adds, widens and loosens fields at every depth.
  void Evolve(std::vector<Field>& fields);
  Cell MakeCell(const Field& field);
  std::vector<Cell> MakeRows(const std::vector<Field>& fields, int64_t count);

 private:
  Value MakeValue(const Field& field);
  void EvolveField(Field& field);

  std::mt19937_64 engine_;
  FieldId last_id_ = 0;
};

// Brings rows of one schema to another that shares its ids.
void Migrate(std::vector<Cell>& rows, const std::vector<Field>& from, const std::vector<Field>& to);
Batch ToBatch(const std::vector<Cell>& rows, const std::vector<Field>& fields);
// A line for each leaf, to compare and to print.
std::string Describe(const StatsByField& stats);
StatsByField StatsOf(const std::vector<Cell>& rows, const std::vector<Field>& fields);

Field Column(std::string name, Type type, FieldId id = kNoFieldId);
Field Column(std::string name, TypeKind kind, FieldId id = kNoFieldId);
// From a JSON array of rows.
Batch FromJson(const std::vector<Field>& fields, const std::string& rows);
std::shared_ptr<arrow::Array> FromJson(const std::shared_ptr<arrow::DataType>& type,
                                       const std::string& values);
::testing::AssertionResult SameRows(const Batch& actual, const Batch& expected);

inline const FileConventions kById{.match_by = FileConventions::MatchBy::kFieldId,
                                   .write_ids = FileConventions::WriteIds::kAll};

class FileTest : public ::testing::Test {
 protected:
  std::string NewPath() { return folder_ / (std::to_string(++files_) + ".parquet"); }
  WrittenFile Write(const FileLayout& layout, const Batch& rows);
  // With Arrow's own writer.
  std::string WriteForeign(const Batch& rows,
                           parquet::WriterProperties::Builder* properties = nullptr,
                           parquet::ArrowWriterProperties::Builder* arrow_properties = nullptr);
  Batch Read(const std::string& path, const std::vector<Field>& fields,
             const FileConventions& conventions = {}, FileConstants constants = {}) const;
  // With Arrow's own reader, which also checks that the page indexes lead to the pages.
  static Batch ReadForeign(const std::string& path, const std::vector<Field>& fields);

  Context context_ = Context::Local();
  sandur::test::TempFolder folder_;
  int files_ = 0;
};

}  // namespace sandur::datafile::test
