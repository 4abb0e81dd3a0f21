// Weak scaling of the real manager in simulated time. Nothing here runs on a cluster.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <deque>
#include <map>
#include <random>

#include "bench/idle_cohort.h"
#include "manager/manager.h"

namespace slidemill {
namespace {

constexpr int kCoresPerNode = 16;
constexpr double kTilesPerNode = 68'284.0 / 192;  // as in the paper
constexpr double kSecondsToFinish = 0.4;
constexpr size_t kSlidesKeptOpen = 3;  // as in a worker

// The defaults are measured by bench/file_system.py on dense tissue with --write parquet. Those of the file system are
// assumed.
struct Costs {
  double tile = 0.376;             // seconds of a core
  double survey = 0.014;           // seconds per tile of the slide
  double assembly = 0.09;          // seconds per tile of the slide, for each data file
  double message = 4e-6;           // seconds of the manager's time for each report
  double latency = 2e-3;           // seconds each way: the longest nap between two polls
  double slide_megabytes = 9.98;   // per tile
  double record_megabytes = 3.87;  // per tile
  double record_reads = 1;         // for each data file; a summary of classes reads the records once more
  double file_megabytes = 5.63;    // per tile, of each data file
  int files = 1;
  double tile_operations = 6;     // on metadata, for each tile
  double slide_operations = 200;  // the same for each slide
  double open_operations = 33;    // the same for each further node that opens the slide
  double open_megabytes = 5.24;
  double node_gigabytes = 2;    // per second, between a node and the file system
  double total_gigabytes = 50;  // per second, of the file system
  double operations = 50'000;   // per second, of the server of metadata
  double round_trip = 5e-4;     // seconds, of one operation
};

// A server serves one request after the other.
struct Server {
  // Gives the time at which it is done with this one.
  double Serve(double now, double seconds) { return free_from = std::max(free_from, now) + seconds; }

  double free_from = 0;
};

class Simulation {
 public:
  Simulation(int nodes, const Costs& costs)
      : costs_(costs),
        links_(nodes),
        open_slides_(nodes),
        cohort_(static_cast<int>(std::lround(nodes * kTilesPerNode)), costs.files),
        graph_(cohort_, IdlePasses(), crashes_, {}),
        manager_(graph_, nodes, 30, 0, [this](int node, const Order& order) { Begin(node, std::get<Task>(order)); }) {
    for (int node = 0; node < nodes; ++node) events_.emplace(0, Work{node, Hello{.window = kCoresPerNode}});
  }

  // The manager takes one report at a time.
  double Run() {
    while (!graph_.IsDone()) {
      auto event = events_.extract(events_.begin());
      Work& work = event.mapped();
      if (work.rounds > 0) {
        event.key() = DoRound(work, event.key());
        events_.insert(std::move(event));
        continue;
      }
      now_ = std::max(now_, event.key()) + costs_.message;
      busy_ += costs_.message;
      manager_.Handle(work.node, work.report, now_);
    }
    return now_;
  }

  int tiles() const { return cohort_.tiles; }
  double TilesPerOpening() const { return 1.0 * tiles() / openings_; }
  double ManagerLoad() const { return busy_ / now_; }

 private:
  // In each round a task waits for the file system, and then computes. It never does both at once.
  struct Work {
    int node;
    Report report;
    int rounds = 0;
    double operations = 0;
    double megabytes = 0;
    double seconds = 0;
  };

  double DoRound(Work& work, double now) {
    --work.rounds;
    double ready = now + work.operations * costs_.round_trip;
    if (work.operations > 0) ready = std::max(ready, metadata_.Serve(now, work.operations / costs_.operations));
    if (work.megabytes > 0) {
      const double gigabytes = work.megabytes / 1000;
      ready += std::max(disks_.Serve(now, gigabytes / costs_.total_gigabytes),
                        links_[work.node].Serve(now, gigabytes / costs_.node_gigabytes)) -
               now;
    }
    return ready + work.seconds * std::uniform_real_distribution(0.8, 1.2)(random_);
  }

