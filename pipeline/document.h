// YAML as a plain tree in which every node knows where it was written. yaml-cpp stays behind this header.
#pragma once

#include <string>
#include <vector>

#include "core/error.h"

namespace slidemill {

struct Node {
  enum class Shape { kScalar, kList, kMap };

  Shape shape = Shape::kScalar;
  std::string place;           // "nuclei.yaml:12"
  std::string key;             // if it is an entry of a map
  std::string scalar;          // empty for a null
  std::vector<Node> children;  // a list's items, or a map's entries

  const Node* Find(std::string_view wanted) const;
  Node* Find(std::string_view wanted);
  // Adds an entry to a map, or replaces the one with its key.
  void Put(Node entry);

  template <class... Args>
  [[noreturn]] void Fail(fmt::format_string<Args...> format, Args&&... args) const {
    throw UsageError("{}: {}", place, fmt::format(format, std::forward<Args>(args)...));
  }

  // The accessors fail with a message that calls the node `what`.
  const std::string& Scalar(std::string_view what) const;
  const std::vector<Node>& Items(std::string_view what) const;
  void ExpectMap(std::string_view what) const;
  void ExpectKeys(std::string_view what, const std::vector<std::string>& known) const;
  const Node& Require(std::string_view what, std::string_view wanted) const;
};

// Places read "name:line", or just "name" without `numbered`. Throws UsageError.
Node ParseYaml(const std::string& text, const std::string& name, bool numbered = true);

}  // namespace slidemill
