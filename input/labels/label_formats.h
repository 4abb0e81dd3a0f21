// The readers behind OpenLabelFile, and what they share.
#pragma once

#include "input/labels/label_file.h"

namespace slidemill {

Labels ReadPngLabels(const InputFile& file, MemoryLimit memory);
std::unique_ptr<LabelFile> OpenTiffLabels(const Path& path, MemoryLimit memory);
std::unique_ptr<LabelFile> OpenNumpyLabels(const Path& path, MemoryLimit memory);

// `number_at(x)` gives a pixel of row y.
template <class NumberAt>
void AppendRuns(int y, int x0, int x1, const NumberAt& number_at, std::vector<Run>& runs) {
  for (int x = x0; x < x1;) {
    const int start = x;
    const uint32_t number = number_at(x);
    while (++x < x1 && number_at(x) == number) continue;
    if (number != 0) runs.push_back({y, start, x, number});
  }
}

// Appends the runs of `part`, which is one row high. `row` holds that row's numbers from x = `first` on.
using RowReader = void (*)(const void* row, int first, const Rect& part, std::vector<Run>& runs);

// For NumPy's kinds of number: 'u', 'i' or 'f'. Null if there is none of so many bits.
RowReader RowReaderFor(char kind, int bits);

// `all` is in raster order.
void AppendRunsIn(const Rect& area, const std::vector<Run>& all, std::vector<Run>& runs);

inline int64_t BytesOfRuns(int64_t runs) { return runs * int64_t{sizeof(Run)}; }

// A list takes up to twice its size while it grows.
inline void RequireRoomFor(const std::vector<Run>& runs, MemoryLimit memory) {
  memory.Require(2 * BytesOfRuns(std::ssize(runs)), "reading the labels");
}

}  // namespace slidemill
