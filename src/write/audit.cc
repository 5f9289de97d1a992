#include "write/audit.h"

#include <arrow/array.h>
#include <arrow/array/concatenate.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>
#include <variant>

#include "analyzer/cast.h"
#include "core/text.h"
#include "datafile/arrow_bridge.h"
#include "table/listed_rows.h"
#include "write/column_rules.h"
#include "write/constraints.h"
#include "write/identity_columns.h"
#include "write/placement.h"
#include "write/tasks/work.h"

namespace sandur::write {
namespace {

using ArrayPtr = std::shared_ptr<arrow::Array>;
using Kind = BrokenRule::Kind;

constexpr size_t kMostSamples = 3;

template <typename Sample>
void Count(BrokenRule& rule, Sample sample) {
  ++rule.rows;
  if (rule.samples.size() < kMostSamples) rule.samples.push_back(sample());
}

// A column of the table that the source has too.
struct Column {
  size_t given_index;
  size_t index;
  Field given;
  // From the source's type to the table's: nothing, a query, or why there can be none.
  std::variant<std::monostate, analyzer::Query, Error> conversion{};
  BrokenRule wrong_type{};
  // In the current batch.
  std::set<int64_t> bad_rows{};
};

struct RowRule {
  BrokenRule broken;
  // The top-level columns that it reads.
  std::vector<size_t> columns;
  // The first of them with only this rule left on it, or a query for the rows that break it.
  std::variant<Field, analyzer::Query> test;
};

// The field at the start of `chain`, with no rule but one of the field at its end.
Field WithOnly(const FieldChain& chain, bool not_null) {
  std::vector<Field> column = {*chain.front()};
  EditFields(column, [&](Field& field) {
    const bool chosen = field.id == chain.back()->id;
    field.nullable = !chosen || !not_null;
    if (!chosen || not_null) field.type.declared = Declared::kNone;
  });
  return std::move(column.front());
}

// A table's own rows have values in such columns, and are not wrong for it.
Schema AllowingGivenIdentities(Schema schema) {
  for (Field& field : schema.fields) {
    if (field.identity) field.identity->allow_explicit = true;
  }
  return schema;
}

}  // namespace

class Audit::State {
 public:
  State(const WriteContext& write, const std::vector<Field>& given,
        analyzer::AssignmentPolicy policy)
      : write_(write),
        given_(given),
        policy_(policy),
        schema_(write.table->schema()),
        identities_(AllowingGivenIdentities(schema_)) {
    for (size_t i = 0; i < given.size(); ++i) {
      if (const std::optional<size_t> index = IndexOfName(schema_.fields, given[i].name))
        AddColumn({.given_index = i, .index = *index, .given = given[i]}, policy);
    }
    if (columns_.empty()) return;
    completion_ = analyzer::AnalyzeInsert(
        write.environment, MemorySource(present_, {}),
        {.table = write.table_name, .fields = schema_.fields, .by_name = true});
    WalkFields(schema_.fields, [&](const FieldChain& chain) { AddFieldRules(chain); });
    for (const CheckConstraint& check : write.table->definition().checks) {
      AddCondition({Kind::kCheck,
                    {check.name},
                    Format("the constraint `{}` ({}) does not hold", check.name, check.sql)},
                   check.sql);
    }
  }

  void Read(const RowSource& source) {
    if (const std::optional<SourceFiles> files = DivideForTasks(write_.context, source, {})) {
      for (const auto& tally :
           RunWork(write_, AuditWork{given_, policy_, files->origin}, files->parts))
        Add(tally);
      return;
    }
    ScanRequest request;
    for (const Column& column : columns_) request.columns.push_back(column.given_index);
    const ScanPtr scan = source.Plan(request);
    for (size_t split = 0; split < scan->split_count(); ++split) {
      const std::unique_ptr<BatchReader> rows = scan->Open(split);
      while (const Batch batch = rows->Next()) {
        write_.context.cancellation->Check();
        row_count_ += batch->num_rows();
        if (!columns_.empty() && batch->num_rows() > 0) Inspect(batch);
      }
    }
  }

  void NoteBadValue(const std::string& name, size_t row, const Error& error) {
    const auto column =
        std::ranges::find_if(columns_, [&](const Column& c) { return c.given.name == name; });
    if (!column->bad_rows.insert(static_cast<int64_t>(row)).second) return;
    Count(column->wrong_type, [&] { return error.message(); });
    if (column->wrong_type.hint.empty()) column->wrong_type.hint = error.hint();
  }

  int64_t row_count() const { return row_count_; }

  std::vector<BrokenRule> Broken() const {
    std::vector<BrokenRule> broken;
    for (const Column& column : columns_) {
      if (column.wrong_type.rows > 0 || std::holds_alternative<Error>(column.conversion))
        broken.push_back(column.wrong_type);
    }
    for (const RowRule& rule : rules_) {
      if (rule.broken.rows > 0) broken.push_back(rule.broken);
    }
    return broken;
  }

