#pragma once

#include <cstdint>

// The structs of the Arrow C data and stream interfaces. Their layout and guard macros are fixed
// by that ABI, so this header can sit beside any other library's declaration of them.
// NOLINTBEGIN
#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE
#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4
extern "C" {
struct ArrowSchema {
  const char* format;
  const char* name;
  const char* metadata;
  int64_t flags;
  int64_t n_children;
  struct ArrowSchema** children;
  struct ArrowSchema* dictionary;
  void (*release)(struct ArrowSchema*);
  void* private_data;
};
struct ArrowArray {
  int64_t length;
  int64_t null_count;
  int64_t offset;
  int64_t n_buffers;
  int64_t n_children;
  const void** buffers;
  struct ArrowArray** children;
  struct ArrowArray* dictionary;
  void (*release)(struct ArrowArray*);
  void* private_data;
};
}
#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE
extern "C" {
struct ArrowArrayStream {
  int (*get_schema)(struct ArrowArrayStream*, struct ArrowSchema*);
  int (*get_next)(struct ArrowArrayStream*, struct ArrowArray*);
  const char* (*get_last_error)(struct ArrowArrayStream*);
  void (*release)(struct ArrowArrayStream*);
  void* private_data;
};
}
#endif
// NOLINTEND

namespace sandur {

// Owns an Arrow C stream and releases it on destruction.
class ArrowStream {
 public:
  // An empty stream, for a producer to fill through get().
  ArrowStream() = default;
  // Takes over `stream` and marks the original as released.
  explicit ArrowStream(ArrowArrayStream& stream) : stream_(stream) { stream.release = nullptr; }
  ArrowStream(ArrowStream&& other) noexcept : ArrowStream(other.stream_) {}
  ArrowStream& operator=(ArrowStream&& other) noexcept {
    if (this != &other) {
      Release();
      stream_ = other.stream_;
      other.stream_.release = nullptr;
    }
    return *this;
  }
  ~ArrowStream() { Release(); }

  // A consumer may move the stream out through this pointer.
  ArrowArrayStream* get() { return &stream_; }

 private:
  void Release() {
    if (stream_.release != nullptr) stream_.release(&stream_);
  }

  ArrowArrayStream stream_{};
};

}  // namespace sandur
