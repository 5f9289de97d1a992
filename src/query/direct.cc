#include "query/direct.h"

#include <arrow/api.h>

#include <algorithm>
#include <unordered_map>

#include "datafile/arrow_bridge.h"

namespace sandur::query {
namespace {

using analyzer::Datum;
using analyzer::ExprPtr;
using analyzer::Node;
using analyzer::Op;
using Data = std::vector<const Datum*>;

std::shared_ptr<arrow::Array> BuildArray(const Data& rows, const Type& type);

std::shared_ptr<arrow::Array> BuildNested(const Data& rows, const Type& type) {
  arrow::TypedBufferBuilder<bool> validity;
  for (const Datum* row : rows) Check(validity.Append(!row->null()));
  // Arrow takes a map's entries only without a validity buffer.
  arrow::BufferVector buffers = {validity.false_count() > 0 ? Unwrap(validity.Finish()) : nullptr};
  arrow::ArrayDataVector children;
  const auto arrow_type = ToArrow(type);
  if (type.kind == TypeKind::kStruct) {
    for (size_t i = 0; i < type.children.size(); ++i) {
      Data fields;
      for (const Datum* row : rows) fields.push_back(row->null() ? row : &row->items[i]);
      children.push_back(BuildArray(fields, type.children[i].type)->data());
    }
  } else {
    Data elements;
    std::vector<int32_t> offsets = {0};
    for (const Datum* row : rows) {
      for (const Datum& item : row->items) elements.push_back(&item);
      offsets.push_back(static_cast<int32_t>(elements.size()));
    }
    buffers.push_back(arrow::Buffer::FromVector(std::move(offsets)));
    const bool map = type.kind == TypeKind::kMap;
    children.push_back(
        BuildArray(elements, map ? Type::Struct(type.children) : type.children[0].type)->data());
    children[0]->type = arrow_type->field(0)->type();
  }
  return arrow::MakeArray(arrow::ArrayData::Make(arrow_type, static_cast<int64_t>(rows.size()),
                                                 std::move(buffers), std::move(children)));
}

std::shared_ptr<arrow::Array> BuildArray(const Data& rows, const Type& type) {
  if (rows.empty()) return Unwrap(arrow::MakeEmptyArray(ToArrow(type)));
  if (std::ranges::all_of(rows, &Datum::null)) {
    return Repeat({}, type, static_cast<int64_t>(rows.size()));
  }
  if (type.IsNested()) return BuildNested(rows, type);
  std::vector<Value> values;
  values.reserve(rows.size());
  for (const Datum* row : rows) values.push_back(row->value);
  return ArrayOf(values, type);
}

// The same buffers under other field names.
std::shared_ptr<arrow::ArrayData> Retype(const arrow::ArrayData& data,
                                         const std::shared_ptr<arrow::DataType>& type) {
  auto copy = data.Copy();
  copy->type = type;
  for (int i = 0; i < type->num_fields(); ++i) {
    copy->child_data[i] = Retype(*data.child_data[i], type->field(i)->type());
  }
  return copy;
}

// Where an output column comes from: a literal or, without one, a column of the scan.
struct Pick {
  ExprPtr literal{};
  int column = 0;
};

struct Pipeline {
  ScanPtr scan;
  std::vector<Pick> picks{};
  int64_t limit = INT64_MAX;
};

const std::vector<analyzer::Item>& ItemsOf(const Node& node) {
  return node.kind == Node::Kind::kLimit ? ItemsOf(*node.inputs[0]) : node.items;
}

std::optional<Pipeline> Trace(const Node& node, const std::vector<ScanPtr>& scans) {
  if (node.kind == Node::Kind::kScan || node.kind == Node::Kind::kValues) {
    Pipeline pipeline{node.kind == Node::Kind::kScan ? scans.at(node.scan) : ScanOfLiterals(node)};
    if (pipeline.scan == nullptr) return {};
    for (int i = 0; i < std::ssize(node.items); ++i) pipeline.picks.push_back({.column = i});
    return pipeline;
  }
  if (node.kind == Node::Kind::kLimit && node.offset == 0) {
    auto pipeline = Trace(*node.inputs[0], scans);
    if (pipeline) pipeline->limit = std::min(pipeline->limit, node.limit.value_or(INT64_MAX));
    return pipeline;
  }
  if (node.kind != Node::Kind::kProject) return {};
  std::vector<ExprPtr> exprs;
  for (const analyzer::Item& item : node.items) {
    ExprPtr expr = item.expr;
    while (expr->op == Op::kRelabel) expr = expr->args[0];
    if (expr->op != Op::kColumn && expr->op != Op::kLiteral) return {};
    exprs.push_back(std::move(expr));
  }
  auto pipeline = Trace(*node.inputs[0], scans);
  if (!pipeline) return {};
  std::unordered_map<analyzer::ColumnId, Pick> inputs;
  const auto& input_items = ItemsOf(*node.inputs[0]);
  for (size_t i = 0; i < input_items.size(); ++i) inputs[input_items[i].id] = pipeline->picks[i];
  pipeline->picks.clear();
  for (const ExprPtr& expr : exprs) {
    pipeline->picks.push_back(IsLiteral(expr) ? Pick{expr} : inputs.at(expr->index));
  }
  return pipeline;
}

class DirectReader : public BatchReader {
 public:
  DirectReader(Pipeline pipeline, std::shared_ptr<arrow::Schema> schema,
               std::shared_ptr<Cancellation> cancellation)
      : pipeline_(std::move(pipeline)),
        schema_(std::move(schema)),
        cancellation_(std::move(cancellation)) {}

