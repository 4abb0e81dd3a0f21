// Rank 0's loop: it feeds the manager with reports and the time, and keeps slides.csv and run.json current.
#pragma once

#include "manager/run_record.h"
#include "transport/post.h"

namespace slidemill {

struct JobEnd {
  RunStatus status;
  bool all_ranks_left = false;  // if not, waiting for them would never end
};

// Runs until every slide has ended or the job is stopped, and then dismisses the workers.
// `show` is called a few times a second.
JobEnd Supervise(Post& post, const Commission& commission,
                 const std::function<void(const Progress&, double seconds)>& show);

}  // namespace slidemill
