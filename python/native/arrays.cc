// Arrow's C structs as capsules, and as plain buffers for Python to read and fill.
#include <cerrno>
#include <memory>
#include <stdexcept>
#include <thread>
#include <utility>
#include <vector>

#include "native.h"

namespace sandur::python {
namespace {

constexpr const char* kCapsuleName = "arrow_array_stream";

// A C stream that owns `producer` and calls its methods.
template <typename Producer>
ArrowStream StreamOf(std::unique_ptr<Producer> producer) {
  static constexpr auto kOf = [](ArrowArrayStream* stream) {
    return static_cast<Producer*>(stream->private_data);
  };
  ArrowArrayStream stream{
      .get_schema = [](ArrowArrayStream* self, ArrowSchema* out) { return kOf(self)->Schema(out); },
      .get_next = [](ArrowArrayStream* self, ArrowArray* out) { return kOf(self)->Next(out); },
      .get_last_error = [](ArrowArrayStream* self) { return kOf(self)->LastError(); },
      .release =
          [](ArrowArrayStream* self) {
            delete kOf(self);
            self->release = nullptr;
          },
      .private_data = producer.release()};
  return ArrowStream(stream);
}

nb::capsule CapsuleOf(ArrowStream stream) {
  auto* moved = new ArrowArrayStream(std::exchange(*stream.get(), {}));
  return {moved, kCapsuleName, [](void* pointer) noexcept {
            const std::unique_ptr<ArrowArrayStream> owned(static_cast<ArrowArrayStream*>(pointer));
            if (owned->release != nullptr) owned->release(owned.get());
          }};
}

ArrowArrayStream& StreamIn(const nb::capsule& capsule) {
  auto* stream = static_cast<ArrowArrayStream*>(PyCapsule_GetPointer(capsule.ptr(), kCapsuleName));
  if (stream == nullptr) throw nb::python_error();
  if (stream->release == nullptr) throw nb::value_error("the Arrow stream has already been read");
  return *stream;
}

// Never waits for the engine with the GIL held, since the engine's threads may need it to read from
// Python. Only the thread that made the stream is known to be able to take the GIL.
class InterruptibleRows {
 public:
  InterruptibleRows(ArrowStream rows, std::function<void()> cancel)
      : rows_(std::move(rows)), cancel_(std::move(cancel)) {}
  InterruptibleRows(const InterruptibleRows&) = delete;
  InterruptibleRows& operator=(const InterruptibleRows&) = delete;

  ~InterruptibleRows() {
    if (!OnPythonThread()) return;
    const nb::gil_scoped_acquire held_or_not;
    const nb::gil_scoped_release released;
    rows_ = {};
  }

  int Schema(ArrowSchema* out) { return rows_.get()->get_schema(rows_.get(), out); }

  int Next(ArrowArray* out) noexcept {
    if (failure_ != nullptr) return EIO;
    if (!OnPythonThread()) return rows_.get()->get_next(rows_.get(), out);
    const nb::gil_scoped_acquire gil;
    int status = EIO;
    try {
      RunInterruptibly([&] { status = rows_.get()->get_next(rows_.get(), out); }, cancel_);
      return status;
    } catch (const nb::python_error& raised) {
      // No exception can pass through the consumer, so Ctrl-C is delivered again after it.
      if (raised.matches(PyExc_KeyboardInterrupt)) PyErr_SetInterrupt();
      failure_ = "[CANCELLED] the query was interrupted";
    } catch (...) {
      failure_ = "[OUT_OF_MEMORY] no thread could be started";
    }
    if (status == 0 && out->release != nullptr) out->release(out);
    return EIO;
  }

  const char* LastError() {
    return failure_ != nullptr ? failure_ : rows_.get()->get_last_error(rows_.get());
  }

 private:
  bool OnPythonThread() const {
    return std::this_thread::get_id() == thread_ && Py_IsInitialized() != 0;
  }

  ArrowStream rows_;
  std::function<void()> cancel_;
  std::thread::id thread_ = std::this_thread::get_id();
  const char* failure_ = nullptr;
};

// A field and its values, as Python laid them out.
struct Column {
  std::string format;
  std::string name;
  std::string metadata;
  bool nullable = true;
  int64_t length = 0;
  int64_t null_count = 0;
  std::vector<std::vector<char>> buffers;
  std::vector<std::shared_ptr<const Column>> children;
};
using ColumnPtr = std::shared_ptr<const Column>;

// What an exported ArrowSchema or ArrowArray points to.
template <typename Struct>
struct Exported {
  static void Release(Struct* self) {
    const std::unique_ptr<Exported> parts(static_cast<Exported*>(self->private_data));
    for (Struct& child : parts->children) {
      if (child.release != nullptr) child.release(&child);
    }
    self->release = nullptr;
  }

