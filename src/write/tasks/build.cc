#include "write/tasks/build.h"

#include <link.h>

#include <algorithm>
#include <bit>
#include <span>

#include "core/text.h"
#include "core/version.h"
#include "sandur/error.h"

namespace sandur::write {
namespace {

// The program or library that holds the engine.
struct Binary {
  uintptr_t base = 0;
  std::span<const ElfW(Phdr)> segments{};

  bool HasCodeAt(uintptr_t address) const {
    return std::ranges::any_of(segments, [&](const ElfW(Phdr) & segment) {
      return segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0 &&
             address - base - segment.p_vaddr < segment.p_memsz;
    });
  }
};

int TakeIfOurs(dl_phdr_info* loaded, size_t /*size*/, void* found) {
  const Binary binary{loaded->dlpi_addr, {loaded->dlpi_phdr, loaded->dlpi_phnum}};
  if (!binary.HasCodeAt(std::bit_cast<uintptr_t>(&TakeIfOurs))) return 0;
  *static_cast<Binary*>(found) = binary;
  return 1;
}

const Binary& ThisBinary() {
  static const Binary kBinary = [] {
    Binary found;
    dl_iterate_phdr(TakeIfOurs, &found);
    return found;
  }();
  return kBinary;
}

std::string BuildId() {
  for (const ElfW(Phdr) & segment : ThisBinary().segments) {
    if (segment.p_type != PT_NOTE) continue;
    const size_t unit = segment.p_align == 8 ? 8 : 4;
    const auto aligned = [&](size_t size) { return (size + unit - 1) / unit * unit; };
    const uintptr_t start = ThisBinary().base + segment.p_vaddr;
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment.p_memsz;) {
      const auto& note = *std::bit_cast<const ElfW(Nhdr)*>(start + at);
      const size_t content = aligned(at + sizeof note + note.n_namesz);
      at = aligned(content + note.n_descsz);
      if (note.n_type != NT_GNU_BUILD_ID || note.n_namesz != sizeof "GNU") continue;
      std::string id;
      for (const int byte :
           std::span(std::bit_cast<const uint8_t*>(start + content), note.n_descsz))
        id += Format("{:02x}", byte);
      return id;
    }
  }
  throw Error(errc::kUnsupportedFeature,
              "this Sandur has no build id, which its workers must match")
      .Hint("Link it with --build-id.");
}

}  // namespace

const std::string& ThisBuild() {
  static const std::string kBuild = Format("Sandur {}, build {}", EngineVersion(), BuildId());
  return kBuild;
}

int64_t PlaceOfKernel(analyzer::Kernel kernel) {
  if (kernel == nullptr) return 0;
  return static_cast<int64_t>(std::bit_cast<uintptr_t>(kernel) - ThisBinary().base);
}

analyzer::Kernel KernelAt(int64_t place) {
  if (place == 0) return nullptr;
  const uintptr_t address = ThisBinary().base + place;
  if (!ThisBinary().HasCodeAt(address)) throw Error(errc::kCorruptFile, "a kernel is unknown");
  return std::bit_cast<analyzer::Kernel>(address);
}

}  // namespace sandur::write
