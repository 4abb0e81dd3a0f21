#include "kernels/gpu/measures.h"

#include <bit>

#include "kernels/cpu/rings.h"

namespace slidemill::gpu {
namespace {

double Joined(long high, long low) { return static_cast<double>(high * (__int128_t{1} << 32) + low); }

Buffer PaintObjects(Stream& stream, const ObjectTable& table, Size size) {
  Buffer owners = stream.Filled(size.Area() * sizeof(uint32_t), 0);
  stream.Launch("PaintObjects", GroupEach(table.count, kObjectGroupSize), table.entries, table.runs, owners,
                size.width);
  return owners;
}

// Up to the area of the largest object.
Buffer UploadNLog2N(Stream& stream, const Objects& objects) {
  std::vector<double> table;
  for (const Object& object : objects.list) {
    while (std::ssize(table) <= object.area) table.push_back(cpu::NLog2N(table.size()));
  }
  return stream.Upload(table);
}

}  // namespace

std::span<const long> SumPlanes(Stream& stream, const ObjectTable& table, const Image& image, int first_plane) {
  const int planes = image.planes - first_plane;
  const Buffer sums = stream.Allocate(sizeof(long) * table.count * planes);
  stream.Launch("SumPlanes", ItemPerPixel({table.count, planes}), table.entries, table.count, table.runs, image.data,
                image.width(), image.height(), image.wide(), first_plane, sums);
  return stream.Download<long>(sums, table.count * planes);
}

std::vector<cpu::ShapeCounts> CountShapes(Stream& stream, const ObjectTable& table) {
  const Buffer counts = stream.Allocate(table.count * sizeof(ShapeSums));
  stream.Launch("SumShapes", GroupEach(table.count, kObjectGroupSize), table.entries, table.runs,
                stream.Upload(std::vector{cpu::kPassages}), counts);
  std::vector<cpu::ShapeCounts> shapes;
  shapes.reserve(table.count);
  for (const auto& [x, y, xx, xy, yy, passages, convex_area] : stream.Download<ShapeSums>(counts, table.count))
    shapes.push_back({x, y, xx, xy, yy, {passages[0], passages[1], passages[2], passages[3]}, convex_area});
  return shapes;
}

std::vector<cpu::Statistics> Summarize(Stream& stream, const Objects& objects, const ObjectTable& table,
                                       const Image& image, cpu::Probe probe, cpu::Bins bins, int edge) {
  constexpr int kBitsOfByteMagnitudes = 11;
  const int bits = image.wide() != 0 ? 16 : (probe == cpu::Probe::kSobel ? kBitsOfByteMagnitudes : 8);
  const Buffer samples = stream.Allocate(table.pixels * sizeof(uint16_t));
  const Buffer all_sums = stream.Allocate(table.count * sizeof(SampleSums));
  stream.Launch("TakeSamples", ItemEach(4 * table.run_count), image.data, image.width(), image.height(), image.wide(),
                probe, table.runs, table.run_count, samples);
  stream.Launch("SumSamples", GroupEach(table.count, kObjectGroupSize), table.entries, samples, bits, bins.first,
                bins.shift, edge, UploadNLog2N(stream, objects), all_sums);

  std::vector<cpu::Statistics> statistics;
  statistics.reserve(table.count);
  for (const SampleSums& sums : stream.Download<SampleSums>(all_sums, table.count)) {
    statistics.push_back(cpu::FromCounts({.count = objects.list[statistics.size()].area,
                                          .total = sums.total,
                                          .squares = static_cast<double>(sums.squares),
                                          .cubes = Joined(sums.cubes_high, sums.cubes_low),
                                          .fourths = Joined(sums.fourths_high, sums.fourths_low),
                                          .min = sums.min,
                                          .max = sums.max,
                                          .middle_sum = sums.middle_sum,
                                          .above = sums.above,
                                          .information = std::bit_cast<double>(sums.information),
                                          .collisions = static_cast<double>(sums.collisions)}));
  }
  return statistics;
}

std::span<const cpu::PairCounts> CountPairs(Stream& stream, const ObjectTable& table, const Image& levels,
                                            int distance) {
  static_assert(cpu::PairCounts().size() == kPairsOfLevels);
  const Buffer pairs = stream.Allocate(table.count * sizeof(cpu::PairCounts));
  stream.Launch("CountPairs", GroupEach(table.count, kObjectGroupSize), table.entries, table.runs,
                PaintObjects(stream, table, levels.size), levels.data, levels.width(), levels.height(), distance,
                pairs);
  return stream.Download<cpu::PairCounts>(pairs, table.count);
}

std::vector<cpu::DetailSums> SumDetails(Stream& stream, const ObjectTable& table, const Image& image, int levels) {
  const Buffer totals = stream.Allocate(2 * sizeof(long) * table.count * levels);
  stream.Launch("SumDetails", {{table.count, levels, 1}, kObjectGroupSize}, table.entries, table.runs, image.data,
                image.width(), image.height(), image.wide(), totals);
  const std::span<const long> halves = stream.Download<long>(totals, 2 * table.count * levels);
  std::vector<cpu::DetailSums> sums(table.count);
  for (int i = 0; i < table.count * levels; ++i)
    sums[i / levels][i % levels] = Joined(halves[2 * i], halves[2 * i + 1]);
  return sums;
}

Objects Rings(Stream& stream, const ObjectTable& table, const Image& labels, double width) {
  const int reach = static_cast<int>(width);
  const Image offsets = NewImage(stream, labels.size);
  const Image rings = NewLike(stream, labels);
  stream.Launch("NearestInRow", ItemPerPixel(labels.size), labels.data, labels.width(), reach, offsets.data);
  stream.Launch("ShareOutRings", ItemPerPixel(labels.size), offsets.data, PaintObjects(stream, table, labels.size),
                labels.width(), labels.height(), reach, static_cast<int>(width * width), rings.data);
  std::vector<Run> runs = DownloadRuns(stream, rings);
  for (Run& run : runs) --run.label;
  return cpu::GatherRings(std::move(runs), table.count);
}

}  // namespace slidemill::gpu
