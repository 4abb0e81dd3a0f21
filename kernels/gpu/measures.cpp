#include "kernels/gpu/measures.h"

namespace slidemill::gpu {

std::vector<cpu::ShapeCounts> CountShapes(Stream& stream, const ObjectTable& table) {
  static_assert(sizeof(ShapeSums) == sizeof(cpu::ShapeCounts));
  const Buffer counts = stream.Allocate(table.count * sizeof(ShapeSums));
  stream.Launch("SumShapes", GroupEach(table.count, kObjectGroupSize), table.entries, table.runs,
                stream.Upload(std::vector{cpu::kPassages}), counts);
  const auto staged = stream.Download<cpu::ShapeCounts>(counts, table.count);
  return {staged.begin(), staged.end()};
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
                bins.shift, edge, all_sums);

  const auto joined = [](long high, long low) { return static_cast<double>(high * (__int128_t{1} << 32) + low); };
  std::vector<cpu::Statistics> statistics;
  for (const SampleSums& sums : stream.Download<SampleSums>(all_sums, table.count)) {
    statistics.push_back(cpu::FromCounts({.count = objects.list[statistics.size()].area,
                                          .total = sums.total,
                                          .squares = static_cast<double>(sums.squares),
                                          .cubes = joined(sums.cubes_high, sums.cubes_low),
                                          .fourths = joined(sums.fourths_high, sums.fourths_low),
                                          .min = sums.min,
                                          .max = sums.max,
                                          .middle_sum = sums.middle_sum,
                                          .above = sums.above,
                                          .histogram = sums.histogram}));
  }
  return statistics;
}

}  // namespace slidemill::gpu
