// What OME-Zarr's metadata says of an image. All of it throws SlideError.
#pragma once

#include <map>
#include <span>

#include "input/slide.h"
#include "input/zarr/zarr_array.h"

namespace slidemill {

// A group's attributes under "ome", or all of them where it has no such key.
Json AttributesOfZarr(const std::string& folder);
std::string MemberOfZarr(const std::string& folder, const std::string& name);

// The levels of one image, and the meaning of their axes.
struct Multiscale {
  // Of a collection, it takes the first image.
  explicit Multiscale(std::string folder);
  // Takes the chosen one or the scan, and tells `info` of the others.
  static Multiscale Choose(const std::string& folder, std::optional<int> series, SlideInfo& info);

  static std::span<const int64_t> OtherSidesOf(const ZarrArray& array) {
    return std::span(array.shape()).first(array.shape().size() - 2);
  }
  int CountAlong(char axis) const;
  ZarrArray::Index PlaneAt(const std::map<char, int>& places) const;

  Json attributes;
  std::string name;
  std::vector<ZarrArray> levels;
  std::string axes;  // a letter for each
  std::optional<RecordedScale> scale;
  Level0Position corner_um;

 private:
  void ReadLevels(const std::string& folder, const Json& multiscale);
  void ReadAxes(const Json& multiscale);
};

}  // namespace slidemill
