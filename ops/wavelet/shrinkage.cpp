#include "ops/wavelet/shrinkage.h"

#include <numeric>

#include "kernels/gpu/wavelet.h"
#include "ops/color/each_channel.h"
#include "ops/wavelet/filters.h"

namespace slidemill {
namespace {

constexpr int kUsualBlock = 128;

// A step's counts end with the energy of each level and of the approximation.
enum Count : uint8_t { kKept, kAll, kFirstEnergy };

int Levels(const Arguments& args) { return args.Whole("levels"); }

Type CheckedImage(const Signature& step) {
  FilterOf(step.args);
  const int levels = Levels(step.args);
  if (step.args.Has("block") && step.args.Whole("block") % (1 << levels) != 0) {
    throw UsageError(
        "a block of {0} pixels cannot hold {1} levels, since it cannot be halved {1} times; use fewer, or block: {2}",
        step.args.Whole("block"), levels, RoundUp(step.args.Whole("block"), 1 << levels));
  }
  return step.input_types[0];
}

// The outermost blocks also shrink the margin.
std::vector<cpu::BandPiece> PiecesOf(const Call& call, const Rect& domain, int level) {
  const Frame& frame = call.frame;
  const int side = static_cast<int>(call.args.Number("block", kUsualBlock));
  const Grid grid{{frame.window.x1, frame.window.y1}, {side, side}};
  const Rect cells = grid.CellsUnder(frame.window);
  std::vector<cpu::BandPiece> pieces;
  for (int row = cells.y0; row < cells.y1; ++row) {
    for (int column = cells.x0; column < cells.x1; ++column) {
      const Rect block = grid.Cell(column, row).Intersection(frame.window).Moved(-frame.window.origin());
      const Rect outer{column == cells.x0 ? domain.x0 : block.x0, row == cells.y0 ? domain.y0 : block.y0,
                       column + 1 == cells.x1 ? domain.x1 : block.x1, row + 1 == cells.y1 ? domain.y1 : block.y1};
      const Rect measured = CoefficientsIn(block, domain, level);
      const Rect counted = measured.Intersection(CoefficientsIn(frame.CoreInWindow(), domain, level));
      pieces.push_back({measured, CoefficientsIn(outer, domain, level), counted.empty() ? Rect() : counted});
    }
  }
  return pieces;
}

void ShrinkChannel(const Call& call, const Shrinkage& shrinkage, const Rect& domain, cpu::SubBands& bands,
                   int channel) {
  const int levels = Levels(call.args);
  Blocks blocks{bands, channel};
  for (int band = 0; band <= 3 * levels; ++band)
    blocks.pieces.push_back(PiecesOf(call, domain, std::min(band / 3 + 1, levels)));
  shrinkage.set_thresholds(call.args, blocks);
  for (int band = 0; band <= 3 * levels; ++band) {
    const cpu::PieceCount count = bands.Shrink(band, blocks.pieces[band], call.args.Is("mode", "soft"));
    call.Count(kKept, count.kept);
    call.Count(kFirstEnergy + band / 3, count.energy);
    for (const cpu::BandPiece& piece : blocks.pieces[band]) call.Count(kAll, piece.counted.size().Area());
  }
}

StepFigures SummarizeCounts(const Signature& /*step*/, const StepCounts& counts) {
  const double total = std::accumulate(counts.begin() + kFirstEnergy, counts.end(), 0.0);
  std::vector<double> shares;
  for (size_t i = kFirstEnergy; i < counts.size(); ++i) shares.push_back(static_cast<double>(counts[i]) / total);
  return {{"energy", total / (cpu::kMagnitudeSteps * cpu::kMagnitudeSteps)},
          {"detail_energy_share_by_level", std::vector(shares.begin(), shares.end() - 1)},
          {"approximation_energy_share", shares.back()},
          {"coefficients_kept_share", static_cast<double>(counts[kKept]) / static_cast<double>(counts[kAll])}};
}

}  // namespace

Rect DomainOf(const Frame& frame, const cpu::WaveletFilter& filter, int levels) {
  return frame.OutToGrid(filter.Support(levels), 1 << levels);
}

Rect CoefficientsIn(const Rect& area, const Rect& domain, int level) {
  const Rect inner = area.Moved(-domain.origin());
  const int cell = 1 << level;
  return {CeilDiv(inner.x0, cell), CeilDiv(inner.y0, cell), CeilDiv(inner.x1, cell), CeilDiv(inner.y1, cell)};
}

Operation WaveletOperation(Operation operation, const Shrinkage& shrinkage) {
  operation.inputs = {{"image", Kind::kRgb | Kind::kGray8}};
  operation.parameters.insert(
      operation.parameters.begin(),
      {WaveletParameter("db4"), Integer("levels", "The depth of the transform").Between(1, 10).Default("3")});
  if (shrinkage.measures_blocks) {
    operation.parameters.push_back(
        Integer("block", "Side of the squares, in pixels, that each choose their own thresholds")
            .Between(16, 1024)
            .Default(std::to_string(kUsualBlock)));
  }
  operation.output = [own_check = operation.output](const Signature& step) {
    own_check(step);
    return CheckedImage(step);
  };
  operation.reach = [](const Arguments& args) {
    return FilterOf(args).Support(Levels(args)) + static_cast<int>(args.Number("block", 0));
  };
  operation.summarize = SummarizeCounts;
  operation.scratch_per_pixel = 11;
  operation.on_cpu = [shrinkage](const Call& call) {
    const cpu::WaveletFilter filter = FilterOf(call.args);
    const Rect domain = DomainOf(call.frame, filter, Levels(call.args));
    int channel = 0;
    const auto edit = [&](cpu::SubBands& bands) { ShrinkChannel(call, shrinkage, domain, bands, channel++); };
    return call.With<Rgb, Gray8>(0, [&](const auto& image) {
      return OnEachChannel(image, [&](const Gray8& plane) {
        return cpu::EditSubBands(plane, domain, filter, Levels(call.args), shrinkage.offset, edit);
      });
    });
  };
  operation.on_device = [shrinkage](const DeviceCall& call) {
    const cpu::WaveletFilter filter = FilterOf(call.args);
    const Rect domain = DomainOf(call.frame, filter, Levels(call.args));
    return gpu::EditSubBands(
        call.stream, call.Image(), domain, filter, Levels(call.args), shrinkage.offset,
        [&](cpu::SubBands& bands, int channel) { ShrinkChannel(call, shrinkage, domain, bands, channel); });
  };
  return operation;
}

}  // namespace slidemill
