// A model that gives an object a class from its columns, or a pixel one from its surroundings.
// docs/reference/studies.md describes its file.
#pragma once

#include <span>

#include "objects/schema.h"

namespace slidemill {

// A node of a decision tree. Its children come after it.
struct TreeNode {
  int feature = -1;  // The feature is -1 for a leaf.
  float threshold = 0;
  int at_most = 0;  // the child for values up to the threshold, or a leaf's class
  int above = 0;
};
using DecisionTree = std::vector<TreeNode>;

// Gives the class of the leaf that the values lead to.
inline int VoteOf(const DecisionTree& tree, std::span<const float> values) {
  const TreeNode* node = tree.data();
  while (node->feature >= 0) node = &tree[values[node->feature] <= node->threshold ? node->at_most : node->above];
  return node->at_most;
}

struct ForestSize {
  int trees = 100;
  int depth = 24;
};

// A classifier has trees that vote, a weighted sum for each class, or centres of clusters. The class comes from
// arithmetic that is the same on every machine.
struct Classifier {
  static constexpr int kVersion = 2;

  std::vector<std::string> features;
  std::vector<std::string> over_glass;  // the features whose zero was the glass of each slide
  std::vector<ObjectClass> classes;
  std::vector<DecisionTree> trees;
  std::vector<std::vector<double>> centres;  // by class, and then by feature
  std::vector<double> spreads;               // A difference from a centre is divided by its feature's.
  std::vector<std::vector<double>> weights;  // by class, and then by feature, with a constant last
  std::optional<double> resolution;          // For a model of pixels, it is their side in microns.

  struct Answer {
    int index;           // of the class; a tie goes to the first
    double probability;  // the share of the trees that gave it, or the softmax of the sums; NaN for clusters
  };
  // All values must be defined.
  Answer Classify(std::span<const float> values) const;

  std::string Encode() const;
  // Throws UsageError.
  static Classifier Decode(std::string_view text);
  static bool IsInFile(std::string_view start);
};

}  // namespace slidemill
