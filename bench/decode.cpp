// Prints the seconds that one core takes to decode every tile of a slide's level 0 once: the floor for any analysis.
#include <fmt/core.h>

#include "core/clock.h"
#include "input/slide.h"

int main(int argc, char** argv) try {
  using namespace slidemill;
  if (argc != 2) throw std::invalid_argument("usage: decode_bench SLIDE");
  const std::unique_ptr<Slide> slide = OpenSlideFile(argv[1]);
  const Grid grid{slide->info().size(), slide->info().levels[0].chunk};
  Rgb pixels(grid.cell);
  const double start = Now();
  for (int tile = 0; tile < grid.count(); ++tile) slide->Read(0, grid.Cell(tile), pixels, {}, nullptr);
  fmt::print("{:.4f}\n", Now() - start);
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
