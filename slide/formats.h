// The readers behind OpenSlideFile.
#pragma once

#include "slide/slide.h"

namespace slidemill {

std::unique_ptr<Slide> OpenTiff(InputFile file);
std::unique_ptr<Slide> OpenPng(InputFile file);
std::unique_ptr<Slide> OpenJpeg(InputFile file);
std::unique_ptr<Slide> OpenWithOpenSlide(const Path& path);

// OpenSlide's name for the scanner's format, or an empty text.
std::string DetectVendor(const Path& path);
// Whether libtiff and libjpeg can decode the file's first image.
bool HasTiffCodec(const Path& path);

// Shows a slide as TIFF's orientation tag, from 1 to 8, says that it should be shown.
std::unique_ptr<Slide> TurnUpright(std::unique_ptr<Slide> stored, int orientation);

// Three grey slides of one shape as the red, green and blue of one.
std::unique_ptr<Slide> StackChannels(std::array<std::unique_ptr<Slide>, 3> channels);

}  // namespace slidemill
