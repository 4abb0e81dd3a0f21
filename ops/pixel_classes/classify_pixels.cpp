// The trees vote once for each cell of pixels. The votes are smoothed, and each pixel takes the class that has most
// between the cells around it.
#include "core/error.h"
#include "core/parallel.h"
#include "core/text.h"
#include "kernels/cpu/components.h"
#include "kernels/cpu/gaussian.h"
#include "objects/classifier.h"
#include "ops/operation.h"
#include "ops/pixel_classes/pixel_features.h"

namespace slidemill {
namespace {

constexpr int kVoteCell = PixelFeatures::kCell;

Classifier PixelModelOf(const Arguments& args) {
  if (!args.Has("model"))
    throw UsageError("give it a model from `slidemill fit-pixels`, as with --set compartments.model=FILE");
  const Attachment& file = *args.File("model");
  try {
    Classifier model = Classifier::Decode(*file.bytes);
    if (!model.resolution) throw UsageError("it is for objects; `slidemill fit-pixels` makes one for pixels");
    if (model.features != PixelFeatures::Names() || model.trees.empty())
      throw UsageError("it has features that this version of slidemill lacks; fit it again");
    return model;
  } catch (const UsageError& error) {
    throw UsageError("the model {} cannot be used: {}", file.path, error.what());
  }
}

size_t ChosenClass(const Arguments& args, const Classifier& model) {
  std::vector<std::string> names;
  for (const ObjectClass& one : model.classes) names.push_back(one.name);
  const std::string& wanted = args.Word("class");
  auto found = std::ranges::find(names, wanted);
  if (found == names.end()) found = std::ranges::find(names, Lowercase(wanted), Lowercase);
  if (found == names.end()) throw UsageError("the model has no class \"{}\"; {}", wanted, Suggest(wanted, names));
  return found - names.begin();
}

Type CheckedPixelClasses(const Signature& step) {
  const Classifier model = PixelModelOf(step.args);
  if (!step.args.Has("class")) return {Kind::kLabels, {}, model.classes};
  ChosenClass(step.args, model);
  return {Kind::kMask};
}

int RadiusOfSmoothing(const Arguments& args) {
  return static_cast<int>(std::ceil(2 * args.Number("smooth") / kVoteCell));
}

// By class, in 65535ths of the trees.
std::vector<Gray16> CountVotes(const Classifier& model, const PixelFeatures& features) {
  std::vector<Gray16> votes;
  while (votes.size() < model.classes.size()) votes.emplace_back(features.cells(), 0);
  const auto weight = static_cast<uint16_t>(65535 / model.trees.size());
  const size_t count = model.features.size();
  const int width = features.cells().width;
  ForEachRow(features.cells().height, [&](int y) {
    std::vector<float> values(count * width);
    const auto values_of = [&](int x) { return std::span(values).subspan(count * x, count); };
    for (int x = 0; x < width; ++x) features.Read({x, y}, values_of(x));
    // Neighbours mostly take the same way through a tree, which the processor then foresees.
    for (const DecisionTree& tree : model.trees) {
      for (int x = 0; x < width; ++x) votes[VoteOf(tree, values_of(x))](x, y) += weight;
    }
  });
  return votes;
}

// A position between the centres of two cells, in eighths of a cell.
struct Between {
  Between(int pixel, int cells) {
    const int eighths = std::max(2 * pixel + 1 - kVoteCell, 0);
    first = eighths / 8;
    second = std::min(first + 1, cells - 1);
    weight = eighths % 8;
  }

  int Mix(int at_first, int at_second) const { return (8 - weight) * at_first + weight * at_second; }

  int first;
  int second;
  int weight;
};

// There is a mask for each class. A tie goes to the earlier one.
std::vector<Mask> ChooseClasses(const std::vector<Gray16>& votes, Size size, Point corner) {
  const Size cells = votes[0].size();
  std::vector<Mask> masks;
  while (masks.size() < votes.size()) masks.emplace_back(size);
  ForEachRow(size.height, [&](int y) {
    const Between down(y - corner.y, cells.height);
    std::vector<int> line(cells.width);
    std::vector<int> most(size.width, -1);
    std::vector<uint8_t> best(size.width);
    for (size_t index = 0; index < votes.size(); ++index) {
      for (int x = 0; x < cells.width; ++x)
        line[x] = down.Mix(votes[index](x, down.first), votes[index](x, down.second));
      for (int x = 0; x < size.width; ++x) {
        const Between across(x - corner.x, cells.width);
        const int score = across.Mix(line[across.first], line[across.second]);
        best[x] = score > most[x] ? static_cast<uint8_t>(index) : best[x];
        most[x] = std::max(most[x], score);
      }
    }
    for (auto first = best.begin(); first != best.end();) {
      const auto last = std::find_if(first, best.end(), [first](uint8_t other) { return other != *first; });
      masks[*first].SetSpan(y, static_cast<int>(first - best.begin()), static_cast<int>(last - best.begin()));
      first = last;
    }
  });
  return masks;
}

Value ClassifyPixelsOnCpu(const Call& call) {
  const Classifier model = PixelModelOf(call.args);
  const Rect domain = call.frame.OutToGrid(0, kVoteCell);
  std::vector<Gray16> votes = CountVotes(model, {call.In<Rgb>(), domain});
  if (const int radius = RadiusOfSmoothing(call.args); radius > 0) {
    const cpu::GaussianWeights weights = cpu::MakeGaussianWeights(call.args.Number("smooth") / kVoteCell, radius);
    for (Gray16& of_class : votes) of_class = cpu::Gaussian(of_class, weights);
  }
  std::vector<Mask> masks = ChooseClasses(votes, call.frame.window.size(), domain.origin());
  if (call.args.Has("class")) return std::move(masks[ChosenClass(call.args, model)]);
  return cpu::LabelClasses(masks);
}

}  // namespace

extern const Operation kClassifyPixels{
    .name = "classify_pixels",
    .summary =
        "The areas of each class of a trained classifier, as labels of any size with the column `class`. Its set of "
        "objects is analysed at the model's resolution",
    .inputs = {{"image", Kind::kRgb}},
    .parameters = {File("model", "From `slidemill fit-pixels`").Optional(),
                   NameOfClass("class", "With this, the result is the mask of that class").Optional(),
                   Length("smooth", "The sigma of the Gaussian that smooths the votes").Between(0, 128).Default("8px")},
    .output = CheckedPixelClasses,
    .reach = [](const Arguments& args) { return PixelFeatures::Reach() + (RadiusOfSmoothing(args) + 2) * kVoteCell; },
    .resolution = [](const Arguments& args) { return PixelModelOf(args).resolution.value_or(0); },
    .on_cpu = ClassifyPixelsOnCpu,
};

}  // namespace slidemill
