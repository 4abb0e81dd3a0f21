#include "study/evaluate/class_accuracy.h"

#include <cmath>
#include <set>

namespace slidemill {
namespace {

double Ratio(int64_t part, int64_t whole) { return static_cast<double>(part) / static_cast<double>(whole); }

}  // namespace

std::vector<uint32_t> PairMarks(const std::vector<ClassedPoint>& marks, const ObjectsById& objects,
                                const Plane<uint32_t>& labels, double radius) {
  std::multimap<double, uint32_t> by_y;
  for (const auto& [id, object] : objects) by_y.emplace(object.at.y, id);

  std::set<std::tuple<double, size_t, uint32_t>> candidates;  // distance, mark and object
  for (size_t mark = 0; mark < marks.size(); ++mark) {
    const Level0Position at = marks[mark].at;
    const auto distance_to = [&](uint32_t id) {
      return std::hypot(objects.at(id).at.x - at.x, objects.at(id).at.y - at.y);
    };
    for (auto near = by_y.lower_bound(at.y - radius); near != by_y.end() && near->first <= at.y + radius; ++near) {
      if (distance_to(near->second) <= radius) candidates.emplace(distance_to(near->second), mark, near->second);
    }
    const Point pixel{static_cast<int>(at.x), static_cast<int>(at.y)};
    const uint32_t under = Rect::Of(labels.size()).Contains(pixel) ? labels(pixel.x, pixel.y) : 0;
    if (objects.contains(under)) candidates.emplace(distance_to(under), mark, under);
  }

  std::vector<uint32_t> pairs(marks.size());
  std::set<uint32_t> taken;
  for (const auto& [distance, mark, id] : candidates) {
    if (pairs[mark] == 0 && taken.insert(id).second) pairs[mark] = id;
  }
  return pairs;
}

ClassAccuracy::ClassAccuracy(const std::vector<std::string>& known) : known_(known) {
  for (const std::string& name : known) classes_[name] = {};
}

// An image without objects has every share as wrong as it can be, so that finding nothing never helps.
void ClassAccuracy::Add(const std::vector<ClassedPoint>& marks, const ObjectsById& objects,
                        const std::vector<uint32_t>& pairs) {
  for (size_t mark = 0; mark < marks.size(); ++mark) {
    OfClass& of_class = classes_[marks[mark].class_name];
    ++of_class.marked;
    if (pairs[mark] == 0) continue;
    ++of_class.found;
    ++of_class.taken_for[objects.at(pairs[mark]).class_name];
  }

  const auto known_marks =
      std::ranges::count_if(marks, [&](const ClassedPoint& mark) { return IsKnown(mark.class_name); });
  if (known_marks == 0) return;
  ++images_;
  for (const std::string& name : known_) {
    const double marked = Ratio(std::ranges::count(marks, name, &ClassedPoint::class_name), known_marks);
    const auto found =
        std::ranges::count_if(objects, [&](const auto& entry) { return entry.second.class_name == name; });
    classes_[name].share_errors += objects.empty() ? 1 : std::abs(Ratio(found, std::ssize(objects)) - marked);
  }
}

double ClassAccuracy::FoundShare() const {
  OfClass all;
  for (const auto& [name, of_class] : classes_) {
    all.marked += of_class.marked;
    all.found += of_class.found;
  }
  return Ratio(all.found, all.marked);
}

double ClassAccuracy::CorrectShare(const std::string& name) const {
  const OfClass& of_class = classes_.at(name);
  if (!IsKnown(name) || of_class.marked == 0) return NAN;
  return of_class.taken_for.contains(name) ? Ratio(of_class.taken_for.at(name), of_class.found) : 0;
}

double ClassAccuracy::BalancedAccuracy() const {
  double sum = 0;
  int count = 0;
  for (const auto& [name, of_class] : classes_) {
    if (std::isnan(CorrectShare(name))) continue;
    sum += CorrectShare(name);
    ++count;
  }
  return count > 0 ? sum / count : NAN;
}

double ClassAccuracy::ShareError(const std::string& name) const {
  return IsKnown(name) && images_ > 0 ? classes_.at(name).share_errors / images_ : NAN;
}

}  // namespace slidemill
