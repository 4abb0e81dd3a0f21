// A rank's share of its node.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kernels/device/choice.h"

namespace slidemill {

struct Resources {
  int threads = 1;
  int64_t memory = 0;  // bytes
  Accelerators accelerators;
  bool cores_take_operations = true;
  std::vector<std::string> warnings;  // about devices that it goes without; each goes on from "rank N"
  std::string instruction_set;

  // What the program itself leaves.
  int64_t MemoryForWork() const;
  // Whether one tile of this many bytes fits beside the program itself.
  bool Holds(int64_t bytes_per_tile) const;
  // How many tiles to work on at once: one per thread and several per accelerator, as far as memory allows,
  // and at least one.
  int Window(int64_t bytes_per_tile) const;
  // The memory that such a window leaves.
  int64_t Spare(int64_t bytes_per_tile) const;
};

// The cores that this process may use, as a string of '0' and '1' of a fixed length.
std::string AllowedCores();

// `own` is this rank's AllowedCores(), and `node` holds those of all ranks on the node. A core counts for each
// of its users in part.
int ShareOfCores(const std::string& own, const std::vector<std::string>& node);

// The rank's share of those cores, and the memory, as far as the machine, the cgroup and SLURM allow.
Resources ShareOfNode(const std::vector<std::string>& node);

// The cores of a process that has its node to itself.
inline int CoresOfProcess() { return ShareOfNode({AllowedCores()}).threads; }

// A warning if a launcher has bound the ranks to half of the node or less, else an empty text.
std::string DescribeIdleCores(const std::vector<std::string>& node);

}  // namespace slidemill
