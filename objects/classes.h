// What the names of classes mean, and the colours that they get.
#pragma once

#include <map>

#include "objects/schema.h"

namespace slidemill {

// Grades have their usual colours, and other classes those of a palette, by their place.
std::vector<ObjectClass> WithColors(const std::vector<std::string>& names);

// Whether the classes are among negative, positive, 1+, 2+ and 3+, with the first and at least one other.
bool HoldsGrades(const Field& field);
// Whether they are graded in steps, and so have an H-score.
bool HasHScore(const Field& field);

// Objects by the name of their class. Those without one are not counted.
using ClassCounts = std::map<std::string, int64_t>;

// These are NaN where there are no objects.
double ShareOf(const ClassCounts& counts, const std::string& name);
double PositiveShare(const ClassCounts& counts);
double HScore(const ClassCounts& counts);

}  // namespace slidemill
