// Which vector instructions the kernels use. It is decided at run time, since a cluster's nodes differ.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace slidemill::cpu {

// The sets that this program was built for and this processor has, best first, such as "avx2".
std::vector<std::string> InstructionSets();
std::string CurrentInstructionSet();

// Holds the kernels to one of InstructionSets(). No kernel may be running. Throws UsageError.
void UseInstructionSet(const std::string& name);

// The current set's place in a table of Highway's targets.
size_t DispatchIndex();

}  // namespace slidemill::cpu
