#include "ops/spatial/hot_spot_files.h"

#include <cmath>
#include <numbers>

#include "core/json.h"
#include "objects/classes.h"

namespace slidemill {
namespace {

constexpr Color kSpotColor{230, 0, 30};

// Colours the pixels whose distance from the centre is between the two.
void DrawRing(Location centre, double inner, double outer, Color color, Rgb& image) {
  const Rect box = Rect::At({static_cast<int>(centre.x), static_cast<int>(centre.y)}, {1, 1})
                       .Grown(static_cast<int>(std::min(outer, 1e6)) + 1)
                       .Intersection(Rect::Of(image.size()));
  for (int y = box.y0; y < box.y1; ++y) {
    for (int x = box.x0; x < box.x1; ++x) {
      const double distance = std::hypot(x + 0.5 - centre.x, y + 0.5 - centre.y);
      if (inner <= distance && distance <= outer) image.Set(x, y, color);
    }
  }
}

}  // namespace

Rgb DrawHotSpot(const HotSpot& spot, const Rgb& thumbnail, const Scale& scale) {
  constexpr int kPanelSide = 400;
  constexpr double kPanelRadius = kPanelSide / 2.0 - 16;
  constexpr double kLeastRadius = 6;  // so that it shows on a large slide
  const Size size = thumbnail.size();
  Rgb marked = Crop(thumbnail, Rect::Of(size));
  const double shrink = 1.0 * size.width / scale.level0.width;
  const double radius = std::max(spot.radius * shrink, kLeastRadius);
  DrawRing({spot.centre.x * shrink, spot.centre.y * shrink}, radius - 1, radius + 4, kWhite, marked);
  DrawRing({spot.centre.x * shrink, spot.centre.y * shrink}, radius, radius + 3, kSpotColor, marked);

  Rgb image({size.width + kPanelSide, std::max(size.height, kPanelSide)});
  image.Fill(Rect::Of(image.size()), kWhite);
  CopyPixels(marked, Rect::Of(size), image, {});
  const Location middle{size.width + kPanelSide / 2.0, image.size().height / 2.0};
  DrawRing(middle, kPanelRadius + 7, kPanelRadius + 9, kSpotColor, image);
  const std::vector<ObjectClass> grades = WithColors({"negative", "positive"});
  const double zoom = kPanelRadius / std::max(spot.radius, 1.0);
  const double dot = std::clamp(0.5 * kPanelRadius / std::sqrt(static_cast<double>(spot.members.size())), 1.0, 6.0);
  for (const auto& [at, is_positive] : spot.members) {
    DrawRing({middle.x + zoom * (at.x - spot.centre.x), middle.y + zoom * (at.y - spot.centre.y)}, 0, dot,
             grades[is_positive ? 1 : 0].color, image);
  }
  return image;
}

// The polygon lies just outside the circle, so that it holds every centroid.
std::string HotSpotAsGeoJson(const HotSpot& spot, Point bounds_origin) {
  constexpr int kCorners = 128;
  constexpr double kStep = 2 * std::numbers::pi / kCorners;
  const double radius = (spot.radius + 0.01) / std::cos(kStep / 2);
  const auto hundredths = [](double value) { return std::round(100 * value) / 100; };
  Json ring;
  for (int i = 0; i <= kCorners; ++i) {
    const double angle = kStep * (i % kCorners);
    ring.push_back({hundredths(spot.centre.x - bounds_origin.x + radius * std::cos(angle)),
                    hundredths(spot.centre.y - bounds_origin.y + radius * std::sin(angle))});
  }
  const auto positives = static_cast<double>(std::ranges::count(spot.members, true, &HotSpot::Member::is_positive));
  const Json measurements{{"hotspot_share", Significant(positives / static_cast<double>(spot.members.size()))},
                          {"hotspot_objects", spot.members.size()}};
  const Json feature{
      {"type", "Feature"},
      {"geometry", {{"type", "Polygon"}, {"coordinates", Json::array({ring})}}},
      {"properties",
       {{"objectType", "annotation"}, {"name", "hot spot"}, {"color", kSpotColor}, {"measurements", measurements}}}};
  return Dump({{"type", "FeatureCollection"}, {"features", Json::array({feature})}}, -1);
}

}  // namespace slidemill
