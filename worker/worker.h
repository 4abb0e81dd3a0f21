// Takes the manager's orders and reports on them.
#pragma once

#include "transport/post.h"
#include "worker/resources.h"

namespace slidemill {

// Returns true once it is dismissed or has told why it cannot start, and false if the manager has stopped answering.
bool RunWorker(Post& post, const Resources& resources);

}  // namespace slidemill
