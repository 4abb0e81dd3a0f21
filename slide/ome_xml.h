// The images that an OME-TIFF's description lists.
#pragma once

#include "slide/metadata.h"

namespace slidemill {

// In Bio-Formats' order of series. None if the text is not OME-XML.
std::vector<TiffMetadata> ReadOmeXml(std::string_view description);

}  // namespace slidemill
