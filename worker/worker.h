// Takes the manager's orders and reports on them.
#pragma once

#include <functional>

#include "transport/mailbox.h"
#include "worker/resources.h"

namespace slidemill {

// Gives an empty text until this rank is asked to stop.
using StopReason = std::function<std::string()>;

enum class WorkerEnd : uint8_t {
  kServed,
  kNoJob,  // The manager has none, or this worker has told it why it cannot start.
  kManagerIsSilent,
};

WorkerEnd RunWorker(Mailbox& mailbox, const Resources& resources, const StopReason& stop_reason);

}  // namespace slidemill
