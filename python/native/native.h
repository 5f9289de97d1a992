#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "sandur/arrow_stream.h"

namespace sandur::python {

namespace nb = nanobind;

using Texts = std::map<std::string, std::string>;

// Runs `work` on another thread, without the GIL, while this one heeds signals. If a handler
// raises, calls `cancel` until the work has ended and then throws the handler's exception.
void RunInterruptibly(const std::function<void()>& work, const std::function<void()>& cancel);

// The same, for a call of a Session or Contracts.
template <typename Cancellable, typename Work>
auto Run(Cancellable& owner, Work work) {
  std::optional<decltype(work())> result;
  RunInterruptibly([&] { result.emplace(work()); }, [&] { owner.Cancel(); });
  return std::move(*result);
}

// An "arrow_array_stream" capsule. A signal calls `cancel` if this thread is the one that reads.
nb::capsule ToCapsule(ArrowStream stream, std::function<void()> cancel);
ArrowStream FromCapsule(const nb::capsule& capsule);

void BindArrays(nb::module_& module);
void BindContracts(nb::module_& module);
void BindTasks(nb::module_& module);

}  // namespace sandur::python
