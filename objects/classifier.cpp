#include "objects/classifier.h"

#include <cmath>
#include <numeric>

#include "core/error.h"
#include "core/hash.h"
#include "core/json.h"

namespace slidemill {
namespace {

constexpr const char* kClassifierKey = "slidemill_classifier";

std::string ChecksumOfModel(const Json& model) { return fmt::format("{:016x}", Hash(Dump(model, -1))); }

// Nine digits give the float back.
Json NodeToJson(const TreeNode& node) {
  if (node.feature < 0) return node.at_most;
  return {node.feature, ParseNumber(fmt::format("{:.9g}", node.threshold)), node.at_most, node.above};
}

void RequireSound(bool is_sound) {
  if (!is_sound) throw UsageError("its parts do not fit each other; fit it again");
}

DecisionTree TreeFrom(const Json& json, const Classifier& model) {
  DecisionTree tree;
  for (const Json& entry : json) {
    if (!entry.is_array()) {
      RequireSound(Count<size_t>(entry) < model.classes.size());
      tree.push_back({.at_most = Count<int>(entry)});
      continue;
    }
    RequireSound(Count<size_t>(entry.at(0)) < model.features.size() && std::abs(entry.at(1).get<double>()) < 1e38);
    for (const size_t child : {2, 3})
      RequireSound(Count<size_t>(entry.at(child)) > tree.size() && Count<size_t>(entry.at(child)) < json.size());
    tree.push_back({Count<int>(entry[0]), entry[1], Count<int>(entry[2]), Count<int>(entry[3])});
  }
  RequireSound(!tree.empty());
  return tree;
}

}  // namespace

Classifier::Answer Classifier::Classify(std::span<const float> values) const {
  thread_local std::vector<double> scores;
  scores.assign(classes.size(), 0);
  for (const DecisionTree& tree : trees) ++scores[VoteOf(tree, values)];
  for (size_t index = 0; index < centres.size(); ++index) {
    for (size_t feature = 0; feature < values.size(); ++feature) {
      const double difference = (values[feature] - centres[index][feature]) / spreads[feature];
      scores[index] -= difference * difference;
    }
  }
  for (size_t index = 0; index < weights.size(); ++index)
    scores[index] = std::inner_product(values.begin(), values.end(), weights[index].begin(), weights[index].back());
  const auto best = std::ranges::max_element(scores);
  if (!weights.empty()) {
    const auto add_odds = [&](double sum, double score) { return sum + std::exp(score - *best); };
    return {static_cast<int>(best - scores.begin()), 1 / std::accumulate(scores.begin(), scores.end(), 0.0, add_odds)};
  }
  return {static_cast<int>(best - scores.begin()), trees.empty() ? NAN : *best / static_cast<double>(trees.size())};
}

std::string Classifier::Encode() const {
  Json model{{"features", features}, {"over_glass", over_glass}, {"classes", Json::array()},
             {"centres", centres},   {"spreads", spreads},       {"trees", Json::array()}};
  if (!weights.empty()) model["weights"] = weights;
  if (resolution) model["resolution"] = *resolution;
  for (const ObjectClass& one : classes) model["classes"].push_back({{"name", one.name}, {"color", one.color}});
  for (const DecisionTree& tree : trees) {
    Json& nodes = model["trees"].emplace_back();
    for (const TreeNode& node : tree) nodes.push_back(NodeToJson(node));
  }
  return Dump({{kClassifierKey, kVersion}, {"checksum", ChecksumOfModel(model)}, {"model", model}}, -1);
}

Classifier Classifier::Decode(std::string_view text) try {
  if (!IsInFile(text)) throw UsageError("it is not from `slidemill fit`");
  constexpr int kDeepest = 8;
  const Json json = Json::parse(text, [](int depth, Json::parse_event_t /*event*/, const Json& /*parsed*/) {
    RequireSound(depth <= kDeepest);
    return true;
  });
  if (json.at(kClassifierKey) > kVersion) throw UsageError("a later version of slidemill has written it; use that one");
  const Json& body = json.at("model");
  if (json.at("checksum") != ChecksumOfModel(body))
    throw UsageError("it is damaged or has been edited; copy it again, or fit it again");
  Classifier model{.features = body.at("features"), .centres = body.at("centres"), .spreads = body.at("spreads")};
  model.over_glass = body.value("over_glass", std::vector<std::string>());
  model.weights = body.value("weights", model.weights);
  model.resolution = body.value("resolution", std::optional<double>());
  RequireSound(model.resolution.value_or(1) > 0);
  for (const Json& one : body.at("classes")) {
    ObjectClass& added = model.classes.emplace_back(ObjectClass{one.at("name")});
    for (size_t c = 0; c < 3; ++c) added.color[c] = Count<uint8_t>(one.at("color").at(c));
  }
  for (const Json& tree : body.at("trees")) model.trees.push_back(TreeFrom(tree, model));
  const std::array kinds{model.trees.empty() ? 0 : model.classes.size(), model.centres.size(), model.weights.size()};
  RequireSound(std::ranges::count(kinds, 0) == 2 && std::ranges::max(kinds) == model.classes.size());
  for (const std::vector<double>& of_class : model.weights) RequireSound(of_class.size() == model.features.size() + 1);
  for (const std::vector<double>& centre : model.centres) {
    RequireSound(centre.size() == model.features.size() && model.spreads.size() == centre.size());
  }
  return model;
} catch (const Json::exception&) {
  throw UsageError("it is damaged or cut short; copy it again, or fit it again");
}

// An editor may have indented it, or given it a byte order mark.
bool Classifier::IsInFile(std::string_view start) {
  return start.substr(0, 48).find(kClassifierKey) != std::string_view::npos;
}

}  // namespace slidemill
