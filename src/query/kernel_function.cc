#include "query/callbacks.h"
#include "query/decimal_kernel.h"
#include "sandur/error.h"

namespace sandur::query {
namespace {

using analyzer::Datum;
using duck::Api;
using Kind = Layout::Kind;

// Reads the rows of a flat vector.
class VectorReader {
 public:
  VectorReader(duck::Vector vector, const Layout& layout)
      : layout_(&layout),
        data_(Api().vector_get_data(vector)),
        validity_(Api().vector_get_validity(vector)) {
    for (size_t i = 0; i < layout.children.size(); ++i) {
      children_.emplace_back(layout.kind == Kind::kList ? Api().list_vector_get_child(vector)
                                                        : Api().struct_vector_get_child(vector, i),
                             layout.children[i]);
    }
  }

  // Reuses the memory of `out`.
  void Read(size_t row, Datum& out) const {
    switch (IsValid(validity_, row) ? layout_->kind : Kind::kNull) {
      case Kind::kNull:
        out = {};
        break;
      case Kind::kBoolean:
        out.value = static_cast<const bool*>(data_)[row];
        break;
      case Kind::kInteger:
        out.value = static_cast<int64_t>(LoadInteger(data_, layout_->width, row));
        break;
      case Kind::kDecimal:
        out.value = LoadInteger(data_, layout_->width, row);
        break;
      case Kind::kReal:
        out.value = layout_->width == sizeof(float) ? static_cast<const float*>(data_)[row]
                                                    : static_cast<const double*>(data_)[row];
        break;
      case Kind::kBytes:
        if (out.null()) out.value = std::string();
        std::get<std::string>(out.value) = View(static_cast<const duck::String*>(data_)[row]);
        break;
      case Kind::kList: {
        const duck::ListEntry entry = static_cast<const duck::ListEntry*>(data_)[row];
        out.value = true;
        out.items.resize(entry.length);
        for (size_t i = 0; i < entry.length; ++i) children_[0].Read(entry.offset + i, out.items[i]);
        break;
      }
      case Kind::kStruct:
        out.value = true;
        out.items.resize(children_.size());
        for (size_t i = 0; i < children_.size(); ++i) children_[i].Read(row, out.items[i]);
        break;
    }
  }

 private:
  const Layout* layout_;
  const void* data_;
  const uint64_t* validity_;
  std::vector<VectorReader> children_;
};

// Appends rows to an empty vector.
class VectorWriter {
 public:
  VectorWriter(duck::Vector vector, const Layout& layout) : vector_(vector), layout_(&layout) {
    for (size_t i = 0; i < layout.children.size(); ++i) {
      children_.emplace_back(layout.kind == Kind::kList ? Api().list_vector_get_child(vector)
                                                        : Api().struct_vector_get_child(vector, i),
                             layout.children[i]);
    }
  }

  void Append(const Datum& datum) {
    const size_t row = size_++;
    // Asked for each time, since a list's elements move as it grows.
    void* data = Api().vector_get_data(vector_);
    if (datum.null()) SetNull(WritableValidity(vector_), row);
    if (layout_->kind == Kind::kStruct) {
      for (size_t i = 0; i < children_.size(); ++i) {
        children_[i].Append(datum.null() ? datum : datum.items[i]);
      }
    } else if (layout_->kind == Kind::kList) {
      static_cast<duck::ListEntry*>(data)[row] = {children_[0].size_, datum.items.size()};
      ResizeList(vector_, children_[0].size_ + datum.items.size());
      for (const Datum& item : datum.items) children_[0].Append(item);
    } else if (!datum.null()) {
      StoreScalar(data, row, datum);
    }
  }

 private:
  void StoreScalar(void* data, size_t row, const Datum& datum) const {
    if (layout_->kind == Kind::kBoolean) {
      static_cast<bool*>(data)[row] = datum.flag();
    } else if (layout_->kind == Kind::kInteger) {
      StoreInteger(data, layout_->width, row, datum.integer());
    } else if (layout_->kind == Kind::kDecimal) {
      StoreInteger(data, layout_->width, row, datum.unscaled());
    } else if (layout_->kind == Kind::kBytes) {
      StoreBytes(data, row, datum.text());
    } else if (layout_->width == sizeof(float)) {
      static_cast<float*>(data)[row] = static_cast<float>(datum.real());
    } else {
      static_cast<double*>(data)[row] = datum.real();
    }
  }

  void StoreBytes(void* data, size_t row, const std::string& bytes) const {
    if (bytes.size() <= duck::String::kInlineBytes) {
      static_cast<duck::String*>(data)[row] = Borrow(bytes.data(), bytes.size());
    } else {
      Api().unsafe_vector_assign_string_element_len(vector_, row, bytes.data(), bytes.size());
    }
  }

  duck::Vector vector_;
  const Layout* layout_;
  size_t size_ = 0;
  std::vector<VectorWriter> children_;
};

void RunKernel(const KernelSite& site, duck::Chunk chunk, size_t rows, duck::Vector result) {
  std::vector<VectorReader> readers;
  std::vector<Datum> inputs(site.inputs.size());
  std::vector<const Datum*> values;
  for (const analyzer::ExprPtr& arg : site.call->args) {
    if (IsLiteral(arg)) {
      values.push_back(&arg->literal);
      continue;
    }
    const size_t input = readers.size();
    values.push_back(&inputs[input]);
    readers.emplace_back(Api().data_chunk_get_vector(chunk, input + 1), site.inputs[input]);
  }
  VectorWriter writer(result, site.result);
  for (size_t row = 0; row < rows; ++row) {
    for (size_t i = 0; i < readers.size(); ++i) readers[i].Read(row, inputs[i]);
    writer.Append(Invoke(*site.call, values, site.zone));
  }
}

void Call(duck::FunctionInfo info, duck::Chunk chunk, duck::Vector result) {
  const size_t rows = Api().data_chunk_get_size(chunk);
  if (rows == 0) return;
  const void* addresses = Api().vector_get_data(Api().data_chunk_get_vector(chunk, 0));
  const auto& site = SiteAt<KernelSite>(*static_cast<const int64_t*>(addresses));
  try {
    if (!TryDecimalKernel(site, chunk, rows, result)) RunKernel(site, chunk, rows, result);
  } catch (...) {
    Api().scalar_function_set_error(info, site.failures->Keep().c_str());
  }
}

}  // namespace

void RegisterKernel(duck::Connection connection, const std::string& name, const Layout& result) {
  const duck::Owned<duck::ScalarFunction, &duck::Functions::destroy_scalar_function> owner(
      Api().create_scalar_function());
  const duck::ScalarFunction function = owner.get();
  const duck::OwnedType any(Api().create_logical_type(duck::TypeId::kAny));
  Api().scalar_function_set_name(function, name.c_str());
  Api().scalar_function_add_parameter(function, Layout(Type::Of(TypeKind::kLong)).ToDuckDb().get());
  Api().scalar_function_set_varargs(function, any.get());
  Api().scalar_function_set_return_type(function, result.ToDuckDb().get());
  Api().scalar_function_set_special_handling(function);
  Api().scalar_function_set_function(function, Call);
  if (Api().register_scalar_function(connection, function) != duck::State::kSuccess) {
    throw Error(errc::kInternalError, "DuckDB refused a function returning " + result.Sql());
  }
}

}  // namespace sandur::query
