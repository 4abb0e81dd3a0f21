#include "results/folders.h"

namespace slidemill {

void JobFolder::CheckHeldBy(std::string_view token) const try {
  if (ReadIfPresent(Lock()) != token) throw OutputError("{} was removed or replaced while the job ran", path.string());
} catch (const SlideError& error) {
  throw OutputError("{}", error.what());
}

}  // namespace slidemill
