// XXH3, the 64-bit hash behind checksums and fingerprints. Its values are stored, so it cannot change.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

struct XXH3_state_s;

namespace slidemill {

uint64_t Hash(std::string_view bytes);

// The hash of all the pieces, one after the other.
class Hasher {
 public:
  Hasher();
  void Add(std::string_view piece);
  uint64_t Value() const;

 private:
  std::shared_ptr<XXH3_state_s> state_;
};

}  // namespace slidemill
