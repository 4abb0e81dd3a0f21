#include "results/journal/epithelium_cells.h"

#include "core/bytes.h"

namespace slidemill {
namespace {

constexpr int kEpitheliumCell = 8;  // analysis pixels

// The first cell whose middle is at the pixel or after it. That of a cell which the image cuts is its last pixel.
int FirstCellFrom(int pixel, int side) {
  return pixel >= side ? CeilDiv(side, kEpitheliumCell)
                       : std::min((pixel + kEpitheliumCell / 2 - 1) / kEpitheliumCell, (side - 1) / kEpitheliumCell);
}

}  // namespace

TissueMask BlankEpithelium(const Scale& scale) {
  return {Mask(scale.AnalysisSize().ReducedBy(kEpitheliumCell)), kEpitheliumCell * scale.factor,
          kEpitheliumCell * scale.factor};
}

std::string EncodeEpitheliumCells(const std::vector<Run>& runs, const Scale& scale) {
  const auto [width, height] = scale.AnalysisSize();
  std::string bytes;
  for (const Run& run : runs) {
    const Rect cells{FirstCellFrom(run.x0, width), FirstCellFrom(run.y, height), FirstCellFrom(run.x1, width),
                     FirstCellFrom(run.y + 1, height)};
    if (!cells.empty()) AppendBytes(bytes, cells.y0, cells.x0, cells.x1);
  }
  return bytes;
}

TissueMask ReadEpithelium(const Records& records) {
  TissueMask mask = BlankEpithelium(records.survey().scale);
  for (const int row : records.Rows()) {
    for (const OpenRecord& record : records.OpenRow(row)) {
      SectionReader section = record.Read(kEpitheliumSection);
      for (std::string_view bytes = section.TakeRest(); !bytes.empty();) {
        Run run;
        TakeBytes(bytes, run.y, run.x0, run.x1);
        mask.cells.SetSpan(run.y, run.x0, run.x1);
      }
    }
  }
  return mask;
}

}  // namespace slidemill
