#include <algorithm>
#include <array>

#include "core/embedded_text.h"
#include "ops/network/model_file.h"

namespace slidemill {

std::string_view BuiltInModel(std::string_view name) {
  using namespace std::string_view_literals;
  static constexpr std::array kModels{
#include "built_in_models.inc"
  };
  const auto* found = std::ranges::find(kModels, name, &EmbeddedText::name);
  return found != kModels.end() ? found->text : "";
}

}  // namespace slidemill
