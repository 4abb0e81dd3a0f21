// Weak scaling of the real manager in simulated time. Nothing here runs on a cluster.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <map>
#include <random>

#include "bench/idle_cohort.h"
#include "manager/manager.h"

namespace slidemill {
namespace {

constexpr int kCoresPerNode = 16;
constexpr double kTilesPerNode = 68'284.0 / 192;  // as in the paper

// The defaults are measured on dense tissue with --write parquet, but for the file system's, which are assumed.
struct Costs {
  double tile = 0.45;             // seconds of a core
  double survey = 0.002;          // seconds per tile of the slide
  double assembly = 0.08;         // seconds per tile of the slide, for each data file
  double message = 4e-6;          // seconds of the manager's time for each report
  double latency = 2e-3;          // seconds each way: the longest nap between two polls
  double slide_megabytes = 5;     // per tile
  double record_megabytes = 5.9;  // per tile
  double file_megabytes = 3.8;    // per tile, of each data file
  int files = 1;
  double node_gigabytes = 2;     // per second, between a node and the file system
  double total_gigabytes = 400;  // per second, of the file system
};

class Simulation {
 public:
  Simulation(int nodes, const Costs& costs)
      : costs_(costs),
        tasks_on_node_(nodes),
        cohort_(static_cast<int>(std::lround(nodes * kTilesPerNode)), costs.files),
        graph_(cohort_, IdlePasses(), crashes_, {}),
        manager_(graph_, nodes, 30, 0, [this](int node, const Order& order) { Work(node, std::get<Task>(order)); }) {
    for (int node = 0; node < nodes; ++node) arrivals_.emplace(0, std::pair(node, Hello{.window = kCoresPerNode}));
  }

  // The manager takes one report at a time.
  double Run() {
    while (!graph_.IsDone()) {
      const auto arrival = arrivals_.extract(arrivals_.begin());
      now_ = std::max(now_, arrival.key()) + costs_.message;
      busy_ += costs_.message;
      const auto& [node, report] = arrival.mapped();
      if (std::holds_alternative<Outcome>(report)) --tasks_on_node_[node];
      manager_.Handle(node, report, now_);
    }
    return now_;
  }

  int tiles() const { return cohort_.tiles; }
  double ManagerLoad() const { return busy_ / now_; }

 private:
  // A task shares the bandwidth with all that are under way when it starts, as if each used its share all the time.
  double SecondsFor(int node, const Task& task) {
    const double everywhere = static_cast<double>(arrivals_.size()) + 1;
    const double megabytes_per_second =
        1000 * std::min(costs_.node_gigabytes / tasks_on_node_[node], costs_.total_gigabytes / everywhere);
    const double tiles = cohort_.TilesOf(task.slide);
    const double jitter = std::uniform_real_distribution(0.8, 1.2)(random_);
    switch (task.pass) {
      case kSurveyPass:
        return tiles * costs_.survey * jitter;
      case kTilePass:
        return costs_.tile / kStagesPerTile * jitter +
               (task.stage == 0 ? costs_.slide_megabytes : costs_.record_megabytes) / megabytes_per_second;
      case kAssemblePass:  // Each file reads all records.
        return tiles *
               (costs_.assembly * jitter + (costs_.record_megabytes + costs_.file_megabytes) / megabytes_per_second);
      default:
        return tiles * costs_.survey;
    }
  }

  void Work(int node, const Task& task) {
    ++tasks_on_node_[node];
    arrivals_.emplace(now_ + 2 * costs_.latency + SecondsFor(node, task), std::pair(node, cohort_.Answer(task)));
  }

  Costs costs_;
  std::vector<int> tasks_on_node_;
  std::mt19937 random_;
  double now_ = 0;
  double busy_ = 0;
  std::multimap<double, std::pair<int, Report>> arrivals_;
  IdleCohort cohort_;
  CrashCounts crashes_;
  TaskGraph graph_;
  Manager manager_;
};

}  // namespace
}  // namespace slidemill

int main(int argc, char** argv) try {
  using namespace slidemill;
  Costs costs;
  CLI::App app("Weak scaling of the real manager in simulated time");
  app.option_defaults()->always_capture_default();
  app.add_option("--tile", costs.tile, "Seconds of a core for a tile");
  app.add_option("--message", costs.message, "Seconds of the manager's time for a report");
  app.add_option("--record", costs.record_megabytes, "Megabytes of the journal for a tile");
  app.add_option("--files", costs.files, "Data files for each slide");
  app.add_option("--file", costs.file_megabytes, "Megabytes of each data file for a tile");
  app.add_option("--assembly", costs.assembly, "Seconds of a core that each data file takes for a tile");
  app.add_option("--node-bandwidth", costs.node_gigabytes, "GB/s between a node and the file system");
  app.add_option("--total-bandwidth", costs.total_gigabytes, "GB/s of the file system");
  CLI11_PARSE(app, argc, argv);

  fmt::print("SIMULATED, for nodes of {} cores; assumes {} GB/s a node and {} GB/s in all\n", kCoresPerNode,
             costs.node_gigabytes, costs.total_gigabytes);
  fmt::print("{:>6} {:>8} {:>8} {:>11} {:>13}\n", "nodes", "tiles", "seconds", "efficiency", "manager load");
  double on_four = 0;
  for (const int nodes : {4, 16, 64, 192, 500, 1000, 2000, 3000, 4000, 8000}) {
    Simulation simulation(nodes, costs);
    const double seconds = simulation.Run();
    if (nodes == 4) on_four = seconds;
    fmt::print("{:6} {:8} {:8.1f} {:10.0f}% {:12.0f}%\n", nodes, simulation.tiles(), seconds, 100 * on_four / seconds,
               100 * simulation.ManagerLoad());
  }
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
