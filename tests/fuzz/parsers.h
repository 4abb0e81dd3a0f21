// Each of the project's parsers as a function of bytes, for libFuzzer and for the seeded tests.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace slidemill::test {

// Returns whether the bytes were accepted. Refusing them with one of our errors is as good; anything else that
// it throws, and a broken promise, is a fault.
using Parser = bool (*)(std::string_view bytes);

// By the name of the folder that holds its seeds.
const std::map<std::string, Parser>& Parsers();

}  // namespace slidemill::test
