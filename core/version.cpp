#include "core/version.h"

#include <link.h>

#include <algorithm>
#include <span>

#include "core/hash.h"

namespace slidemill {

const char* Version() { return SLIDEMILL_VERSION; }

uint64_t HashOfBuild() {
  const auto add_if_ours = [](dl_phdr_info* object, size_t /*size*/, void* hasher) {
    const std::span segments(object->dlpi_phdr, object->dlpi_phnum);
    const auto holds_this_code = [&](const auto& segment) {
      return reinterpret_cast<uintptr_t>(&HashOfBuild) - object->dlpi_addr - segment.p_vaddr < segment.p_memsz;
    };
    if (std::ranges::none_of(segments, holds_this_code)) return 0;
    for (const auto& segment : segments) {
      if (segment.p_type != PT_NOTE) continue;
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers
      const auto* notes = reinterpret_cast<const char*>(object->dlpi_addr + segment.p_vaddr);
      static_cast<Hasher*>(hasher)->Add({notes, segment.p_memsz});
    }
    return 1;
  };
  Hasher hasher;
  dl_iterate_phdr(add_if_ours, &hasher);
  return hasher.Value();
}

}  // namespace slidemill
