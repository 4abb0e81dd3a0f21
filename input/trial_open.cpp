#include "input/trial_open.h"

#include <fcntl.h>
#include <openslide.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>

namespace slidemill {
namespace {

Path trial_program;

constexpr std::array kCrashSignals{SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL, SIGTRAP};

// The child's status, or zero if none could be started. What it prints is dropped.
int RunTrial(const Path& path) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  const std::array<const char*, 4> words{trial_program.c_str(), kTrialOpenFlag.data(), path.c_str(), nullptr};
  pid_t child = 0;
  const int error = posix_spawn(&child, words[0], &actions, nullptr, const_cast<char* const*>(words.data()), environ);
  posix_spawn_file_actions_destroy(&actions);
  int status = 0;
  while (error == 0 && waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return status;
}

}  // namespace

void SetTrialOpenProgram(Path program) { trial_program = std::move(program); }

void TryToOpen(const Path& path) {
  const rlimit no_core_file{};
  setrlimit(RLIMIT_CORE, &no_core_file);
  for (const int number : kCrashSignals) std::signal(number, SIG_DFL);  // a library's handler would hide the crash
  if (openslide_t* slide = openslide_open(path.c_str())) openslide_close(slide);
}

// A signal that stops the whole job reaches the child too, and is not the file's fault.
void CheckOpensWithoutCrash(const Path& path) {
  if (trial_program.empty()) return;
  const int status = RunTrial(path);
  if (WIFSIGNALED(status) && std::ranges::count(kCrashSignals, WTERMSIG(status)) > 0) {
    throw SlideError("OpenSlide {} crashes on this file; export it as OME-TIFF", openslide_get_version());
  }
}

}  // namespace slidemill
