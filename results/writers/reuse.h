// A run that only adds columns to an earlier run's objects has most of its files' text already.
#pragma once

#include "results/folders.h"
#include "results/writers/format.h"

namespace slidemill {

// The objects must be the earlier run's, with all their values unchanged. It gives the bytes that the format would, or
// else writes nothing and returns false. Throws SlideError and OutputError.
bool WriteFromEarlierFile(const Format& format, const ObjectSource& objects, const SlideFolder& earlier,
                          DraftFile& file);

}  // namespace slidemill
