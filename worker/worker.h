// Takes the manager's orders and reports on them.
#pragma once

#include <functional>

#include "transport/mailbox.h"
#include "worker/resources.h"

namespace slidemill {

// It gives an empty text until this rank is asked to stop.
using StopReason = std::function<std::string()>;

// Returns true once it is shut down or has told why it cannot start, and false if the manager has stopped answering.
bool RunWorker(Mailbox& mailbox, const Resources& resources, const StopReason& stop_reason);

}  // namespace slidemill
