// A file that cmake/embed_texts.cmake has compiled in.
#pragma once

#include <string_view>

namespace slidemill {

struct EmbeddedText {
  std::string_view name;
  std::string_view text;
};

}  // namespace slidemill
