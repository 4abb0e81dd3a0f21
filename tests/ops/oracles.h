// Each operation's definition, written as directly as possible, with no thought of speed.
#pragma once

#include "ops/operation.h"
#include "tests/support/picture.h"

namespace slidemill::test {

using Pictures = std::vector<Picture>;

// Gives stored values, unrounded where the definition is in real numbers. Features come as a row per object.
using Oracle = std::function<Picture(const Pictures& in, const Signature& step)>;

inline constexpr int kMaxObjectSize = 9;  // of the frame that the operations run in

// By the operation's name.
std::map<std::string, Oracle> PixelOracles();
std::map<std::string, Oracle> ComponentOracles();
std::map<std::string, Oracle> FeatureOracles();
std::map<std::string, Oracle> WaveletOracles();

// The harness takes a colour result apart, so a colour image is filtered as three grey ones, one above the other.
Oracle PerChannel(const Oracle& gray);

Picture NetworkOracle(const Pictures& in, const Signature& step);

Picture ReconstructionOracle(const Picture& marker, const Picture& limit, int connectivity, int steps);

}  // namespace slidemill::test
