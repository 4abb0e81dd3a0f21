#include "worker/resources.h"

#include <fmt/core.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <limits>

#include "core/text.h"
#include "scheduler/scheduler.h"

namespace slidemill {
namespace {

constexpr int64_t kProgramBytes = 64 << 20;  // libraries, open slides and assembly
constexpr double kShareOfMemory = 0.8;       // the rest is for the page cache
constexpr double kUnlimited = std::numeric_limits<double>::infinity();

std::string FirstLine(const std::filesystem::path& path) {
  std::string line;
  std::getline(std::ifstream(path), line);
  return line;
}

double Variable(const char* name) {
  const double value = NumberInEnvironment(name).value_or(0);
  return value > 0 ? value : kUnlimited;
}

struct Limits {
  double memory = kUnlimited;
  double cores = kUnlimited;

  static void Tighten(double& limit, std::string_view text, double unit = 1) {
    const double value = ParseNumber(text).value_or(0) / unit;
    if (value > 0) limit = std::min(limit, value);
  }

  // Version 2's files, and then version 1's.
  void ReadGroup(const std::filesystem::path& group) {
    Tighten(memory, FirstLine(group / "memory.max"));
    const std::string quota = FirstLine(group / "cpu.max");
    Tighten(cores, Split(quota, ' ').front(), ParseNumber(Split(quota, ' ').back()).value_or(1));
    Tighten(memory, FirstLine(group / "memory.limit_in_bytes"));
    Tighten(cores, FirstLine(group / "cpu.cfs_quota_us"),
            ParseNumber(FirstLine(group / "cpu.cfs_period_us")).value_or(1));
  }
};

// The tightest of this process's groups and of those above them.
Limits CgroupLimits() {
  Limits limits;
  std::ifstream memberships("/proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {
    const std::vector<std::string_view> fields = Split(line, ':');  // number, controllers, path
    if (fields.size() < 3) continue;
    std::filesystem::path group = std::filesystem::path("/sys/fs/cgroup") / fields[1];
    for (const std::string_view name : Split(fields[2], '/')) limits.ReadGroup(group /= name);
  }
  return limits;
}

int Users(const std::vector<std::string>& node, size_t core) {
  return static_cast<int>(std::ranges::count_if(node, [core](const std::string& cores) { return cores[core] == '1'; }));
}

}  // namespace

int64_t Resources::MemoryForWork() const { return memory - kProgramBytes; }

bool Resources::Holds(int64_t bytes_per_tile) const { return MemoryForWork() >= bytes_per_tile; }

int Resources::Window(int64_t bytes_per_tile) const {
  const int64_t wanted = threads + Scheduler::kTilesPerAccelerator * std::ssize(accelerators);
  return static_cast<int>(std::clamp<int64_t>(MemoryForWork() / bytes_per_tile, 1, wanted));
}

int64_t Resources::Spare(int64_t bytes_per_tile) const {
  return std::max<int64_t>(0, MemoryForWork() - Window(bytes_per_tile) * bytes_per_tile);
}

std::string AllowedCores() {
  cpu_set_t allowed;
  CPU_ZERO(&allowed);
  const bool is_known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
  std::string cores;
  for (int core = 0; core < CPU_SETSIZE; ++core) cores += !is_known || CPU_ISSET(core, &allowed) ? '1' : '0';
  return cores;
}

int ShareOfCores(const std::string& own, const std::vector<std::string>& node) {
  double share = 0;
  for (size_t core = 0; core < own.size(); ++core) {
    if (own[core] == '1') share += 1.0 / std::max(1, Users(node, core));
  }
  return std::max(1, static_cast<int>(share + 1e-6));
}

Resources ShareOfNode(const std::vector<std::string>& node) {
  const auto ranks = static_cast<double>(node.size());
  const Limits cgroup = CgroupLimits();
  const double allotted_cores = std::min(std::ceil(cgroup.cores), Variable("SLURM_CPUS_ON_NODE")) / ranks;
  const double cores =
      std::min({1.0 * ShareOfCores(AllowedCores(), node), allotted_cores, Variable("SLURM_CPUS_PER_TASK")});

  const double installed = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  const double slurm_megabytes =
      std::min(Variable("SLURM_MEM_PER_NODE"), Variable("SLURM_MEM_PER_CPU") * Variable("SLURM_CPUS_ON_NODE"));
  const double memory = std::min({installed, cgroup.memory, slurm_megabytes * (1 << 20)}) / ranks;
  return {std::max(1, static_cast<int>(cores)), static_cast<int64_t>(kShareOfMemory * memory)};
}

// Under SLURM the rest of the node may well be somebody else's.
std::string DescribeIdleCores(const std::vector<std::string>& node) {
  int used = 0;
  for (size_t core = 0; core < node[0].size(); ++core) used += Users(node, core) > 0 ? 1 : 0;
  const double available = std::min(
      {static_cast<double>(sysconf(_SC_NPROCESSORS_ONLN)), CgroupLimits().cores, Variable("SLURM_CPUS_ON_NODE")});
  if (2 * used > available) return {};
  return fmt::format(
      "the launcher has bound the ranks to {} of this node's {} cores; `mpirun --bind-to none` frees the rest", used,
      available);
}

}  // namespace slidemill
