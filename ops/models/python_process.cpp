#include "ops/models/python_process.h"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <vector>

#include "core/bytes.h"
#include "core/embedded_text.h"

namespace slidemill {
namespace {

constexpr std::array kHostScript{
#include "model_host.inc"
};
constexpr int kConnectionInChild = 3;

std::string default_python = "python3";

bool SendAll(int socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return false;
    bytes.remove_prefix(std::max<ssize_t>(sent, 0));
  }
  return true;
}

bool ReceiveAll(int socket, std::span<char> bytes) {
  while (!bytes.empty()) {
    const ssize_t received = recv(socket, bytes.data(), bytes.size(), 0);
    if (received == 0 || (received < 0 && errno != EINTR)) return false;
    bytes = bytes.subspan(std::max<ssize_t>(received, 0));
  }
  return true;
}

Descriptor FileInMemory(std::string_view text) {
  Descriptor file(memfd_create("slidemill", MFD_CLOEXEC));
  if (pwrite(file.get(), text.data(), text.size(), 0) == std::ssize(text)) return file;
  throw SlideError("Python cannot be started: {}", DescribeErrno());
}

// The script is its input, and what it prints joins our messages. The signals that stop a job stay blocked until it
// can handle them.
pid_t StartHost(int connection, int threads) {
  const char* python = ChosenPython();
  const Descriptor script = FileInMemory(kHostScript[0].text);
  const std::string thread_count = fmt::format("OMP_NUM_THREADS={}", threads);
  std::vector<const char*> environment;
  for (char** variable = environ; *variable != nullptr; ++variable) environment.push_back(*variable);
  if (std::getenv("OMP_NUM_THREADS") == nullptr) environment.push_back(thread_count.c_str());
  environment.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, script.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, connection, kConnectionInChild);
  sigset_t stops;
  sigemptyset(&stops);
  for (const int number : {SIGINT, SIGTERM, SIGUSR1}) sigaddset(&stops, number);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &stops);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

  const std::array<const char*, 4> words{python, "-B", "-", nullptr};
  pid_t child = 0;
  const int error = posix_spawnp(&child, python, &actions, &attributes, const_cast<char* const*>(words.data()),
                                 const_cast<char* const*>(environment.data()));
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error == 0) return child;
  throw SlideError("{} cannot be started: {}; set SLIDEMILL_PYTHON to the Python that has your model's packages",
                   python, std::strerror(error));
}

}  // namespace

void SetDefaultPython(std::string program) { default_python = std::move(program); }

const char* ChosenPython() {
  const char* chosen = std::getenv("SLIDEMILL_PYTHON");
  return chosen != nullptr && *chosen != 0 ? chosen : default_python.c_str();
}

PythonProcess::PythonProcess(int threads) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw SlideError("Python cannot be started: {}", DescribeErrno());
  }
  connection_ = Descriptor(ends[0]);
  const Descriptor far_end(ends[1]);
  id_ = StartHost(far_end.get(), threads);
}

PythonProcess::~PythonProcess() {
  if (id_ != 0) DescribeEnd();
}

std::optional<std::string> PythonProcess::Ask(std::string_view request, std::string_view pixels) {
  const int socket = connection_.get();
  for (const std::string_view message : {request, pixels}) {
    if (!SendAll(socket, BytesOf(uint64_t{message.size()})) || !SendAll(socket, message)) return std::nullopt;
  }
  uint64_t size = 0;
  if (!ReceiveAll(socket, {reinterpret_cast<char*>(&size), sizeof size})) return std::nullopt;
  std::string answer(size, '\0');
  if (!ReceiveAll(socket, answer)) return std::nullopt;
  return answer;
}

void PythonProcess::HangUp() const { shutdown(connection_.get(), SHUT_RDWR); }

// A process that has closed its connection by ending already has its status, which the signal does not change.
std::string PythonProcess::DescribeEnd() {
  const pid_t id = std::exchange(id_, 0);
  kill(id, SIGKILL);
  int status = 0;
  while (waitpid(id, &status, 0) < 0 && errno == EINTR) continue;
  if (!WIFSIGNALED(status)) return fmt::format("has ended with the code {}", WEXITSTATUS(status));
  return fmt::format("was killed by signal {} ({}){}", WTERMSIG(status), strsignal(WTERMSIG(status)),
                     WTERMSIG(status) == SIGKILL ? "; if memory ran out, give the step a smaller `patch`" : "");
}

}  // namespace slidemill
