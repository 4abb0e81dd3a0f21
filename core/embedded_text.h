// A file that cmake/embed_texts.cmake has compiled in.
#pragma once

#include <string_view>

namespace slidemill {

// The tables give each text its length with this, since the compiler would give up counting a long one.
using namespace std::string_view_literals;

struct EmbeddedText {
  std::string_view name;
  std::string_view text;
};

}  // namespace slidemill
