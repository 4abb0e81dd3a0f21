// The readers behind OpenSlideFile.
#pragma once

#include "input/channels/channels.h"

namespace slidemill {

std::unique_ptr<Slide> OpenTiff(const Path& path, std::optional<int> series);
// Gives null for an ordinary colour image.
std::unique_ptr<ChannelSource> OpenTiffChannels(const Path& path, std::optional<int> series, const PlaneChoice& choice);
std::unique_ptr<Slide> OpenPng(InputFile file);
std::unique_ptr<Slide> OpenJpeg(InputFile file);
std::unique_ptr<Slide> OpenWithOpenSlide(const Path& path);

bool IsTiff(std::string_view head);
// Whether it is a scanner's file whose tiles do not lie on a plain grid. Throws SlideError if that is on a server.
bool NeedsOpenSlide(const Path& path);

// OpenSlide's name for the scanner's format, or an empty text.
std::string DetectVendor(const Path& path);
// For a file of that format in which OpenSlide sees no slide. Either the library is too old, or the file is not
// `wanted`.
[[noreturn]] void RefuseVendor(std::string_view format, std::string_view wanted);

// Cameras store 8, 10, 12 or 14 bits in 16. This gives the fewest of those, or 16, that hold the sample.
int BitsInUse(unsigned largest_sample);

// Shows a slide as TIFF's orientation tag, from 1 to 8, says that it should be shown.
std::unique_ptr<Slide> TurnUpright(std::unique_ptr<Slide> stored, int orientation);

// Reads the levels above 0 from `other`, where that has the same ones.
std::unique_ptr<Slide> TakeUpperLevels(std::unique_ptr<Slide> slide, std::unique_ptr<Slide> other);

// Three grey slides of one shape as the red, green and blue of one.
std::unique_ptr<Slide> StackChannels(std::array<std::unique_ptr<Slide>, 3> channels);

}  // namespace slidemill
