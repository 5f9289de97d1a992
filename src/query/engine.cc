#include "query/engine.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <mutex>

#include "datafile/arrow_bridge.h"
#include "query/arrow_vectors.h"
#include "query/database.h"
#include "query/direct.h"
#include "query/large_plans.h"
#include "query/lookup.h"
#include "query/sql_writer.h"

namespace sandur::query {
namespace {

using duck::Api;

// Up to here one thread is about as fast as many, and keeps rows in the order users expect.
constexpr int64_t kSmallInputRows = 100'000;
// Chunks are gathered into a batch until it has reached either.
constexpr int64_t kBatchRows = 65'536;
constexpr int64_t kBatchBytes = int64_t{32} << 20;

bool HasLargeRange(const analyzer::Node& node) {
  if (node.kind == analyzer::Node::Kind::kRange) {
    return (Int128{node.end} - node.start) / node.step > kSmallInputRows;
  }
  return std::ranges::any_of(node.inputs, [](const auto& input) { return HasLargeRange(*input); });
}

bool DeservesAllThreads(const analyzer::Query& query, const std::vector<ScanPtr>& scans) {
  if (query.row_by_row && scans[0]->split_count() <= 1) return false;
  return HasLargeRange(*query.plan->root) || std::ranges::any_of(scans, [](const ScanPtr& scan) {
           const auto rows = scan->EstimatedRows();
           return rows ? *rows > kSmallInputRows : scan->split_count() > 1;
         });
}

class ResultReader : public BatchReader {
 public:
  ResultReader(std::shared_ptr<Database> database, const analyzer::Query& query,
               const std::vector<ScanPtr>& scans, const Context& context)
      : database_(std::move(database)),
        cancellation_(context.cancellation),
        schema_(ToArrow(query.output)),
        connection_(*database_) {
    for (const Field& field : query.output) layouts_.emplace_back(field.type);
    for (int i = 0; i < schema_->num_fields(); ++i) {
      builders_.push_back(std::make_unique<ColumnBuilder>(layouts_[i], schema_->field(i)->type()));
    }
    const std::string sql = WriteSql(*query.plan, scans, context, *database_, sites_);
    if (Api().prepare(connection_.get(), sql.c_str(), prepared_.address()) !=
        duck::State::kSuccess) {
      Fail(Api().prepare_error(prepared_.get()));
    }
    Api().execute_prepared_streaming(prepared_.get(), result_.address());
    CheckResult();
  }

  Batch Next() override {
    CheckResult();
    int64_t rows = 0;
    while (!finished_ && rows < kBatchRows && BufferedBytes() < kBatchBytes) rows += Fetch();
    if (rows == 0) return nullptr;
    arrow::ArrayDataVector columns;
    for (const auto& builder : builders_) columns.push_back(builder->Finish());
    return arrow::RecordBatch::Make(schema_, rows, std::move(columns));
  }

 private:
  void CheckResult() {
    if (const char* error = Api().result_error(result_.address())) Fail(error);
  }

  [[noreturn]] void Fail(const std::string& text) {
    cancellation_->Check();
    sites_.failures.Throw(text);
  }

  int64_t BufferedBytes() const {
    int64_t bytes = 0;
    for (const auto& builder : builders_) bytes += builder->bytes();
    return bytes;
  }

  int64_t Fetch() {
    cancellation_->Check();
    const duck::Owned<duck::Chunk, &duck::Functions::destroy_data_chunk> chunk(
        Api().fetch_chunk(result_.get()));
    if (chunk.get() == nullptr) {
      // A stream that failed ends just as one that finished.
      CheckResult();
      finished_ = true;
      return 0;
    }
    const size_t rows = Api().data_chunk_get_size(chunk.get());
    for (size_t i = 0; i < builders_.size(); ++i) {
      builders_[i]->Append(Api().data_chunk_get_vector(chunk.get(), i), 0, rows);
    }
    return static_cast<int64_t>(rows);
  }

  std::shared_ptr<Database> database_;
  std::shared_ptr<Cancellation> cancellation_;
  std::shared_ptr<arrow::Schema> schema_;
  std::vector<Layout> layouts_;
  std::vector<std::unique_ptr<ColumnBuilder>> builders_;
  // Before the connection, whose end stops the threads that use them.
  Sites sites_;
  Database::Connection connection_;
  duck::Owned<duck::Prepared, &duck::Functions::destroy_prepare> prepared_;
  duck::Owned<duck::Result, &duck::Functions::destroy_result> result_;
  bool finished_ = false;
};

}  // namespace

struct Engine::State {
  // DuckDB's threads and optimizers belong to the database, so there is one for each choice.
  std::shared_ptr<Database> DatabaseWith(int threads, const std::string& skipped_optimizers) {
    const std::scoped_lock lock(mutex);
    std::shared_ptr<Database>& database = databases[{threads, skipped_optimizers}];
    if (database == nullptr)
      database = std::make_shared<Database>(context, threads, skipped_optimizers);
    return database;
  }

  Context context;
  std::mutex mutex;
  std::map<std::pair<int, std::string>, std::shared_ptr<Database>> databases;
};

Engine::Engine(Context context) : state_(std::make_shared<State>(std::move(context))) {}

Engine::~Engine() = default;

std::unique_ptr<BatchReader> Engine::Run(const analyzer::Query& query) {
  std::vector<ScanPtr> scans;
  scans.reserve(query.scans.size());
  for (const auto& [source, request] : query.scans) scans.push_back(source->Plan(request));
  return Run(query, std::move(scans));
}

// NOLINTNEXTLINE(performance-unnecessary-value-param)
std::unique_ptr<BatchReader> Engine::Run(const analyzer::Query& query, std::vector<ScanPtr> scans) {
  const Context& context = state_->context;
  if (auto reader = TryRunDirectly(query, scans, context.cancellation)) return reader;
  const int threads = DeservesAllThreads(query, scans) ? context.settings->threads() : 1;
  if (auto reader = TryLookUp(query, scans, context, threads)) return reader;
  const analyzer::Node& root = *query.plan->root;
  const auto database = state_->DatabaseWith(threads, OptimizersToSkip(root));
  return SafeOnAnyStack(std::make_unique<ResultReader>(database, query, scans, context), root);
}

}  // namespace sandur::query
