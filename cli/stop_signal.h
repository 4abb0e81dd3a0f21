// USR1, TERM and INT ask the job to stop in good order.
#pragma once

namespace slidemill {

void CatchStopSignals();

// The name of the signal that has come, such as "SIGTERM", or null.
const char* StopSignal();

}  // namespace slidemill