  std::vector<BrokenRule*> EveryRule() {
    std::vector<BrokenRule*> rules;
    for (Column& column : columns_) rules.push_back(&column.wrong_type);
    for (RowRule& rule : rules_) rules.push_back(&rule.broken);
    return rules;
  }

 private:
  void Add(const AuditWork::Tally& tally) {
    row_count_ += tally.rows;
    for (const auto [rule, found] : std::views::zip(EveryRule(), tally.rules)) {
      rule->rows += found.rows;
      rule->samples.append_range(found.samples |
                                 std::views::take(kMostSamples - rule->samples.size()));
      if (rule->hint.empty()) rule->hint = found.hint;
    }
  }

  void AddColumn(Column column, analyzer::AssignmentPolicy policy) {
    const Field& field = schema_.fields[column.index];
    column.wrong_type = {
        Kind::kType,
        {field.name},
        Format("`{}` has values that are not {}", field.name, ToString(field.type))};
    try {
      if (!ToArrow(column.given.type)->Equals(ToArrow(field.type))) {
        column.conversion = analyzer::AnalyzeInsert(
            write_.environment, MemorySource({column.given}, {}),
            {.table = write_.table_name, .fields = {field}, .policy = policy, .by_name = true});
      }
    } catch (const Error& error) {
      column.conversion = error;
      column.wrong_type.message = error.message();
    }
    present_.push_back(field);
    columns_.push_back(std::move(column));
  }

  void AddFieldRules(const FieldChain& chain) {
    const std::optional<size_t> given = IndexOfName(present_, chain.front()->name);
    if (!given) return;
    const Field& field = *chain.back();
    const ColumnPath path = PathOf(chain);
    const std::string name = Join(path, ".");
    const auto add = [&](Kind kind, std::string message) {
      rules_.push_back({{kind, path, std::move(message)},
                        {columns_[*given].index},
                        WithOnly(chain, kind == Kind::kNotNull)});
    };
    if (!field.nullable && !field.identity)
      add(Kind::kNotNull, Format("`{}` is NOT NULL, but has NULL", name));
    if (field.type.declared != Declared::kNone) {
      add(field.type.kind == TypeKind::kString ? Kind::kLength : Kind::kType,
          Format("`{}` has values that do not fit {}", name, ToString(field.type)));
    }
    if (field.generated_sql) {
      AddCondition({Kind::kGenerated, path, Format("`{}` is not ({})", name, *field.generated_sql)},
                   GeneratedCondition(field));
    }
  }

  void AddCondition(BrokenRule broken, const std::string& sql) {
    std::vector<size_t> columns;
    for (const FieldId id : analyzer::ReferencedFields(schema_, sql))
      columns.push_back(ColumnHolding(schema_, id));
    rules_.push_back(
        {std::move(broken), std::move(columns),
         analyzer::AnalyzeViolations(write_.environment, MemorySource(schema_.fields, {}), sql)});
  }

  std::vector<Batch> Run(const analyzer::Query& query, const std::vector<Field>& fields,
                         arrow::ArrayVector columns) const {
    const int64_t count = columns.front()->length();
    const Batch input = arrow::RecordBatch::Make(ToArrow(fields), count, std::move(columns));
    const auto rows =
        write_.engine.Run(query, {MemorySource(fields, {input})->Plan(query.scans.at(0).request)});
    std::vector<Batch> batches;
    while (Batch batch = rows->Next()) batches.push_back(std::move(batch));
    return batches;
  }

  // Gives NULL for each value that does not convert. Far faster than asking the engine about each.
  ArrayPtr ConvertEach(Column& column, const arrow::Array& values) {
    const Type& type = schema_.fields[column.index].type;
    const TimeZone zone = write_.context.settings->time_zone();
    std::vector<Value> converted(values.length());
    for (int64_t row = 0; row < values.length(); ++row) {
      if (values.IsNull(row)) continue;
      try {
        converted[row] =
            analyzer::CastValue({ValueAt(values, row)}, column.given.type, type, zone).value;
      } catch (const Error& error) {
        NoteBadValue(column.given.name, row, error);
      }
    }
    return ArrayOf(converted, type);
  }

  // Halves a range of nested values until each value that does not convert stands alone, and gives
  // NULL for it.
  void Convert(Column& column, const ArrayPtr& values, int64_t begin, int64_t count,
               arrow::ArrayVector& pieces) {
    try {
      for (const Batch& batch : Run(std::get<analyzer::Query>(column.conversion), {column.given},
                                    {values->Slice(begin, count)}))
        pieces.push_back(batch->column(0));
      return;
    } catch (const Error& error) {
      write_.context.cancellation->Check();
      if (!column.given.type.IsNested()) {
        pieces.push_back(ConvertEach(column, *values));
        return;
      }
      if (count == 1) {
        NoteBadValue(column.given.name, begin, error);
        pieces.push_back(Repeat({}, schema_.fields[column.index].type, 1));
        return;
      }
    }
    Convert(column, values, begin, count / 2, pieces);
    Convert(column, values, begin + count / 2, count - count / 2, pieces);
  }

