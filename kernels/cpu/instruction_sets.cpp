#include "kernels/cpu/instruction_sets.h"

#include <hwy/targets.h>

#include "core/error.h"
#include "core/text.h"

namespace slidemill::cpu {
namespace {

std::string NameOf(int64_t target) { return Lowercase(hwy::TargetName(target)); }

const std::vector<int64_t>& Targets() {
  static const std::vector<int64_t> kTargets = hwy::SupportedAndGeneratedTargets();
  return kTargets;
}

struct Choice {
  explicit Choice(int64_t chosen) : target(chosen) {
    hwy::ChosenTarget table;
    table.Update(target);
    index = table.GetIndex();
  }

  int64_t target;
  size_t index = 0;
};

Choice& Current() {
  static Choice choice(Targets().front());
  return choice;
}

}  // namespace

std::vector<std::string> InstructionSets() {
  std::vector<std::string> names;
  for (const int64_t target : Targets()) names.push_back(NameOf(target));
  return names;
}

std::string CurrentInstructionSet() { return NameOf(Current().target); }

void UseInstructionSet(const std::string& name) {
  for (const int64_t target : Targets()) {
    if (NameOf(target) == name) {
      Current() = Choice(target);
      return;
    }
  }
  throw UsageError("this machine has no instruction set \"{}\"; {}", name, Suggest(name, InstructionSets()));
}

size_t DispatchIndex() { return Current().index; }

}  // namespace slidemill::cpu
