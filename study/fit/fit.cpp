#include "study/fit/fit.h"

#include <cmath>
#include <numeric>

#include "core/parallel.h"
#include "core/text.h"
#include "objects/classes.h"
#include "study/fit/ridge.h"
#include "study/opencv.h"

namespace slidemill {
namespace {

constexpr int kFolds = 5;
constexpr size_t kMostClassesToLearn = 64;

// Visits each example with the index of its class.
template <class Visit>
void ForEachExample(const Examples& examples, const Visit& visit) {
  int index = 0;
  for (const auto& [name, of_class] : examples.by_class) {
    for (const Example& example : of_class) visit(example, index);
    ++index;
  }
}

// The groups that have examples take turns, in the order of their names.
std::map<std::string, int> FoldsOfGroups(const Examples& examples, const std::vector<std::string>& group_of_slide) {
  std::map<std::string, int> folds;
  ForEachExample(examples, [&](const Example& example, int /*index*/) { folds[group_of_slide[example.slide]]; });
  int turn = 0;
  for (auto& [group, fold] : folds) fold = turn++ % kFolds;
  return folds;
}

}  // namespace

std::string ChooseGroup(const StoredStudy& study, const std::optional<std::string>& given) {
  return given.value_or(study.FindColumn("patient") ? "patient" : "id");
}

std::vector<std::string> GroupsOfSlides(const StoredStudy& study, const std::string& group) {
  const std::optional<size_t> column = study.FindColumn(group);
  if (!column && group != "id")
    throw UsageError("--group: the manifest has no column \"{}\"; {}", group, Suggest(group, study.column_names));
  std::vector<std::string> groups;
  for (const StoredSlide& slide : study.slides)
    groups.push_back(column && !IsMissing(slide.cells[*column]) ? slide.cells[*column] : "/" + slide.id);
  return groups;
}

Fitted FitClasses(const Examples& examples, const std::vector<std::string>& group_of_slide, ForestSize size) {
  Fitted fitted{{examples.features, examples.over_glass}};
  std::vector<std::string> names;
  for (const auto& [name, of_class] : examples.by_class) {
    names.push_back(name);
    fitted.examples.push_back(std::ssize(of_class));
  }
  if (names.size() < 2 || names.size() > kMostClassesToLearn) {
    throw UsageError(
        "fit needs objects of 2 to {} classes, but the annotations give {}; each region and point needs a class, and "
        "an object counts only if all its features are defined",
        kMostClassesToLearn, names.size());
  }
  fitted.model.classes = WithColors(names);
  const std::map<std::string, int> folds = FoldsOfGroups(examples, group_of_slide);
  fitted.groups = static_cast<int>(folds.size());
  const bool leaves_out_marks = examples.are_marks && fitted.groups == 1;
  const auto fold_of = [&](const Example& example, int index) {
    if (!leaves_out_marks) return folds.at(group_of_slide[example.slide]);
    return static_cast<int>((&example - examples.by_class.at(names[index]).data()) % kFolds);
  };

  // The last model leaves nothing out.
  const int tests = leaves_out_marks ? kFolds : (fitted.groups > 1 ? std::min(fitted.groups, kFolds) : 0);
  std::vector<Classifier> models(tests + 1, fitted.model);
  log::Info("learning from {} examples", std::accumulate(fitted.examples.begin(), fitted.examples.end(), int64_t{0}));
  ForEachPiece(models.size(), 1, [&](int fold, size_t /*first*/, size_t /*count*/) {
    std::vector<float> values;
    std::vector<int> classes;
    ForEachExample(examples, [&](const Example& example, int index) {
      if (fold < tests && fold_of(example, index) == fold) return;
      values.insert(values.end(), example.values.begin(), example.values.end());
      classes.push_back(index);
    });
    if (examples.are_marks) {
      models[fold].weights = FitRidge(fitted.model, values, classes);
    } else {
      models[fold].trees = OpenCv().grow_forest(values, classes, size);
    }
  });
  fitted.model = std::move(models.back());
  if (tests == 0) return fitted;
  fitted.confusion.assign(names.size(), std::vector<int64_t>(names.size()));
  ForEachExample(examples, [&](const Example& example, int index) {
    ++fitted.confusion[index][models[fold_of(example, index)].Classify(example.values).index];
  });
  return fitted;
}

Fitted FitClusters(const Examples& examples, int clusters) {
  const std::span<const Example> all =
      examples.by_class.empty() ? std::span<const Example>() : examples.by_class.begin()->second;
  if (std::ssize(all) < clusters)
    throw UsageError("{} clusters need as many objects, but {} have all their features", clusters, all.size());
  const size_t features = examples.features.size();
  Classifier model{
      .features = examples.features, .over_glass = examples.over_glass, .classes = std::vector<ObjectClass>(clusters)};
  std::vector<double> means;
  std::vector<float> values(all.size() * features);
  for (size_t feature = 0; feature < features; ++feature) {
    const auto mean_of = [&](const auto& term) {
      return std::accumulate(all.begin(), all.end(), 0.0,
                             [&](double sum, const Example& one) { return sum + term(one.values[feature]); }) /
             static_cast<double>(all.size());
    };
    const double mean = means.emplace_back(mean_of([](double value) { return value; }));
    const double deviation = std::sqrt(mean_of([mean](double value) { return (value - mean) * (value - mean); }));
    const double spread = model.spreads.emplace_back(deviation > 0 ? deviation : 1);
    for (size_t i = 0; i < all.size(); ++i)
      values[i * features + feature] = static_cast<float>((all[i].values[feature] - mean) / spread);
  }
  model.centres = OpenCv().find_centres(values, static_cast<int>(features), clusters);
  for (std::vector<double>& centre : model.centres) {
    for (size_t feature = 0; feature < features; ++feature)
      centre[feature] = means[feature] + centre[feature] * model.spreads[feature];
  }

  std::vector<std::pair<int64_t, std::vector<double>>> by_size;
  for (const std::vector<double>& centre : model.centres) by_size.emplace_back(0, centre);
  for (const Example& example : all) ++by_size[model.Classify(example.values).index].first;
  std::ranges::sort(by_size, std::greater());
  Fitted fitted{std::move(model)};
  std::vector<std::string> names;
  for (auto& [size, centre] : by_size) {
    fitted.model.centres[names.size()] = std::move(centre);
    fitted.examples.push_back(size);
    names.push_back(fmt::format("cluster_{}", names.size() + 1));
  }
  fitted.model.classes = WithColors(names);
  return fitted;
}

}  // namespace slidemill
