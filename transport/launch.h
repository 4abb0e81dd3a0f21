// The communicator of a program that an MPI launcher has started. Only JoinMpi loads MPI.
#pragma once

#include <memory>

#include "transport/communicator.h"

namespace slidemill {

// This process's rank as its launcher gives it, or nothing if no launcher started it.
std::optional<int> RankFromLauncher();

// Starts MPI. Without a launcher it gives null, and MPI is never started. Throws UsageError, in every
// process, if the launcher belongs to another MPI.
std::unique_ptr<Communicator> JoinMpi();

}  // namespace slidemill
