// OME-Zarr 0.4 and 0.5, as a slide and as a label image. All but the first throw SlideError.
#pragma once

#include "input/channels/channels.h"
#include "input/labels/label_file.h"

namespace slidemill {

// A folder is known by what it holds, and a URL by ".zarr" in its name.
bool IsZarr(const Path& path);

std::unique_ptr<ChannelSource> OpenZarrChannels(const Path& path, std::optional<int> series, const PlaneChoice& choice);
// Takes 8-bit grey, or red, green and blue.
std::unique_ptr<Slide> OpenZarrAsColors(const Path& path, std::optional<int> series);
// The path is that of a label image, of an image that has one, or of a bare array.
std::unique_ptr<LabelFile> OpenZarrLabels(const Path& path);

// Of the metadata, and of a chunk of the finest level for every four of the samples that a file would give.
// After a plus sign follows a hash of samples from every plane.
std::string FingerprintOfZarr(const Path& path, uint64_t samples, bool is_of_labels = false);

}  // namespace slidemill
