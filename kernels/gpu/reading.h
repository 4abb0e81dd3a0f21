// Launches the kernels that make a tile's colours from the slide's JPEG streams, so that no core decodes them.
#pragma once

#include "core/jpeg_tiles.h"
#include "kernels/gpu/image.h"

namespace slidemill::gpu {

// `area` is in the tiles' level. Throws DeviceDeclines if a stream is damaged or irregular.
Image DecodeJpegTiles(Stream& stream, const JpegTiles& tiles, const Rect& area);

// `area` of the image that ReadResampled gives for a slide of this size. `read` gives an area of level 0. Throws
// DeviceDeclines if that would be too large.
Image Resample(Stream& stream, Size level0, double factor, const Rect& area,
               const std::function<Image(const Rect&)>& read);

}  // namespace slidemill::gpu
