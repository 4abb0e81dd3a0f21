// What libFuzzer does, in small and with a fixed seed.
#include <gtest/gtest.h>

#include <random>

#include "core/file.h"
#include "tests/fuzz/parsers.h"

namespace slidemill::test {
namespace {

std::string Mutated(std::string bytes, std::mt19937& random) {
  for (size_t edits = 1 + random() % 3; edits > 0 && !bytes.empty(); --edits) {
    const size_t at = random() % bytes.size();
    const std::string piece = bytes.substr(random() % bytes.size(), 1 + random() % 12);
    switch (random() % 4) {
      case 0:
        bytes[at] = static_cast<char>(random());
        break;
      case 1:
        bytes.erase(at, piece.size());
        break;
      case 2:
        bytes.insert(at, piece);
        break;
      default:
        bytes.replace(at, piece.size(), piece);
    }
  }
  return bytes;
}

TEST(Parsers, AcceptTheirSeedsAndKeepTheirPromisesOnMutations) {
  std::mt19937 random(1);
  for (const auto& [name, parse] : Parsers()) {
    int refused = 0;
    for (const auto& entry : std::filesystem::directory_iterator(Path(SLIDEMILL_TEST_FOLDER) / "fuzz/seeds" / name)) {
      const std::string seed = ReadIfPresent(entry.path()).value_or("");
      EXPECT_TRUE(parse(seed)) << entry.path();
      random.seed(seed.size());
      for (int trial = 0; trial < 300; ++trial) refused += parse(Mutated(seed, random)) ? 0 : 1;
    }
    EXPECT_GT(refused, 0) << name;
  }
}

}  // namespace
}  // namespace slidemill::test
