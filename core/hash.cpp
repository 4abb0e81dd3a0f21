#include "core/hash.h"

#include <xxhash.h>

#include <new>

namespace slidemill {

uint64_t Hash(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

Hasher::Hasher() : state_(XXH3_createState(), XXH3_freeState) {
  if (!state_) throw std::bad_alloc();
  XXH3_64bits_reset(state_.get());
}

void Hasher::Add(std::string_view piece) { XXH3_64bits_update(state_.get(), piece.data(), piece.size()); }

uint64_t Hasher::Value() const { return XXH3_64bits_digest(state_.get()); }

}  // namespace slidemill
