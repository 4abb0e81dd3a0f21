// PATS against FCFS and the best possible split, in simulated time.
#include "bench/node_simulation.h"

#include <fmt/core.h>

int main() {
  using namespace slidemill::simulation;
  fmt::print("Simulated tiles per second on 15 cores, with the times of PATS's authors\n\n");
  fmt::print("GPUs  copy, ms  noise    FCFS    PATS  from wrong estimates  best split without copies\n");
  for (const int gpus : {1, 2, 3, 4}) {
    for (const auto& [copy_seconds, noise] : {std::pair(0.0, 0.0), {0.01, 0.3}, {0.05, 0.3}}) {
      const Node node{.gpus = gpus, .copy_seconds = copy_seconds, .noise = noise};
      fmt::print("{:>4}{:>10}{:>6}%{:>8.2f}{:>8.2f}{:>22.2f}{:>27.2f}\n", gpus, 1000 * copy_seconds, 100 * noise,
                 UnderFcfs(node), TilesPerSecond(node), TilesPerSecond(WithWrongEstimates(node)), BestSplit(node));
    }
  }

  fmt::print("\nwindow    PATS\n");
  for (const int window : {16, 18, 20, 23, 32})
    fmt::print("{:>6}{:>8.2f}\n", window, TilesPerSecond({.window = window}));

  fmt::print("\nWith an accelerator that takes 20 times as long as a core\ntiles  cores alone    FCFS    PATS\n");
  for (const int tiles : {1, 15, 40, 3000}) {
    const Node node = WithSlowGpu({.tiles = tiles}, 20);
    fmt::print("{:>5}{:>13.3f}{:>8.3f}{:>8.3f}\n", tiles, TilesPerSecond({.gpus = 0, .tiles = tiles}), UnderFcfs(node),
               TilesPerSecond(node));
  }
}
