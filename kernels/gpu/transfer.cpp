#include <algorithm>
#include <numeric>

#include "kernels/gpu/image.h"

namespace slidemill::gpu {
namespace {

template <class T>
Image UploadPlanes(Stream& stream, std::span<const Plane<T>> planes) {
  Image image{planes[0].size(), sizeof(T), static_cast<int>(planes.size())};
  image.data = stream.Upload(image.bytes(), [&](std::byte* staging) {
    T* out = reinterpret_cast<T*>(staging);
    for (const Plane<T>& plane : planes) {
      for (int y = 0; y < plane.height(); ++y) out = std::copy_n(plane.Row(y), plane.width(), out);
    }
  });
  return image;
}

template <class T>
void DownloadPlanes(Stream& stream, const Image& image, std::span<Plane<T>> planes) {
  const T* in = stream.Download<T>(image.data, image.size.Area() * planes.size()).data();
  for (Plane<T>& plane : planes) {
    for (int y = 0; y < plane.height(); ++y, in += plane.width()) std::copy_n(in, plane.width(), plane.Row(y));
  }
}

int RowBytes(const Mask& mask) { return mask.words_per_row() * static_cast<int>(sizeof(uint64_t)); }

unsigned LabelAnchoredAt(int x, int y, Size size) { return y * size.width + x + 1; }

struct RunList {
  std::vector<int> firsts;  // of each row, and then the count
  Buffer firsts_on_device;
  Buffer spans;
};

RunList ListRuns(Stream& stream, const Image& image) {
  const Groups rows = GroupEach(image.height(), kGroupSize);
  const Buffer counts = stream.Allocate(image.height() * sizeof(int));
  stream.Launch("CountRuns", rows, image.data, image.width(), counts);
  std::vector<int> firsts(image.height() + 1);
  const std::span<const int> per_row = stream.Download<int>(counts, image.height());
  std::partial_sum(per_row.begin(), per_row.end(), firsts.begin() + 1);

  RunList runs{firsts, stream.Upload(firsts), stream.Allocate(firsts.back() * sizeof(RowSpan))};
  stream.Launch("ListRuns", rows, image.data, image.width(), runs.firsts_on_device, runs.spans);
  return runs;
}

// The tags become the runs' labels.
std::vector<Run> Download(Stream& stream, const RunList& list) {
  const std::span<const RowSpan> spans = stream.Download<RowSpan>(list.spans, list.firsts.back());
  std::vector<Run> runs;
  runs.reserve(spans.size());
  for (int y = 0; y + 1 < std::ssize(list.firsts); ++y) {
    for (int i = list.firsts[y]; i < list.firsts[y + 1]; ++i)
      runs.push_back({y, spans[i].x0, spans[i].x1, spans[i].tag});
  }
  return runs;
}

}  // namespace

Image Upload(Stream& stream, const Rgb& image) { return UploadPlanes<uint8_t>(stream, image.channels); }

Image Upload(Stream& stream, const Maps& maps) { return UploadPlanes<uint8_t>(stream, maps.planes); }

template <class T>
Image Upload(Stream& stream, const Plane<T>& image) {
  return UploadPlanes<T>(stream, {&image, 1});
}

Rgb DownloadRgb(Stream& stream, const Image& image) {
  Rgb rgb(image.size);
  DownloadPlanes<uint8_t>(stream, image, rgb.channels);
  return rgb;
}

Maps DownloadMaps(Stream& stream, const Image& image) {
  Maps maps;
  for (int plane = 0; plane < image.planes; ++plane) maps.planes.emplace_back(image.size);
  DownloadPlanes<uint8_t>(stream, image, maps.planes);
  return maps;
}

template <class T>
Plane<T> DownloadPlane(Stream& stream, const Image& image) {
  Plane<T> plane(image.size);
  DownloadPlanes<T>(stream, image, {&plane, 1});
  return plane;
}

template Image Upload(Stream&, const Gray8&);
template Image Upload(Stream&, const Gray16&);
template Gray8 DownloadPlane(Stream&, const Image&);
template Gray16 DownloadPlane(Stream&, const Image&);

Image Upload(Stream& stream, const Mask& mask) {
  const size_t row_bytes = RowBytes(mask);
  const Buffer bits = stream.Upload(row_bytes * mask.height(), [&](std::byte* staging) {
    for (int y = 0; y < mask.height(); ++y) std::memcpy(staging + y * row_bytes, mask.Row(y), row_bytes);
  });
  Image image = NewImage(stream, mask.size());
  stream.Launch("UnpackMask", ItemPerPixel(image.size), bits, RowBytes(mask), image.data, image.width());
  return image;
}

// The bits travel as runs of equal words, so a mask of large areas takes next to nothing.
Mask DownloadMask(Stream& stream, const Image& image) {
  Mask mask(image.size);
  const Image words = NewImage(stream, {2 * mask.words_per_row(), mask.height()}, sizeof(uint32_t));
  stream.Launch("PackMask", ItemPerPixel({RowBytes(mask), mask.height()}), image.data, image.width(), words.data,
                RowBytes(mask));
  for (const auto& [y, x0, x1, word] : DownloadRuns(stream, words)) {
    for (int x = x0; x < x1; ++x) mask.Row(y)[x / 2] |= uint64_t{word} << 32 * (x % 2);
  }
  return mask;
}

Image Upload(Stream& stream, const Labels& labels) {
  std::vector<unsigned> anchors;
  std::vector<Span> spans;
  for (const auto& [y, x0, x1, label] : labels.runs) {
    if (label == anchors.size()) anchors.push_back(LabelAnchoredAt(x0, y, labels.size));
    spans.push_back({y, x0, x1, anchors[label]});
  }
  const int count = static_cast<int>(spans.size());
  Image image{labels.size, sizeof(uint32_t)};
  image.data = stream.Filled(image.bytes(), 0);
  stream.Launch("PaintRuns", ItemEach(count), stream.Upload(spans), count, image.data, image.width());
  return image;
}

std::vector<Run> DownloadRuns(Stream& stream, const Image& image) { return Download(stream, ListRuns(stream, image)); }

Labels DownloadLabels(Stream& stream, const Image& image) {
  const RunList list = ListRuns(stream, image);
  const int count = list.firsts.back();
  stream.Launch("FindFirstRuns", ItemEach(count), list.spans, count, list.firsts_on_device, image.width());
  Labels labels{image.size, 0, Download(stream, list)};
  for (Run& run : labels.runs) {
    const Run& first = labels.runs[run.label];
    run.label = &first == &run ? labels.count++ : first.label;
  }
  return labels;
}

ObjectTable Upload(Stream& stream, const Objects& objects) {
  std::vector<ObjectEntry> entries;
  std::vector<Span> spans;
  spans.reserve(objects.runs.size());
  int pixels = 0;
  for (const Object& object : objects.list) {
    entries.push_back({static_cast<int>(spans.size()), static_cast<int>(object.runs.size()), pixels, object.area,
                       object.box.x0, object.box.y0, object.box.height()});
    for (const Run& run : object.runs) {
      spans.push_back({run.y, run.x0, run.x1, static_cast<unsigned>(pixels)});
      pixels += run.length();
    }
  }
  return {stream.Upload(entries), stream.Upload(spans), static_cast<int>(entries.size()),
          static_cast<int>(spans.size()), pixels};
}

}  // namespace slidemill::gpu
