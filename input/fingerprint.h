// Tells whether a slide is still the one that was analysed. All of it throws SlideError.
#pragma once

#include "core/file.h"

namespace slidemill {

// The file's size and a hash of so many samples of 64 KiB: it outlasts a move or a copy, but not a change. For a slide
// of several files, a plus sign and a hash of the others follow.
std::string FingerprintOf(const Path& path, uint64_t samples = 64);

// A stored fingerprint that leaves out the other files is judged by the one that it has.
bool HasFingerprint(const Path& path, const std::string& stored);

// The series that a DICOM file belongs to, which is one slide. It is empty for any other file.
std::string DicomSeriesOf(const Path& path);

}  // namespace slidemill
