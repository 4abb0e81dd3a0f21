#include "study/registration/sections.h"

#include <cmath>

#include "core/numbers.h"
#include "objects/polygons.h"
#include "study/opencv.h"

namespace slidemill {
namespace {

constexpr size_t kFewestLandmarks = 4;

struct LandmarkPair {
  Level0Position on_reference;  // The two positions are in microns.
  Level0Position on_section;
};

Level0Position InMicrons(Level0Position at, const TissueSection& section) {
  return {at.x * section.microns_per_pixel.x, at.y * section.microns_per_pixel.y};
}

Level0Position InPixels(std::array<double, 2> at, const TissueSection& section) {
  return {std::round(100 * at[0] / section.microns_per_pixel.x) / 100,
          std::round(100 * at[1] / section.microns_per_pixel.y) / 100};
}

std::array<double, 2> Through(const Alignment::Affine& map, Level0Position at) {
  return {map[0] * at.x + map[1] * at.y + map[2], map[3] * at.x + map[4] * at.y + map[5]};
}

std::vector<LandmarkPair> PairLandmarks(const TissueSection& reference, const TissueSection& section) {
  std::vector<LandmarkPair> pairs;
  for (const auto& [at, name] : section.landmarks) {
    const auto other = std::ranges::find(reference.landmarks, name, &Mark::class_name);
    if (other != reference.landmarks.end()) pairs.push_back({InMicrons(other->at, reference), InMicrons(at, section)});
  }
  return pairs;
}

Alignment::Affine FitToLandmarks(const std::vector<LandmarkPair>& pairs, const LandmarkPair* left_out = nullptr) {
  std::array<double, 9> squares{1e-6, 0, 0, 0, 1e-6, 0, 0, 0, 1e-9};
  std::array<std::array<double, 3>, 2> products{};
  for (const LandmarkPair& pair : pairs) {
    if (&pair == left_out) continue;
    const std::array terms{pair.on_reference.x, pair.on_reference.y, 1.0};
    for (int i = 0; i < 9; ++i) squares[i] += terms[i / 3] * terms[i % 3];
    for (int i = 0; i < 3; ++i) products[0][i] += terms[i] * pair.on_section.x;
    for (int i = 0; i < 3; ++i) products[1][i] += terms[i] * pair.on_section.y;
  }
  const std::vector<double> x = OpenCv().solve(squares, products[0]);
  const std::vector<double> y = OpenCv().solve(squares, products[1]);
  return {x[0], x[1], x[2], y[0], y[1], y[2]};
}

template <class Place>
double MedianMiss(const std::vector<LandmarkPair>& pairs, const Place& place_of) {
  std::vector<double> misses;
  for (const LandmarkPair& pair : pairs) {
    const auto [x, y] = place_of(pair);
    misses.push_back(std::hypot(x - pair.on_section.x, y - pair.on_section.y));
  }
  std::ranges::sort(misses);
  return misses[misses.size() / 2];
}

Transform TransformOf(const Alignment& alignment, const TissueSection& reference, const TissueSection& section) {
  const auto [across, down] = reference.microns_per_pixel;
  Transform map{alignment.nodes,
                {alignment.first_node[0] / across, alignment.first_node[1] / down},
                {alignment.spacing / across, alignment.spacing / down},
                {}};
  for (const std::array<double, 2>& place : alignment.places) map.places.push_back(InPixels(place, section));
  return map;
}

// The pictures refine what the landmarks say, if they can.
StoredTransform AlignByLandmarks(const TissueSection& reference, const TissueSection& section,
                                 const std::vector<LandmarkPair>& pairs) {
  const double side = reference.picture.size.Longest() * reference.picture.microns;
  const Alignment::Affine affine = FitToLandmarks(pairs);
  const double error = MedianMiss(
      pairs, [&](const LandmarkPair& pair) { return Through(FitToLandmarks(pairs, &pair), pair.on_reference); });
  const double area = std::abs(affine[0] * affine[4] - affine[1] * affine[3]);
  if (!(error < side / 20 && area > 0.4 && area < 2.5))
    throw SlideError(
        "the {} pairs of landmarks do not agree with each other; remove the wrong one, and spread them over the tissue",
        pairs.size());

  const Alignment refined = OpenCv().align(reference.picture, section.picture, affine);
  const Transform map = TransformOf(refined, reference, section);
  const auto by_map = [&](const LandmarkPair& pair) {
    return InMicrons(map.ToSection(InPixels({pair.on_reference.x, pair.on_reference.y}, reference)), section);
  };
  if (refined.IsProven() && MedianMiss(pairs, by_map) < 2 * error + side / 100)
    return {.map = map, .error_um = refined.error};
  Alignment plain{.nodes = {2, 2}, .spacing = side};
  for (const Level0Position node : {Level0Position{0, 0}, {side, 0}, {0, side}, {side, side}})
    plain.places.push_back(Through(affine, node));
  return {.map = TransformOf(plain, reference, section),
          .error_um = error,
          .message = fmt::format("the map rests on the {} pairs of landmarks alone, since the tissues match too little",
                                 pairs.size())};
}

int StainAt(const TissueSection& section, Level0Position level0) {
  const auto [x, y] = InMicrons(level0, section);
  const SectionPicture& picture = section.picture;
  const Point pixel{static_cast<int>(std::floor(x / picture.microns)),
                    static_cast<int>(std::floor(y / picture.microns))};
  return Rect::Of(picture.size).Contains(pixel) ? picture.stain[pixel.y * picture.size.width + pixel.x] : 0;
}

// What takes the tissue's mean to the middle of the greys.
double GainOf(const SectionPicture& picture) {
  double sum = 1;
  for (size_t i = 0; i < picture.stain.size(); ++i) sum += picture.tissue[i] != 0 ? picture.stain[i] : 0;
  return 90 * static_cast<double>(std::ranges::count(picture.tissue, 255)) / sum;
}

}  // namespace

TissueSection::TissueSection(const Rgb& overview, const Mask& tissue, const Mask& unused, bool is_fluorescence,
                             double microns, Level0Position cell)
    : picture{overview.size(), microns}, microns_per_pixel{microns / cell.x, microns / cell.y} {
  constexpr int64_t kLeastTissue = 32 * 32;
  std::array<int64_t, 256> counts{};
  for (int y = 0; y < picture.size.height; ++y) {
    for (int x = 0; x < picture.size.width; ++x) {
      const auto [red, green, blue] = overview.At(x, y);
      const int level = is_fluorescence ? red : 255 - (red + green + blue) / 3;
      ++counts[picture.stain.emplace_back(unused(x, y) ? 0 : level)];
      picture.tissue.push_back(tissue(x, y) ? 255 : 0);
    }
  }
  if (std::ranges::count(picture.tissue, 255) < kLeastTissue)
    throw SlideError("the slide shows no tissue, or too little to align");

  // The glass is what a tenth of the scanned pixels stay below.
  int glass = 0;
  for (int64_t paler = 0; 10 * paler < picture.size.Area() - counts[0]; paler += counts[glass]) ++glass;
  for (uint8_t& level : picture.stain) level = static_cast<uint8_t>(std::max(level - glass, 0));
}

StoredTransform AlignSection(const TissueSection& reference, const TissueSection& section) try {
  if (const std::vector<LandmarkPair> pairs = PairLandmarks(reference, section); pairs.size() >= kFewestLandmarks)
    return AlignByLandmarks(reference, section, pairs);
  const Alignment alignment = OpenCv().align(reference.picture, section.picture, std::nullopt);
  if (!alignment.IsProven()) {
    throw SlideError(
        "its tissue matches the reference's in no position (evidence {:.1f}); if both are of one block, click {} or "
        "more pairs of "
        "landmarks in `slidemill view`, and run the command again",
        alignment.evidence, kFewestLandmarks);
  }
  return {.map = TransformOf(alignment, reference, section), .error_um = alignment.error};
} catch (const Error&) {
  throw;
} catch (const std::exception&) {
  throw SlideError("its tissue cannot be compared with the reference's; check the scales of both");
}

std::vector<Region> CarryRegions(const std::vector<Region>& regions, const Transform& map, Size section) {
  const double longest_edge = std::min(map.spacing.x, map.spacing.y) / 2;
  std::vector<Region> carried;
  for (const Region& region : regions) {
    std::vector<Region::Polygon> polygons = UnionOf({&region});
    for (Region::Polygon& polygon : polygons) {
      for (Region::Ring& ring : polygon) {
        const Region::Ring corners = std::exchange(ring, {});
        for (size_t i = 1; i < corners.size(); ++i) {
          const auto [from, to] = std::pair(corners[i - 1], corners[i]);
          const int parts =
              static_cast<int>(std::min(std::hypot(to.x - from.x, to.y - from.y) / longest_edge, 1e4)) + 1;
          for (int part = 0; part < parts; ++part)
            ring.push_back(map.ToSection(
                {std::lerp(from.x, to.x, 1.0 * part / parts), std::lerp(from.y, to.y, 1.0 * part / parts)}));
        }
      }
    }
    polygons = ClipTo(Rect::Of(section), polygons);
    if (!polygons.empty())
      carried.push_back({region.name, region.class_name, std::move(polygons), {}, region.is_ignored});
  }
  return carried;
}

Rgb BlendSections(const TissueSection& reference, const TissueSection& section, const Transform& map) {
  const SectionPicture& picture = reference.picture;
  const std::array gains{GainOf(picture), GainOf(section.picture)};
  const auto light = [](double stain) { return static_cast<uint8_t>(255 - std::min(stain, 255.0)); };
  const int step = CeilDiv(picture.size.Longest(), 1800);
  Rgb blend(picture.size.ReducedBy(step));
  for (int y = 0; y < blend.size().height; ++y) {
    for (int x = 0; x < blend.size().width; ++x) {
      const Level0Position at =
          InPixels({(x * step + 0.5) * picture.microns, (y * step + 0.5) * picture.microns}, reference);
      const uint8_t own = light(gains[0] * StainAt(reference, at));
      blend.Set(x, y, {own, light(gains[1] * StainAt(section, map.ToSection(at))), own});
    }
  }
  return blend;
}

}  // namespace slidemill
