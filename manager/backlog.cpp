#include "manager/backlog.h"

#include <algorithm>
#include <utility>

namespace slidemill {

Backlog::Backlog(std::vector<int> indices, int loose)
    : indices_(std::move(indices)), size_(static_cast<int>(indices_.size())) {
  next_loose_ = size_ - loose;
  if (next_loose_ > 0) stretches_.push_back({kNobody, 0, next_loose_});
}

int Backlog::Take(int worker) {
  --size_;
  if (stretches_.empty()) return indices_[next_loose_++];
  const auto stretch = StretchFor(worker);
  stretch->worker = worker;
  const int index = indices_[stretch->first++];
  if (stretch->length() == 0) stretches_.erase(stretch);
  return index;
}

void Backlog::PutBack(int index) {
  const int end = static_cast<int>(indices_.size());
  indices_.push_back(index);
  stretches_.push_back({kNobody, end, end + 1});
  ++size_;
}

std::vector<Backlog::Stretch>::iterator Backlog::StretchFor(int worker) {
  if (HasUnclaimed()) return stretches_.end() - 1;
  if (const auto own = std::ranges::find(stretches_, worker, &Stretch::worker); own != stretches_.end()) return own;
  const auto longest = std::ranges::max_element(stretches_, {}, &Stretch::length);
  if (longest->length() == 1) return longest;
  const int middle = longest->first + longest->length() / 2;
  const Stretch later{worker, middle, std::exchange(longest->end, middle)};
  return stretches_.insert(stretches_.end(), later);
}

}  // namespace slidemill