  ArrayPtr Converted(Column& column, const ArrayPtr& values) {
    if (std::holds_alternative<std::monostate>(column.conversion)) return values;
    if (std::holds_alternative<Error>(column.conversion)) {
      const Batch alone =
          arrow::RecordBatch::Make(ToArrow({column.given}), values->length(), {values});
      for (int64_t row = 0; row < values->length(); ++row) {
        column.bad_rows.insert(row);
        Count(column.wrong_type, [&] { return DescribeRow(alone, row, {column.given}); });
      }
      return Repeat({}, schema_.fields[column.index].type, values->length());
    }
    arrow::ArrayVector pieces;
    Convert(column, values, 0, values->length(), pieces);
    return Unwrap(arrow::Concatenate(pieces));
  }

  void Inspect(const Batch& given) {
    arrow::ArrayVector converted;
    for (Column& column : columns_)
      converted.push_back(Converted(column, given->column(static_cast<int>(converted.size()))));
    int64_t offset = 0;
    for (const Batch& whole : Run(completion_, present_, std::move(converted))) {
      const Batch stored = AsStored(write_, identities_.Fill(whole), schema_.fields);
      for (RowRule& rule : rules_) Test(rule, WithoutBadValues(rule, stored, offset));
      offset += whole->num_rows();
    }
    for (Column& column : columns_) column.bad_rows.clear();
  }

  Batch WithoutBadValues(const RowRule& rule, const Batch& batch, int64_t offset) const {
    std::set<int64_t> bad;
    for (const Column& column : columns_) {
      if (std::ranges::contains(rule.columns, column.index)) bad.insert_range(column.bad_rows);
    }
    if (bad.empty()) return batch;
    std::vector<int64_t> rows;
    for (int64_t row = 0; row < batch->num_rows(); ++row) {
      if (!bad.contains(offset + row)) rows.push_back(row);
    }
    return TakeRows(batch, rows);
  }

  void Test(RowRule& rule, const Batch& batch) const {
    const auto count = [&](const Batch& rows, int64_t row) {
      Count(rule.broken, [&] { return DescribeRow(rows, row, schema_.fields); });
    };
    if (batch->num_rows() == 0) return;
    if (const auto* query = std::get_if<analyzer::Query>(&rule.test)) {
      for (const Batch& rows : Run(*query, schema_.fields, batch->columns())) {
        for (int64_t row = 0; row < rows->num_rows(); ++row) count(rows, row);
      }
      return;
    }
    const auto breaks = [&](const ArrayPtr& values) {
      return FindViolation(values, std::get<Field>(rule.test),
                           write_.rules.null_struct_violates_children)
          .has_value();
    };
    const ArrayPtr values = batch->column(static_cast<int>(rule.columns.front()));
    if (!breaks(values)) return;
    for (int64_t row = 0; row < batch->num_rows(); ++row) {
      if (breaks(values->Slice(row, 1))) count(batch, row);
    }
  }

  const WriteContext& write_;
  std::vector<Field> given_;
  analyzer::AssignmentPolicy policy_;
  const Schema& schema_;
  IdentityColumns identities_;
  std::vector<Column> columns_;
  // The table's field for each of `columns_`.
  std::vector<Field> present_;
  // From those fields to the whole row, with defaults and generated values.
  analyzer::Query completion_;
  std::vector<RowRule> rules_;
  int64_t row_count_ = 0;
};

Audit::Audit(const WriteContext& write, const std::vector<Field>& given,
             analyzer::AssignmentPolicy policy)
    : state_(std::make_unique<State>(write, given, policy)) {}
Audit::~Audit() = default;

void Audit::Read(const RowSource& source) { state_->Read(source); }
void Audit::NoteBadValue(const std::string& column, size_t row, const Error& error) {
  state_->NoteBadValue(column, row, error);
}
int64_t Audit::row_count() const { return state_->row_count(); }
std::vector<BrokenRule> Audit::Broken() const { return state_->Broken(); }

AuditWork::Tally AuditWork::Run(const WriteContext& write, std::span<const Item> parts) const {
  Audit audit(write, given, policy);
  audit.Read(
      *OpenParts(write.context, origin, parts, std::bind_front(&Audit::NoteBadValue, &audit)));
  Tally tally{audit.row_count()};
  for (BrokenRule* rule : audit.state_->EveryRule()) tally.rules.push_back(std::move(*rule));
  return tally;
}

}  // namespace sandur::write
