// All that slidemill needs of MPI. It is a module of its own, so that the program starts where there is no MPI.
#pragma once

#include <memory>
#include <string>

#include "transport/communicator.h"

namespace slidemill {

struct MpiModule {
  std::unique_ptr<Communicator> (*start)();  // Throws std::runtime_error.
  std::string (*name)();
};

}  // namespace slidemill
