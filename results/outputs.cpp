#include "results/outputs.h"

namespace slidemill {

void SlideFolder::RemoveScaffolding() const {
  DraftFile::RemoveLeftovers(path);
  Remove(Journal());
}

// The summary and the journal go last, because they are what tells a later run that the rest is ours.
void SlideFolder::Clear() const {
  for (const OutputKind& kind : kOutputKinds) Remove(DataFile(kind.output));
  Remove(Overview());
  Remove(ReportPart());
  RemoveScaffolding();
  Remove(Summary());
  std::error_code not_empty;
  std::filesystem::remove(path, not_empty);
}

}  // namespace slidemill
