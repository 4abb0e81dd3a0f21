#include "study/opencv/module.h"

#include <opencv2/core.hpp>
#include <opencv2/ml.hpp>

namespace slidemill {
namespace {

template <class T>
cv::Mat AsMatrix(std::span<const T> values, size_t rows) {
  return cv::Mat(std::vector(values.begin(), values.end()), true).reshape(1, static_cast<int>(rows));
}

// Returns the node's place in the tree. Two leaves of one class become one.
int CopyNode(const cv::ml::RTrees& forest, int index, DecisionTree& tree) {
  const cv::ml::DTrees::Node& node = forest.getNodes()[index];
  const int place = static_cast<int>(tree.size());
  tree.push_back({.at_most = static_cast<int>(node.value)});
  if (node.split < 0) return place;
  const cv::ml::DTrees::Split& split = forest.getSplits()[node.split];
  const int left = CopyNode(forest, node.left, tree);
  const int right = CopyNode(forest, node.right, tree);
  if (tree[left].feature < 0 && tree[right].feature < 0 && tree[left].at_most == tree[right].at_most) {
    tree[place] = tree[left];
    tree.resize(place + 1);
  } else {
    tree[place] = {split.varIdx, split.c, left, right};
  }
  return place;
}

// Many examples get larger leaves, which keeps the model's file within a few megabytes.
std::vector<DecisionTree> GrowForest(std::span<const float> values, std::span<const int> classes, ForestSize size) {
  constexpr int kExamplesForEachInLeaf = 1500;
  cv::theRNG() = cv::RNG(1);
  const cv::Ptr<cv::ml::RTrees> forest = cv::ml::RTrees::create();
  forest->setMaxDepth(size.depth);
  forest->setMinSampleCount(std::max(2, static_cast<int>(classes.size()) / kExamplesForEachInLeaf));
  forest->setTermCriteria({cv::TermCriteria::MAX_ITER, size.trees, 0});
  forest->train(AsMatrix(values, classes.size()), cv::ml::ROW_SAMPLE, AsMatrix(classes, classes.size()));
  std::vector<DecisionTree> trees;
  for (const int root : forest->getRoots()) CopyNode(*forest, root, trees.emplace_back());
  return trees;
}

std::vector<std::vector<double>> FindCentres(std::span<const float> values, int features, int clusters) {
  constexpr int kAttempts = 5;
  cv::theRNG() = cv::RNG(1);
  cv::Mat members;
  cv::Mat centres;
  cv::kmeans(AsMatrix(values, values.size() / features), clusters, members,
             {cv::TermCriteria::MAX_ITER | cv::TermCriteria::EPS, 100, 1e-3}, kAttempts, cv::KMEANS_PP_CENTERS,
             centres);
  std::vector<std::vector<double>> found;
  for (int cluster = 0; cluster < clusters; ++cluster)
    found.emplace_back(centres.ptr<float>(cluster), centres.ptr<float>(cluster) + features);
  return found;
}

std::vector<double> Solve(std::span<const double> matrix, std::span<const double> right) {
  cv::Mat1d solution;
  cv::solve(AsMatrix(matrix, right.size()), AsMatrix(right, right.size()), solution, cv::DECOMP_CHOLESKY);
  return {solution.begin(), solution.end()};
}

}  // namespace

extern "C" const OpenCvModule kSlidemillOpenCv{GrowForest, FindCentres, Solve, Align};

}  // namespace slidemill
