// The images that an OME-TIFF's description lists. `file` is where the description is from. It may leave the metadata
// to a companion file, and planes to the other files of a set. All of it throws SlideError.
#pragma once

#include <set>

#include "input/tiff/metadata.h"
#include "input/tiff/tiff_channel_layout.h"

namespace slidemill {

// In Bio-Formats' order of series. None if the text is not OME-XML.
std::vector<TiffMetadata> ReadOmeXml(std::string_view description, const Path& file = {});

// Of one of those images, whose pages have so many samples.
ChannelLayout ReadOmeChannels(std::string_view description, const Path& file, int image, int samples);

// The companion, and the other files of the images that have a plane in this one. None unless it is a local OME-TIFF.
std::set<Path> OtherFilesOfOmeSet(const Path& file);

}  // namespace slidemill
