// Values by name, in the order in which they were added. It is for a few dozen at most.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

namespace slidemill {

template <class T>
struct Named : std::vector<std::pair<std::string, T>> {
  using Entry = std::pair<std::string, T>;
  using std::vector<Entry>::vector;

  const T* Find(std::string_view name) const {
    const auto found = std::ranges::find(*this, name, &Entry::first);
    return found != this->end() ? &found->second : nullptr;
  }
  bool contains(std::string_view name) const { return Find(name) != nullptr; }

  // Adds the name if it is new.
  T& operator[](std::string_view name) {
    const auto found = std::ranges::find(*this, name, &Entry::first);
    return (found != this->end() ? *found : this->emplace_back(name, T())).second;
  }
  void Update(const Named& other) {
    for (const auto& [name, value] : other) (*this)[name] = value;
  }
  void EraseIf(const auto& holds) {
    this->erase(std::remove_if(this->begin(), this->end(), [&](const Entry& one) { return holds(one.second); }),
                this->end());
  }
};

}  // namespace slidemill
