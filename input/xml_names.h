// Finds the elements of XML by name, whatever the prefix of their namespace.
#pragma once

#include <algorithm>
#include <pugixml.hpp>
#include <string_view>
#include <vector>

namespace slidemill {

// `item` is a node or an attribute.
bool IsNamed(const auto& item, std::string_view wanted) {
  const std::string_view name = item.name();
  return name.substr(name.rfind(':') + 1) == wanted;
}

inline pugi::xml_node ChildNamed(pugi::xml_node parent, std::string_view name) {
  return parent.find_child([name](pugi::xml_node child) { return IsNamed(child, name); });
}

inline std::vector<pugi::xml_node> ChildrenNamed(pugi::xml_node parent, std::string_view name) {
  std::vector<pugi::xml_node> children;
  std::ranges::copy_if(parent.children(), std::back_inserter(children),
                       [&](pugi::xml_node child) { return IsNamed(child, name); });
  return children;
}

}  // namespace slidemill
