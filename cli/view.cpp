// `slidemill view`
#include <spawn.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>

#include "cli/commands.h"
#include "cli/stop_signal.h"
#include "viewer/viewer.h"

namespace slidemill {
namespace {

// Other users can read a command's arguments, so the browser gets a private page that leads on to the token's URL.
void OpenBrowser(const std::string& url, const Path& folder) {
  const bool has_screen = std::getenv("DISPLAY") != nullptr || std::getenv("WAYLAND_DISPLAY") != nullptr;
  if (!has_screen || std::getenv("SSH_CONNECTION") != nullptr) return;
  if (mkdir(folder.c_str(), 0700) != 0) return;
  const Path page = folder / "slidemill.html";
  PublishFile(page, fmt::format(R"(<!doctype html><meta http-equiv="refresh" content="0; url={}">)", url));
  const std::array<const char*, 3> words{"xdg-open", page.c_str(), nullptr};
  pid_t child = 0;
  posix_spawnp(&child, words[0], nullptr, nullptr, const_cast<char* const*>(words.data()), environ);
}

}  // namespace

int ViewCommand(const std::vector<std::string>& outs, int port, bool opens_browser) {
  CatchStopSignals();
  std::signal(SIGPIPE, SIG_IGN);  // A browser drops the requests for tiles that it no longer needs.
  const Viewer viewer(outs, port);
  fmt::print("{}\n", viewer.Url());
  std::fflush(stdout);
  log::Info("from another computer, first run `ssh -L {0}:127.0.0.1:{0} HOST` there. Ctrl-C ends the viewer",
            viewer.port());
  const ScratchFolder scratch;
  if (opens_browser) OpenBrowser(viewer.Url(), scratch.path);
  while (StopSignal() == nullptr) std::this_thread::sleep_for(std::chrono::milliseconds(100));
  return kExitDone;
}

}  // namespace slidemill
