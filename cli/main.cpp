#include <malloc.h>

#include <cstdio>
#include <cstdlib>

#include "cli/commands.h"
#include "cli/console.h"
#include "input/trial_open.h"
#include "transport/launch.h"

namespace slidemill {
namespace {

// Each tile's runs and text are freed and made again. Left alone, glibc would hand that memory back every time.
void KeepFreedMemory() {
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 128 << 20);
}

// GCC's OpenMP reads its settings once, before main. It is linked statically so that this comes earlier still.
// Left alone, its threads spin while they wait, which on a busy machine takes the core from the thread that they wait
// for. And a cluster's settings for binding would pin the main thread, and so all of ours, to one core.
[[gnu::constructor(101)]] void SetUpOpenMp() {
  for (const char* name : {"OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY", "GOMP_SPINCOUNT"}) unsetenv(name);
  setenv("OMP_WAIT_POLICY", "passive", 1);
}

}  // namespace
}  // namespace slidemill

int main(int argc, char** argv) {
  using namespace slidemill;
  if (argc == 3 && argv[1] == kTrialOpenFlag) {
    TryToOpen(argv[2]);
    std::_Exit(kExitDone);
  }
  SetTrialOpenProgram("/proc/self/exe");
  KeepFreedMemory();
  const log::Scope messages(console::Write);
  const bool is_rank_0 = RankFromLauncher().value_or(0) == 0;
  try {
    const int exit_code = Dispatch(argc, argv, is_rank_0);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
      throw OutputError("the standard output cannot be written");
    return exit_code;
  } catch (const UsageError& error) {
    if (!is_rank_0) return kExitDone;
    log::Error("{}", error.what());
    return kExitBadUsage;
  } catch (const std::exception& error) {
    log::Error("{}", error.what());
    return kExitSlideFailed;
  }
}
