#include <new>

#include "analyzer/library/moments.h"
#include "query/callbacks.h"
#include "sandur/error.h"

namespace sandur::query {
namespace {

using analyzer::Moments;
using duck::Api;

Moments& Of(void* state) { return *static_cast<Moments*>(state); }

duck::Index Size(duck::FunctionInfo /*info*/) { return sizeof(Moments); }

void Start(duck::FunctionInfo /*info*/, void* state) { new (state) Moments; }

// Not for windows, where DuckDB may pass one state though it promises one for each row.
void Update(duck::FunctionInfo /*info*/, duck::Chunk chunk, void** states) {
  const duck::Vector a = Api().data_chunk_get_vector(chunk, 0);
  const duck::Vector b = Api().data_chunk_get_vector(chunk, 1);
  const auto* a_values = static_cast<const double*>(Api().vector_get_data(a));
  const auto* b_values = static_cast<const double*>(Api().vector_get_data(b));
  const uint64_t* a_validity = Api().vector_get_validity(a);
  const uint64_t* b_validity = Api().vector_get_validity(b);
  const size_t rows = Api().data_chunk_get_size(chunk);
  for (size_t row = 0; row < rows; ++row) {
    if (IsValid(a_validity, row) && IsValid(b_validity, row))
      Of(states[row]).Add(a_values[row], b_values[row]);
  }
}

void Combine(duck::FunctionInfo /*info*/, void** sources, void** targets, duck::Index count) {
  for (size_t i = 0; i < count; ++i) Of(targets[i]).Merge(Of(sources[i]));
}

void Finish(duck::FunctionInfo /*info*/, void** states, duck::Vector result, duck::Index count,
            duck::Index offset) {
  for (size_t i = 0; i < count; ++i) {
    Api().unsafe_vector_assign_string_element_len(
        result, offset + i, static_cast<const char*>(states[i]), sizeof(Moments));
  }
}

}  // namespace

void RegisterMoments(duck::Connection connection) {
  const duck::Owned<duck::Aggregate, &duck::Functions::destroy_aggregate_function> owner(
      Api().create_aggregate_function());
  const duck::Aggregate function = owner.get();
  const duck::OwnedType real(Api().create_logical_type(duck::TypeId::kDouble));
  const duck::OwnedType bytes(Api().create_logical_type(duck::TypeId::kBlob));
  Api().aggregate_function_set_name(function, "moments");
  Api().aggregate_function_add_parameter(function, real.get());
  Api().aggregate_function_add_parameter(function, real.get());
  Api().aggregate_function_set_return_type(function, bytes.get());
  Api().aggregate_function_set_functions(function, Size, Start, Update, Combine, Finish);
  if (Api().register_aggregate_function(connection, function) != duck::State::kSuccess)
    throw Error(errc::kInternalError, "DuckDB refused the aggregate of moments");
}

}  // namespace sandur::query
