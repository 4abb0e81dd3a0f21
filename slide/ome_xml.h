// The images that an OME-TIFF's description lists.
#pragma once

#include "slide/metadata.h"
#include "slide/tiff_channel_layout.h"

namespace slidemill {

// In Bio-Formats' order of series. None if the text is not OME-XML.
std::vector<TiffMetadata> ReadOmeXml(std::string_view description);

// Of one of those images, whose pages have so many samples. Throws SlideError.
ChannelLayout ReadOmeChannels(std::string_view description, int image, int samples);

}  // namespace slidemill
