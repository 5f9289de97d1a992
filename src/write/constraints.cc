#include "write/constraints.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <set>

#include "core/text.h"
#include "datafile/arrow_bridge.h"
#include "table/listed_rows.h"
#include "table/table_source.h"
#include "write/column_rules.h"
#include "write/quick_filter.h"

namespace sandur::write {
namespace {

constexpr size_t kMostSampleRows = 3;

std::string Describe(const CheckConstraint& check) {
  return Format("{} `{}` ({})", check.is_invariant ? "the invariant on" : "the CHECK constraint",
                check.name, check.sql);
}

std::string SampleText(const std::vector<std::string>& rows) {
  return Format("in {} {}", rows.size() == 1 ? "the row" : "the rows", Join(rows, ", "));
}

// Throws for the first rule that a column of `batch` breaks.
void CheckColumns(const WriteContext& write, const Batch& batch, const std::vector<Field>& fields,
                  const std::string& cure) {
  const bool strict = write.rules.null_struct_violates_children;
  for (int i = 0; i < batch->num_columns(); ++i) {
    const std::optional<Violation> violation = FindViolation(batch->column(i), fields[i], strict);
    if (!violation) continue;
    std::vector<std::string> samples;
    for (int64_t row = 0; row < batch->num_rows() && samples.size() < kMostSampleRows; ++row) {
      const std::optional<Violation> here =
          FindViolation(batch->column(i)->Slice(row, 1), fields[i], strict);
      if (here && here->column == violation->column)
        samples.push_back(DescribeRow(batch, row, fields));
    }
    throw Error(violation->code, Format("column `{}` of {} {}, {}", violation->column,
                                        write.table_name, violation->problem, SampleText(samples)))
        .Hint(cure);
  }
}

void RefuseAnyRow(const WriteContext& write, BatchReader& violations,
                  const std::vector<Field>& fields, const std::string& rule,
                  const std::string& cure) {
  while (const Batch batch = violations.Next()) {
    if (batch->num_rows() == 0) continue;
    std::vector<std::string> samples;
    for (int64_t row = 0; row < batch->num_rows() && samples.size() < kMostSampleRows; ++row) {
      samples.push_back(DescribeRow(batch, row, fields));
    }
    throw Error(errc::kCheckConstraintViolation,
                Format("{} of {} does not hold, {}", rule, write.table_name, SampleText(samples)))
        .Hint(cure + " A condition that is NULL does not hold.");
  }
}

analyzer::Query AnalyzeCondition(const WriteContext& write, const RowSourcePtr& source,
                                 const std::string& description, const std::string& sql) {
  try {
    return analyzer::AnalyzeViolations(write.environment, source, sql);
  } catch (const Error& error) {
    throw Error(errc::kInvalidConstraint, Format("cannot evaluate {} of {}: {}", description,
                                                 write.table_name, error.message()))
        .Hint("No row can be written under a rule that cannot be checked. Correct it or drop it.");
  }
}

constexpr std::string_view kFixExistingRows =
    "The table is unchanged. UPDATE or DELETE those rows first.";

void VerifyNotNull(const WriteContext& write, FieldId id) {
  const SnapshotPtr& before = write.table;
  // Only this one rule is checked: other engines may have stored rows that break older ones.
  Schema schema = before->schema();
  EditFields(schema.fields, [&](Field& field) {
    field.nullable = field.id != id;
    field.type.declared = Declared::kNone;
  });
  const FieldChain chain = schema.ChainOf(id);
  const size_t column = ColumnHolding(schema, id);
  const Predicate filter = IsRepeated(chain) || chain.back()->type.IsNested()
                               ? Predicate::Constant(true)
                               : Predicate::Test(Predicate::Op::kIsNull, *chain.back());
  const std::vector<DataFile> files = before->PlanFiles(filter);
  const ScanPtr narrow =
      ScanFiles(write.context, before, files, {.columns = {column}, .filter = filter});
  write.context.workers->ForEach(narrow->split_count(), [&](size_t split) {
    const std::unique_ptr<BatchReader> values = narrow->Open(split);
    while (const Batch batch = values->Next()) {
      write.context.cancellation->Check();
      if (!FindViolation(batch->column(0), schema.fields[column],
                         write.rules.null_struct_violates_children))
        continue;
      // The other columns are read only now, to show whole rows.
      const auto rows =
          ScanFiles(write.context, before, files, {.columns = AllColumns(schema), .filter = filter})
              ->Open(split);
      while (const Batch whole = rows->Next())
        CheckColumns(write, whole, schema.fields, std::string(kFixExistingRows));
    }
  });
}

}  // namespace

Constraints::Constraints(const WriteContext& write, const std::vector<size_t>& columns)
    : write_(write), fields_(FieldsAt(write.table->schema(), columns)) {
  const TableDefinition& definition = write.table->definition();
  if (fields_.size() < definition.schema.fields.size()) return;
  for (const CheckConstraint& check : definition.checks) Require(Describe(check), check.sql);
  for (const Field& field : fields_) {
    if (!field.generated_sql) continue;
    Require(Format("the rule that `{}` is generated as ({})", field.name, *field.generated_sql),
            GeneratedCondition(field));
  }
}

void Constraints::Require(const std::string& description, const std::string& sql) {
  Condition condition{description,
                      AnalyzeCondition(write_, MemorySource(fields_, {}), description, sql)};
  const Schema& schema = write_.table->schema();
  std::set<size_t> columns;
  for (const FieldId id : analyzer::ReferencedFields(schema, sql))
    columns.insert(ColumnHolding(schema, id));
  if (columns.empty()) columns.insert(0);
  for (const size_t column : columns) {
    condition.columns.push_back(static_cast<int>(column));
    condition.fields.push_back(fields_[column]);
  }
  condition.narrow = AnalyzeCondition(write_, MemorySource(condition.fields, {}), description, sql);
  conditions_.push_back(std::move(condition));
}

bool Constraints::Holds(const Condition& condition, const Batch& batch) const {
  const Batch narrow = Unwrap(batch->SelectColumns(condition.columns));
  if (KeepsNoRow(condition.narrow, narrow)) return true;
  const ScanPtr scan =
      MemorySource(condition.fields, {narrow})->Plan(condition.narrow.scans.at(0).request);
  return write_.engine.Run(condition.narrow, {scan})->Next() == nullptr;
}

Batch Constraints::Enforce(const Batch& batch) const {
  Batch stored = AsStored(write_, batch, fields_);
  const std::string cure =
      "Nothing was written. Correct the rows, or change the rule with ALTER TABLE.";
  CheckColumns(write_, stored, fields_, cure);
  for (const Condition& condition : conditions_) {
    if (Holds(condition, stored)) continue;
    const ScanPtr scan =
        MemorySource(fields_, {stored})->Plan(condition.violations.scans.at(0).request);
    RefuseAnyRow(write_, *write_.engine.Run(condition.violations, {scan}), fields_,
                 condition.description, cure);
  }
  return stored;
}

Batch AsStored(const WriteContext& write, const Batch& batch, const std::vector<Field>& fields) {
  const std::vector<PartitionField>& partitioning = write.table->definition().partitioning.fields;
  arrow::ArrayVector columns = batch->columns();
  for (size_t i = 0; i < columns.size(); ++i) {
    columns[i] = FitText(columns[i], fields[i].type);
    if (write.rules.empty_partition_is_null &&
        std::ranges::contains(partitioning, fields[i].id, &PartitionField::source_id))
      columns[i] = EmptyAsNull(columns[i], fields[i].type);
  }
  return arrow::RecordBatch::Make(ToArrow(fields), batch->num_rows(), std::move(columns));
}

Value StoredDefault(BatchReader& rows, const Field& field) {
  Value value;
  while (const Batch batch = rows.Next()) {
    if (batch->num_rows() == 0) continue;
    const std::shared_ptr<arrow::Array> stored = FitText(batch->column(0), field.type);
    if (const auto violation = FindViolation(stored, {field.name, field.type}, false))
      throw Error(violation->code, Format("`{}` {}", violation->column, violation->problem));
    if (!field.type.IsNested()) value = ValueAt(*stored, 0);
  }
  return value;
}

std::string GeneratedCondition(const Field& field) {
  return Format("{} <=> CAST(({}\n) AS {})", QuoteName(field.name), *field.generated_sql,
                ToSql(field.type));
}

bool HasRowConditions(const TableDefinition& definition) {
  return !definition.checks.empty() ||
         std::ranges::any_of(definition.schema.fields,
                             [](const Field& field) { return field.generated_sql.has_value(); });
}

void VerifyExistingRows(const WriteContext& write, const TableDefinition& wanted) {
  const SnapshotPtr& before = write.table;
  for (const FieldDifference& difference : DiffSchemas(before->schema(), wanted.schema)) {
    if (difference.before == nullptr || difference.after == nullptr) continue;
    if (!difference.before->nullable || difference.after->nullable) continue;
    VerifyNotNull(write, difference.before->id);
  }
  for (const CheckConstraint& check : wanted.checks) {
    if (std::ranges::contains(before->definition().checks, check)) continue;
    const analyzer::Query violations =
        AnalyzeCondition(write, TableSource(write.context, before), Describe(check), check.sql);
    RefuseAnyRow(write, *write.engine.Run(violations), before->schema().fields, Describe(check),
                 std::string(kFixExistingRows));
  }
}

}  // namespace sandur::write