  ColumnPtr column;
  std::vector<Struct> children{};
  std::vector<Struct*> pointers{};
  std::vector<const void*> buffers{};
};

template <typename Struct>
Struct Export(const ColumnPtr& column) {
  auto* parts = new Exported<Struct>{column};
  for (const ColumnPtr& child : column->children) parts->children.push_back(Export<Struct>(child));
  for (Struct& child : parts->children) parts->pointers.push_back(&child);
  Struct out{.n_children = std::ssize(parts->children),
             .children = parts->pointers.data(),
             .release = Exported<Struct>::Release,
             .private_data = parts};
  if constexpr (std::is_same_v<Struct, ArrowSchema>) {
    out.format = column->format.c_str();
    out.name = column->name.c_str();
    out.metadata = column->metadata.empty() ? nullptr : column->metadata.data();
    out.flags = column->nullable ? ARROW_FLAG_NULLABLE : 0;
  } else {
    for (const std::vector<char>& buffer : column->buffers)
      parts->buffers.push_back(buffer.empty() ? nullptr : buffer.data());
    out.length = column->length;
    out.null_count = column->null_count;
    out.n_buffers = std::ssize(parts->buffers);
    out.buffers = parts->buffers.data();
  }
  return out;
}

struct Batches {
  int Schema(ArrowSchema* out) const {
    *out = Export<ArrowSchema>(batches.front());
    return 0;
  }
  int Next(ArrowArray* out) {
    *out = next < batches.size() ? Export<ArrowArray>(batches[next++]) : ArrowArray{};
    return 0;
  }
  static const char* LastError() { return nullptr; }

  std::vector<ColumnPtr> batches;
  size_t next = 0;
};

// A copy that holds no Python object, so that any thread may release it.
ColumnPtr ColumnFrom(nb::handle node) {
  auto column = std::make_shared<Column>();
  const auto metadata = nb::cast<nb::bytes>(node.attr("metadata"));
  column->format = nb::cast<std::string>(node.attr("format"));
  column->name = nb::cast<std::string>(node.attr("name"));
  column->metadata.assign(metadata.c_str(), metadata.size());
  column->nullable = nb::cast<bool>(node.attr("nullable"));
  column->length = nb::cast<int64_t>(node.attr("length"));
  column->null_count = nb::cast<int64_t>(node.attr("null_count"));
  for (const nb::bytes& bytes : nb::cast<std::vector<nb::bytes>>(node.attr("buffers")))
    column->buffers.emplace_back(bytes.c_str(), bytes.c_str() + bytes.size());
  for (const nb::handle child : node.attr("children"))
    column->children.push_back(ColumnFrom(child));
  return column;
}

// A batch, or an array inside one.
struct Array {
  std::shared_ptr<const ArrowArray> data;
};

std::optional<Array> NextBatch(const nb::capsule& capsule) {
  ArrowArrayStream& stream = StreamIn(capsule);
  ArrowArray batch{};
  if (stream.get_next(&stream, &batch) != 0)
    throw std::runtime_error(stream.get_last_error(&stream));
  if (batch.release == nullptr) return std::nullopt;
  return Array{{new ArrowArray(batch), [](ArrowArray* array) {
                  array->release(array);
                  delete array;
                }}};
}

}  // namespace

nb::capsule ToCapsule(ArrowStream stream, std::function<void()> cancel) {
  return CapsuleOf(
      StreamOf(std::make_unique<InterruptibleRows>(std::move(stream), std::move(cancel))));
}

ArrowStream FromCapsule(const nb::capsule& capsule) { return ArrowStream(StreamIn(capsule)); }

void BindArrays(nb::module_& module) {
  nb::class_<Array>(module, "Array")
      .def_prop_ro("length", [](const Array& self) { return self.data->length; })
      .def_prop_ro("offset", [](const Array& self) { return self.data->offset; })
      .def("child", [](const Array& self,
                       size_t index) { return Array{{self.data, self.data->children[index]}}; })
      .def("buffer", [](const Array& self, size_t index, size_t begin, size_t end) {
        const auto* bytes = static_cast<const char*>(self.data->buffers[index]);
        return bytes == nullptr ? nb::bytes("") : nb::bytes(bytes + begin, end - begin);
      });
  module.def("next_batch", NextBatch);
  module.def("stream_of", [](const nb::list& nodes) {
    auto producer = std::make_unique<Batches>();
    for (const nb::handle node : nodes) producer->batches.push_back(ColumnFrom(node));
    if (producer->batches.empty()) throw nb::value_error("a stream needs a batch for its schema");
    return CapsuleOf(StreamOf(std::move(producer)));
  });
}

}  // namespace sandur::python
