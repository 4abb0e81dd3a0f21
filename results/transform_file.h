// ID.transform.json, in which `register` keeps a section's map. docs/reference/serial-sections.md describes it.
#pragma once

#include "core/file.h"
#include "objects/transform.h"

namespace slidemill {

inline constexpr std::string_view kTransformSuffix = ".transform.json";

struct StoredTransform {
  Transform map;
  std::string reference;  // the id of the block's reference
  double error_um = 0;
  std::string message;
  std::string inputs;  // a hash of all that it was made from
};

std::string EncodeTransform(const StoredTransform& transform);

// Throws SlideError.
StoredTransform LoadTransform(const Path& path);

}  // namespace slidemill
