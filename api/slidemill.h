// The slidemill library: start a job, analyse pixels in memory, and open results. docs/programmers/library.md shows
// how.
//
// It installs no signal handler, prints nothing, starts no MPI and never ends the process. Mistakes are thrown as the
// errors of core/error.h.
#pragma once

#include "api/job.h"
#include "api/microarray.h"
#include "api/pixels.h"
#include "api/registration.h"
#include "api/results.h"
#include "api/study.h"
#include "core/error.h"
#include "core/version.h"
