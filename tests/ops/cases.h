// The arguments and the images that every operation is tried with, on the CPU and on the devices.
#pragma once

#include "tests/ops/oracles.h"

namespace slidemill::test {

struct Case {
  std::string operation;
  std::vector<Kind> inputs;
  std::vector<std::string> arguments{"{}"};
  double tolerance = 0;  // in stored steps; for features, relative
};

std::vector<Case> Cases();

// Around the widths of words, vectors and strips, and tall enough for several threads.
inline constexpr std::array<Size, 9> kSizes{
    {{1, 1}, {1, 19}, {23, 1}, {2, 2}, {63, 17}, {64, 9}, {129, 45}, {21, 139}, {1091, 5}}};

Signature SignatureOf(const Case& test, const std::string& arguments);
std::vector<Pictures> InputsFor(const Case& test, Size size, std::mt19937& random);

// Each of the case's arguments with each set of inputs, at every size.
struct Variation {
  Size size;
  std::string arguments;
  Pictures inputs;
  int set;  // which of that size's sets the inputs are
};
std::vector<Variation> VariationsOf(const Case& test, unsigned seed);

// A call on a slide that is just these inputs, and all that it refers to.
struct Attempt {
  Attempt(const Case& test, const Signature& signature, const Pictures& inputs);
  Attempt(const Attempt&) = delete;

  Frame frame;
  std::vector<Value> values;
  Call call;
};

}  // namespace slidemill::test
