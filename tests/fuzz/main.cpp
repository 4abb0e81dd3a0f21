// libFuzzer's entry. SLIDEMILL_PARSER names the parser.
#include <cstdint>
#include <cstdlib>

#include "tests/fuzz/parsers.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const char* name = std::getenv("SLIDEMILL_PARSER");
  slidemill::test::Parsers().at(name != nullptr ? name : "")({reinterpret_cast<const char*>(data), size});
  return 0;
}
