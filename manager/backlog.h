// The waiting tasks of one pass of a slide. Each worker takes them from a stretch of its own, so that its tiles are
// neighbours, which share the decoding of their overlap. A worker without one gets the later half of the longest.
// Loose tasks are in no stretch: once the stretches are used up, they go in their order to whoever asks.
#pragma once

#include <vector>

namespace slidemill {

class Backlog {
 public:
  Backlog() = default;
  // The last `loose` of the indices are loose.
  explicit Backlog(std::vector<int> indices, int loose = 0);

  int size() const { return size_; }
  bool empty() const { return size_ == 0; }
  // Whether some tasks are in no worker's stretch: all at first, and later those that were put back.
  bool HasUnclaimed() const { return !stretches_.empty() && stretches_.back().worker == kNobody; }
  // What each worker would have left to do if one more joined in.
  double ShareOfNewcomer() const { return size_ / (static_cast<double>(stretches_.size()) + 1); }

  // The backlog must not be empty.
  int Take(int worker);
  // The task is the next to be taken.
  void PutBack(int index);

 private:
  static constexpr int kNobody = -1;

  struct Stretch {
    int length() const { return end - first; }

    int worker;
    int first;  // in `indices_`
    int end;
  };

  std::vector<Stretch>::iterator StretchFor(int worker);

  std::vector<int> indices_;
  std::vector<Stretch> stretches_;  // None is empty, and the unclaimed ones come last.
  int next_loose_ = 0;              // in `indices_`
  int size_ = 0;
};

}  // namespace slidemill
