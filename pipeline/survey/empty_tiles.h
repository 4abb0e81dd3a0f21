// Scanners leave out the tiles of bare glass. A faulty copy or export also leaves out tiles of tissue, which then read
// as glass, and only the upper levels still show what was there.
#pragma once

#include <string>

#include "input/channels/channels.h"

namespace slidemill {

// A warning if tiles of level 0 have no bytes where an upper level shows tissue, else an empty text.
// Throws SlideError.
std::string DescribeMissingTissue(const Slide& slide, double mpp, bool is_one_channel);

// The same for a chunk that one channel lacks although a stored neighbour has signal all along their border. Unscanned
// areas look alike, so another channel must have that chunk, or stored ones must lie on two opposite sides of it.
std::string DescribeHoles(const ChannelSource& source);

}  // namespace slidemill