  // Returns whether the node has to open the slide.
  bool Use(int node, const std::string& slide) {
    std::deque<std::string>& open = open_slides_[node];
    const bool is_new = std::erase(open, slide) == 0;
    open.push_front(slide);
    if (open.size() > kSlidesKeptOpen) open.pop_back();
    return is_new;
  }

  void Begin(int node, const Task& task) {
    const int tiles = cohort_.TilesOf(task.slide);
    Work work{node, cohort_.Answer(task), 1};
    if (task.pass == kTilePass) {
      work.operations = costs_.tile_operations / kStagesPerTile;
      work.megabytes = task.stage == 0 ? costs_.slide_megabytes : costs_.record_megabytes;
      work.seconds = costs_.tile / kStagesPerTile;
    } else if (task.pass == kAssemblePass) {  // Each file reads all records.
      work.rounds = tiles;
      work.megabytes = costs_.record_reads * costs_.record_megabytes + costs_.file_megabytes;
      work.seconds = costs_.assembly;
    } else {
      work.operations = costs_.slide_operations / 2;
      work.seconds = task.pass == kSurveyPass ? tiles * costs_.survey : kSecondsToFinish;
    }
    if (task.stage == 0 && Use(node, task.slide.id)) {
      ++openings_;
      work.operations += costs_.open_operations / work.rounds;
      if (task.pass != kAssemblePass) work.megabytes += costs_.open_megabytes;  // Assembly needs no pixels.
    }
    events_.emplace(now_ + 2 * costs_.latency, std::move(work));
  }

  Costs costs_;
  std::vector<Server> links_;
  std::vector<std::deque<std::string>> open_slides_;  // by node, with the last one used first
  int openings_ = 0;
  Server disks_;
  Server metadata_;
  std::mt19937 random_;
  double now_ = 0;
  double busy_ = 0;
  std::multimap<double, Work> events_;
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
  app.add_option("--survey", costs.survey, "Seconds of a core that the survey takes for a tile");
  app.add_option("--slide", costs.slide_megabytes, "Megabytes of the slide for a tile");
  app.add_option("--record", costs.record_megabytes, "Megabytes of the journal for a tile");
  app.add_option("--reads", costs.record_reads, "How often the journal is read for each data file");
  app.add_option("--files", costs.files, "Data files for each slide");
  app.add_option("--file", costs.file_megabytes, "Megabytes of each data file for a tile");
  app.add_option("--assembly", costs.assembly, "Seconds of a core that each data file takes for a tile");
  app.add_option("--node-bandwidth", costs.node_gigabytes, "GB/s between a node and the file system");
  app.add_option("--total-bandwidth", costs.total_gigabytes, "GB/s of the file system");
  app.add_option("--tile-operations", costs.tile_operations, "Operations on metadata for a tile");
  app.add_option("--slide-operations", costs.slide_operations, "Operations on metadata for a slide");
  app.add_option("--open-operations", costs.open_operations, "Operations on metadata for a node that opens a slide");
  app.add_option("--open", costs.open_megabytes, "Megabytes that a node reads when it opens a slide");
  app.add_option("--operations", costs.operations, "Operations a second of the server of metadata");
  CLI11_PARSE(app, argc, argv);

  fmt::print("SIMULATED, for nodes of {} cores; assumes {} GB/s a node and {} GB/s in all\n", kCoresPerNode,
             costs.node_gigabytes, costs.total_gigabytes);
  fmt::print("{:>6} {:>8} {:>8} {:>11} {:>13} {:>17}\n", "nodes", "tiles", "seconds", "efficiency", "manager load",
             "tiles an opening");
  double on_four = 0;
  for (const int nodes : {4, 64, 192, 1000, 2000, 8000}) {
    Simulation simulation(nodes, costs);
    const double seconds = simulation.Run();
    if (nodes == 4) on_four = seconds;
    fmt::print("{:6} {:8} {:8.1f} {:10.0f}% {:12.0f}% {:17.1f}\n", nodes, simulation.tiles(), seconds,
               100 * on_four / seconds, 100 * simulation.ManagerLoad(), simulation.TilesPerOpening());
  }
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
