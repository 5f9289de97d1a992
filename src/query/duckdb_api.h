#pragma once

#include <cstdint>

// The part of DuckDB's stable C API that we call. The library is packaged without its header.
namespace sandur::query::duck {

using Index = uint64_t;
using Config = struct ConfigHandle*;
using Database = struct DatabaseHandle*;
using Connection = struct ConnectionHandle*;
using Prepared = struct PreparedHandle*;
using LogicalType = struct LogicalTypeHandle*;
using Chunk = struct ChunkHandle*;
using Vector = struct VectorHandle*;
using Value = struct ValueHandle*;
using TableFunction = struct TableFunctionHandle*;
using ScalarFunction = struct ScalarFunctionHandle*;
using Aggregate = struct AggregateHandle*;
using BindInfo = struct BindInfoHandle*;
using InitInfo = struct InitInfoHandle*;
using FunctionInfo = struct FunctionInfoHandle*;
using Deleter = void (*)(void*);

// NOLINTBEGIN(performance-enum-size): the sizes are part of the ABI.
enum class State : int { kSuccess = 0, kError = 1 };

enum class TypeId : int {
  kBoolean = 1,
  kTinyint = 2,
  kSmallint = 3,
  kInteger = 4,
  kBigint = 5,
  kFloat = 10,
  kDouble = 11,
  kTimestamp = 12,
  kDate = 13,
  kVarchar = 17,
  kBlob = 18,
  kAny = 34,
};
// NOLINTEND(performance-enum-size)

struct Result {
  Index deprecated_counts[3];
  void* deprecated_pointers[2];
  void* internal;
};

struct ListEntry {
  uint64_t offset;
  uint64_t length;
};

// Up to 12 bytes lie in `bytes`, padded with zeros. Longer text has its first 4 bytes there,
// followed by a pointer to all of it.
struct String {
  static constexpr uint32_t kInlineBytes = 12;
  static constexpr uint32_t kPrefixBytes = 4;
  uint32_t length;
  char bytes[kInlineBytes];
};

// Each is the name after "duckdb_", the result and the parameters.
#define SANDUR_DUCKDB_FUNCTIONS(F)                                                             \
  F(library_version, const char*)                                                              \
  F(vector_size, Index)                                                                        \
  F(free, void, void*)                                                                         \
  F(create_config, State, Config*)                                                             \
  F(set_config, State, Config, const char*, const char*)                                       \
  F(destroy_config, void, Config*)                                                             \
  F(open_ext, State, const char*, Database*, Config, char**)                                   \
  F(close, void, Database*)                                                                    \
  F(connect, State, Database, Connection*)                                                     \
  F(disconnect, void, Connection*)                                                             \
  F(interrupt, void, Connection)                                                               \
  F(prepare, State, Connection, const char*, Prepared*)                                        \
  F(prepare_error, const char*, Prepared)                                                      \
  F(destroy_prepare, void, Prepared*)                                                          \
  F(execute_prepared_streaming, State, Prepared, Result*)                                      \
  F(result_error, const char*, Result*)                                                        \
  F(destroy_result, void, Result*)                                                             \
  F(fetch_chunk, Chunk, Result)                                                                \
  F(destroy_data_chunk, void, Chunk*)                                                          \
  F(data_chunk_get_size, Index, Chunk)                                                         \
  F(data_chunk_set_size, void, Chunk, Index)                                                   \
  F(data_chunk_get_vector, Vector, Chunk, Index)                                               \
  F(vector_get_data, void*, Vector)                                                            \
  F(vector_get_validity, uint64_t*, Vector)                                                    \
  F(vector_ensure_validity_writable, void, Vector)                                             \
  F(unsafe_vector_assign_string_element_len, void, Vector, Index, const char*, Index)          \
  F(list_vector_get_child, Vector, Vector)                                                     \
  F(list_vector_reserve, State, Vector, Index)                                                 \
  F(list_vector_set_size, State, Vector, Index)                                                \
  F(struct_vector_get_child, Vector, Vector, Index)                                            \
  F(create_logical_type, LogicalType, TypeId)                                                  \
  F(create_decimal_type, LogicalType, uint8_t, uint8_t)                                        \
  F(create_list_type, LogicalType, LogicalType)                                                \
  F(create_struct_type, LogicalType, LogicalType*, const char**, Index)                        \
  F(destroy_logical_type, void, LogicalType*)                                                  \
  F(get_int64, int64_t, Value)                                                                 \
  F(destroy_value, void, Value*)                                                               \
  F(create_table_function, TableFunction)                                                      \
  F(destroy_table_function, void, TableFunction*)                                              \
  F(table_function_set_name, void, TableFunction, const char*)                                 \
  F(table_function_add_parameter, void, TableFunction, LogicalType)                            \
  F(table_function_set_bind, void, TableFunction, void (*)(BindInfo))                          \
  F(table_function_set_init, void, TableFunction, void (*)(InitInfo))                          \
  F(table_function_set_local_init, void, TableFunction, void (*)(InitInfo))                    \
  F(table_function_set_function, void, TableFunction, void (*)(FunctionInfo, Chunk))           \
  F(register_table_function, State, Connection, TableFunction)                                 \
  F(bind_get_parameter, Value, BindInfo, Index)                                                \
  F(bind_add_result_column, void, BindInfo, const char*, LogicalType)                          \
  F(bind_set_bind_data, void, BindInfo, void*, Deleter)                                        \
  F(bind_set_cardinality, void, BindInfo, Index, bool)                                         \
  F(bind_set_error, void, BindInfo, const char*)                                               \
  F(init_get_bind_data, void*, InitInfo)                                                       \
  F(init_set_init_data, void, InitInfo, void*, Deleter)                                        \
  F(init_set_max_threads, void, InitInfo, Index)                                               \
  F(function_get_bind_data, void*, FunctionInfo)                                               \
  F(function_get_init_data, void*, FunctionInfo)                                               \
  F(function_get_local_init_data, void*, FunctionInfo)                                         \
  F(function_set_error, void, FunctionInfo, const char*)                                       \
  F(create_scalar_function, ScalarFunction)                                                    \
  F(destroy_scalar_function, void, ScalarFunction*)                                            \
  F(scalar_function_set_name, void, ScalarFunction, const char*)                               \
  F(scalar_function_add_parameter, void, ScalarFunction, LogicalType)                          \
  F(scalar_function_set_varargs, void, ScalarFunction, LogicalType)                            \
  F(scalar_function_set_return_type, void, ScalarFunction, LogicalType)                        \
  F(scalar_function_set_special_handling, void, ScalarFunction)                                \
  F(scalar_function_set_function, void, ScalarFunction, void (*)(FunctionInfo, Chunk, Vector)) \
  F(scalar_function_set_error, void, FunctionInfo, const char*)                                \
  F(register_scalar_function, State, Connection, ScalarFunction)                               \
  F(create_aggregate_function, Aggregate)                                                      \
  F(destroy_aggregate_function, void, Aggregate*)                                              \
  F(aggregate_function_set_name, void, Aggregate, const char*)                                 \
  F(aggregate_function_add_parameter, void, Aggregate, LogicalType)                            \
  F(aggregate_function_set_return_type, void, Aggregate, LogicalType)                          \
  F(aggregate_function_set_functions, void, Aggregate, Index (*)(FunctionInfo),                \
    void (*)(FunctionInfo, void*), void (*)(FunctionInfo, Chunk, void**),                      \
    void (*)(FunctionInfo, void**, void**, Index),                                             \
    void (*)(FunctionInfo, void**, Vector, Index, Index))                                      \
  F(register_aggregate_function, State, Connection, Aggregate)

struct Functions {
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define SANDUR_DECLARE(name, result, ...) result (*name)(__VA_ARGS__);
  SANDUR_DUCKDB_FUNCTIONS(SANDUR_DECLARE)
#undef SANDUR_DECLARE
};

// Loads the library on first use. Throws if it is missing or of another release.
const Functions& Api();

// Owns a handle that `destroy` releases.
template <typename Handle, void (*Functions::*destroy)(Handle*)>
class Owned {
 public:
  explicit Owned(Handle handle = {}) : handle_(handle) {}
  Owned(Owned&& other) noexcept : destroy_(other.destroy_), handle_(other.handle_) {
    other.handle_ = {};
  }
  Owned& operator=(Owned&&) = delete;
  ~Owned() { destroy_(&handle_); }

  Handle get() const { return handle_; }
  Handle* address() { return &handle_; }

 private:
  void (*destroy_)(Handle*) = Api().*destroy;
  Handle handle_;
};

using OwnedType = Owned<LogicalType, &Functions::destroy_logical_type>;
using OwnedConnection = Owned<Connection, &Functions::disconnect>;

}  // namespace sandur::query::duck