  Batch Next() override {
    while (pipeline_.limit > 0) {
      cancellation_->Check();
      if (reader_ == nullptr) {
        if (next_split_ == pipeline_.scan->split_count()) break;
        reader_ = pipeline_.scan->Open(next_split_++);
      }
      if (Batch batch = reader_->Next()) {
        if (batch->num_rows() > pipeline_.limit) batch = batch->Slice(0, pipeline_.limit);
        pipeline_.limit -= batch->num_rows();
        return Project(*batch);
      }
      reader_ = nullptr;
    }
    return nullptr;
  }

 private:
  Batch Project(const arrow::RecordBatch& batch) const {
    const int64_t rows = batch.num_rows();
    arrow::ArrayDataVector columns;
    for (int i = 0; i < schema_->num_fields(); ++i) {
      const Pick& pick = pipeline_.picks[i];
      const auto data =
          pick.literal ? Constant(*pick.literal, rows)->data() : batch.column_data(pick.column);
      columns.push_back(Retype(*data, schema_->field(i)->type()));
    }
    return arrow::RecordBatch::Make(schema_, rows, std::move(columns));
  }

  static std::shared_ptr<arrow::Array> Constant(const analyzer::Expr& literal, int64_t rows) {
    if (literal.type.IsNested()) return BuildArray(Data(rows, &literal.literal), literal.type);
    return Repeat(literal.literal.value, literal.type, rows);
  }

  Pipeline pipeline_;
  std::shared_ptr<arrow::Schema> schema_;
  std::shared_ptr<Cancellation> cancellation_;
  size_t next_split_ = 0;
  std::unique_ptr<BatchReader> reader_;
};

}  // namespace

ScanPtr ScanOfLiterals(const Node& values) {
  for (const analyzer::Exprs& row : values.rows) {
    if (!std::ranges::all_of(row, analyzer::IsLiteral)) return nullptr;
  }
  std::vector<Field> fields;
  arrow::ArrayVector columns;
  ScanRequest request;
  for (size_t i = 0; i < values.items.size(); ++i) {
    Data cells;
    cells.reserve(values.rows.size());
    for (const analyzer::Exprs& row : values.rows) cells.push_back(&row[i]->literal);
    fields.push_back({std::to_string(i), values.items[i].expr->type});
    columns.push_back(BuildArray(cells, fields.back().type));
    request.columns.push_back(i);
  }
  Batch batch = arrow::RecordBatch::Make(ToArrow(fields), std::ssize(values.rows), columns);
  return MemorySource(std::move(fields), {std::move(batch)})->Plan(request);
}

std::unique_ptr<BatchReader> TryRunDirectly(const analyzer::Query& query,
                                            const std::vector<ScanPtr>& scans,
                                            std::shared_ptr<Cancellation> cancellation) {
  auto pipeline = Trace(*query.plan->root, scans);
  if (!pipeline) return nullptr;
  return std::make_unique<DirectReader>(std::move(*pipeline), ToArrow(query.output),
                                        std::move(cancellation));
}

}  // namespace sandur::query
