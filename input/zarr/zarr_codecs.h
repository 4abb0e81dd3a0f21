// The codecs of Zarr that turn bytes into other bytes. It throws SlideError.
#pragma once

#include <string>
#include <vector>

namespace slidemill {

void RequireKnownCodec(const std::string& name);

// Undoes them, from the last to the first. The result must have `size` bytes.
std::string UndoCodecs(const std::vector<std::string>& codecs, std::string bytes, size_t size);

}  // namespace slidemill
