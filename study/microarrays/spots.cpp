#include "study/microarrays/spots.h"

#include <cmath>
#include <numbers>

#include "core/error.h"
#include "core/image.h"
#include "kernels/cpu/components.h"
#include "kernels/cpu/distance.h"
#include "kernels/cpu/maxima.h"
#include "kernels/cpu/morphology.h"
#include "kernels/cpu/watershed.h"

namespace slidemill {
namespace {

// Each piece counts by its width, so that neither dust nor one large piece of control tissue decides.
double TypicalRadius(const Labels& pieces) {
  std::vector<double> radii(pieces.count);
  for (const Run& run : pieces.runs) radii[run.label] += run.length() / std::numbers::pi;
  for (double& radius : radii) radius = std::sqrt(radius);
  std::ranges::sort(radii, std::greater());
  double left = 0;
  for (const double radius : radii)
    left += radius > radii[std::min<size_t>(3, radii.size() - 1)] / 5 ? 0.35 * radius : 0;
  for (const double radius : radii) {
    left -= radius;
    if (left <= 0) return radius;
  }
  return 0;
}

// Cores that touch part where the tissue narrows.
double RadiusOfCores(const Mask& tissue) {
  const double rough = TypicalRadius(cpu::LabelRegions(tissue, Connectivity::kEight));
  const Mask filled = cpu::FillHoles(tissue, static_cast<int>(2 * rough));
  const Gray16 distance = cpu::DistanceTransform(filled);
  const auto height = static_cast<uint16_t>(std::min(0.1 * rough * cpu::kDistanceSteps, 65535.0));
  const Labels summits = cpu::LabelRegions(cpu::HMaxima(distance, height), Connectivity::kEight);
  return TypicalRadius(cpu::Watershed(distance, summits, filled, Connectivity::kEight, cpu::Relief::kPeaks));
}

// The slide's own edge and its shadow run along the picture's border, and are far longer than a core.
Mask WithoutSlidesEdge(const Mask& tissue, double radius) {
  const Labels pieces = cpu::LabelRegions(tissue, Connectivity::kEight);
  const Rect inner = Rect::Of(tissue.size()).Grown(-1);
  cpu::Selection kept;
  for (const Rect& box : cpu::Boxes(pieces)) {
    const bool is_long = box.size().Longest() > std::max(8 * radius, 4.0 * std::min(box.width(), box.height()));
    kept.push_back(is_long && box.Union(inner) != inner ? 0 : 1);
  }
  return cpu::Paint(pieces, kept);
}

// The share of tissue in cells of which a core has about 8 to its radius.
class Cover {
 public:
  Cover(const Mask& tissue, int cell) : shares_(tissue.size().ReducedBy(cell), 0) {
    for (const Run& run : cpu::FindRuns(tissue)) {
      for (int x = run.x0; x < run.x1; ++x) shares_(x / cell, run.y / cell) += 1.F / static_cast<float>(cell * cell);
    }
  }

  Size size() const { return shares_.size(); }

  template <class Visit>
  void ForEachIn(Location centre, double radius, const Visit& visit) {
    const auto from = [](double edge) { return std::max(static_cast<int>(std::ceil(edge)), 0); };
    for (int y = from(centre.y - radius); y <= std::min(centre.y + radius, size().height - 1.0); ++y) {
      const double half = std::sqrt(std::max(radius * radius - (y - centre.y) * (y - centre.y), 0.0));
      for (int x = from(centre.x - half); x <= std::min(centre.x + half, size().width - 1.0); ++x)
        visit(x, y, shares_(x, y));
    }
  }

  // The tissue in a disc, and its centroid.
  std::pair<double, Location> Within(Location centre, double radius) {
    double sum = 0;
    Location moment;
    ForEachIn(centre, radius, [&](int x, int y, double share) {
      sum += share;
      moment = {moment.x + share * x, moment.y + share * y};
    });
    return {sum, sum > 0 ? Location{moment.x / sum, moment.y / sum} : centre};
  }

  void Clear(Location centre, double radius) {
    ForEachIn(centre, radius, [](int /*x*/, int /*y*/, float& share) { share = 0; });
  }

 private:
  Reals shares_;
};

}  // namespace

// The discs that hold most tissue, and have least around them, take theirs first. What they leave may be torn cores.
Spots FindSpots(const Mask& stained) {
  constexpr size_t kMostCores = 5000;
  constexpr double kLeastCover = 0.03;
  // A pale core is stained only in flecks.
  const double rough = RadiusOfCores(stained);
  const auto gap = cpu::Disk(std::clamp(rough / 8, 1.0, 16.0));
  const Mask tissue = WithoutSlidesEdge(cpu::Erode(cpu::Dilate(stained, gap), gap), rough);
  Spots spots{RadiusOfCores(tissue)};
  if (spots.radius < 2) throw SlideError("expected a microarray, but found no round pieces of tissue");
  const int cell = std::max(1, static_cast<int>(spots.radius / 7));
  const double radius = spots.radius / cell;
  const double disc = std::numbers::pi * radius * radius;
  Cover left(tissue, cell);

  struct Candidate {
    double score;
    Location centre;
    double around;  // the share of tissue in a ring
  };
  std::vector<Candidate> candidates;
  std::vector<Location> in_large_tissue;
  for (int y = 0; y < left.size().height; ++y) {
    for (int x = 0; x < left.size().width; ++x) {
      const Location centre{1.0 * x, 1.0 * y};
      const double inside = left.Within(centre, radius).first / disc;
      if (inside < kLeastCover) continue;
      const double around = (left.Within(centre, 1.3 * radius).first / disc - inside) / 0.69;
      candidates.push_back({inside - 0.7 * around, centre, around});
      if (around > 0.97 && left.Within(centre, 1.8 * radius).first > 0.97 * 1.8 * 1.8 * disc)
        in_large_tissue.push_back(centre);
    }
  }
  for (const Location centre : in_large_tissue) left.Clear(centre, 2.3 * radius);
  spots.has_large_tissue = !in_large_tissue.empty();

  std::ranges::stable_sort(candidates, std::greater(), &Candidate::score);
  for (const auto& [score, centre, around] : candidates) {
    const auto [own, centroid] = left.Within(centre, radius);
    if (score <= 0 || own / disc < std::max(kLeastCover, 0.75 * score)) continue;
    const Location middle = own / disc > 0.6 ? centre : centroid;
    left.Clear(centre, 1.12 * radius);
    spots.list.push_back({{(middle.x + 0.5) * cell, (middle.y + 0.5) * cell}, own / disc, around < 0.25});
  }
  const auto whole = std::ranges::count_if(spots.list, [](const Spot& spot) { return spot.cover > 0.5; });
  if (whole < 4 || spots.list.size() > 2 * kMostCores)
    throw SlideError("expected a microarray with 4 to {} cores, but found {} round piece(s) of tissue", kMostCores,
                     whole);
  return spots;
}

}  // namespace slidemill
