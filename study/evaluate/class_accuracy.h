// How well the classes of found objects agree with those of nuclei that someone has marked.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/image.h"
#include "core/units.h"

namespace slidemill {

// A marked nucleus, or a found object's centroid.
struct ClassedPoint {
  Level0Position at;
  std::string class_name;
};

using ObjectsById = std::map<uint32_t, ClassedPoint>;

// For each mark, the id of its object, or 0. A mark and an object can pair if the mark lies in it, or within `radius`
// of its centroid. The nearest pair first, and each only once.
std::vector<uint32_t> PairMarks(const std::vector<ClassedPoint>& marks, const ObjectsById& objects,
                                const Plane<uint32_t>& labels, double radius);

// Pooled over images.
class ClassAccuracy {
 public:
  struct OfClass {
    int64_t marked = 0;
    int64_t found = 0;
    std::map<std::string, int64_t> taken_for;  // of those found, by the object's class
    double share_errors = 0;                   // summed over the images
  };

  // `known` are the classes that the pipeline can give. Marks of others count only as found or missed.
  explicit ClassAccuracy(const std::vector<std::string>& known);

  void Add(const std::vector<ClassedPoint>& marks, const ObjectsById& objects, const std::vector<uint32_t>& pairs);

  const std::map<std::string, OfClass>& classes() const { return classes_; }
  bool IsKnown(const std::string& name) const { return std::ranges::count(known_, name) > 0; }

  // The figures are NaN where there is nothing to count.
  double FoundShare() const;
  // Of the class's marks that were found, the share whose object has that class.
  double CorrectShare(const std::string& name) const;
  // The mean of that over the known classes that have marks.
  double BalancedAccuracy() const;
  // The mean difference, over the images, between the class's share of all objects and its share of the marks.
  double ShareError(const std::string& name) const;

 private:
  std::vector<std::string> known_;
  std::map<std::string, OfClass> classes_;
  int images_ = 0;  // that have marks of known classes
};

}  // namespace slidemill
