#include <arrow/record_batch.h>

#include <algorithm>
#include <atomic>

#include "core/text.h"
#include "query/arrow_vectors.h"
#include "query/callbacks.h"
#include "sandur/error.h"

namespace sandur::query {
namespace {

using duck::Api;

struct SharedCursor {
  std::atomic<size_t> next_split = 0;
};

// One thread's place. DuckDB reads strings from `batch` until it asks for more.
struct Cursor {
  std::unique_ptr<BatchReader> reader;
  Batch batch;
  int64_t row = 0;
};

template <typename T>
void Delete(void* pointer) {
  delete static_cast<T*>(pointer);
}

void Bind(duck::BindInfo info) {
  const duck::Owned<duck::Value, &duck::Functions::destroy_value> address(
      Api().bind_get_parameter(info, 0));
  auto& site = SiteAt<ScanSite>(Api().get_int64(address.get()));
  try {
    for (size_t i = 0; i < std::max<size_t>(site.columns.size(), 1); ++i) {
      const Layout layout = site.columns.empty() ? Layout(Type{}) : site.columns[i];
      Api().bind_add_result_column(info, Format("f{}", i).c_str(), layout.ToDuckDb().get());
    }
    if (const auto rows = site.scan->EstimatedRows())
      Api().bind_set_cardinality(info, *rows, false);
    Api().bind_set_bind_data(info, &site, nullptr);
  } catch (...) {
    Api().bind_set_error(info, site.failures->Keep().c_str());
  }
}

void Start(duck::InitInfo info) {
  const auto& site = *static_cast<const ScanSite*>(Api().init_get_bind_data(info));
  Api().init_set_max_threads(info, std::max<size_t>(site.scan->split_count(), 1));
  Api().init_set_init_data(info, new SharedCursor, Delete<SharedCursor>);
}

void StartThread(duck::InitInfo info) {
  Api().init_set_init_data(info, new Cursor, Delete<Cursor>);
}

// False when no rows are left.
bool Advance(const ScanSite& site, SharedCursor& shared, Cursor& cursor) {
  while (cursor.batch == nullptr || cursor.row == cursor.batch->num_rows()) {
    site.cancellation->Check();
    if (cursor.reader == nullptr) {
      const size_t split = shared.next_split++;
      if (split >= site.scan->split_count()) return false;
      cursor.reader = site.scan->Open(split);
    }
    cursor.batch = cursor.reader->Next();
    cursor.row = 0;
    if (cursor.batch == nullptr) cursor.reader = nullptr;
  }
  return true;
}

void Produce(duck::FunctionInfo info, duck::Chunk chunk) {
  const auto& site = *static_cast<const ScanSite*>(Api().function_get_bind_data(info));
  auto& shared = *static_cast<SharedCursor*>(Api().function_get_init_data(info));
  auto& cursor = *static_cast<Cursor*>(Api().function_get_local_init_data(info));
  try {
    if (!Advance(site, shared, cursor)) return Api().data_chunk_set_size(chunk, 0);
    const int64_t count =
        std::min(static_cast<int64_t>(Api().vector_size()), cursor.batch->num_rows() - cursor.row);
    for (size_t i = 0; i < site.columns.size(); ++i) {
      FillVector(Api().data_chunk_get_vector(chunk, i), site.columns[i],
                 *cursor.batch->column_data()[i], cursor.row, count);
    }
    if (site.columns.empty()) {
      std::fill_n(WritableValidity(Api().data_chunk_get_vector(chunk, 0)), (count + 63) / 64, 0);
    }
    cursor.row += count;
    Api().data_chunk_set_size(chunk, count);
  } catch (...) {
    Api().function_set_error(info, site.failures->Keep().c_str());
  }
}

}  // namespace

void RegisterScan(duck::Connection connection) {
  const duck::Owned<duck::TableFunction, &duck::Functions::destroy_table_function> owner(
      Api().create_table_function());
  const duck::TableFunction function = owner.get();
  Api().table_function_set_name(function, "scan");
  Api().table_function_add_parameter(function, Layout(Type::Of(TypeKind::kLong)).ToDuckDb().get());
  Api().table_function_set_bind(function, Bind);
  Api().table_function_set_init(function, Start);
  Api().table_function_set_local_init(function, StartThread);
  Api().table_function_set_function(function, Produce);
  if (Api().register_table_function(connection, function) != duck::State::kSuccess) {
    throw Error(errc::kInternalError, "DuckDB refused the scan function");
  }
}

}  // namespace sandur::query
