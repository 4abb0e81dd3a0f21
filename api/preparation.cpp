#include "api/preparation.h"

#include "core/text.h"
#include "input/calibration.h"
#include "input/channels/composite.h"
#include "results/ledger.h"
#include "study/summarize/group_figures.h"

namespace slidemill {

SlideFromAfar LookFromAfar(const SlideInput& input, int least_side, int largest_side) {
  auto [slide, channels] = OpenPixelsOf(input);
  if (channels) slide = ComposeForTissue(channels, UsualDisplays(*channels)[0].channel);
  const SlideInfo& info = slide->info();
  const Calibration calibration = Calibrate(info, input.mpp);
  if (!calibration.mpp) throw SlideError("{}", calibration.lack);
  const double side = info.size().Longest();
  Overview overview =
      ReadOverview(*slide, std::clamp(kOverviewMicrons / *calibration.mpp, side / largest_side, side / least_side), 1,
                   info.background);
  const double microns = overview.cell_width * *calibration.mpp;
  Tissue tissue =
      channels ? FindTissueInDark(overview.pixels.channels[0], microns) : FindTissue(overview.pixels, microns, true);
  return {info, std::move(overview), microns, std::move(tissue), channels != nullptr};
}

void ProtectPreparedFiles(const Path& folder, const std::vector<std::string>& names,
                          const std::vector<std::string>& inputs) {
  for (const std::string& name : names) {
    const Path file = folder / name;
    std::error_code absent;
    if (!std::filesystem::exists(file, absent)) continue;
    if (std::ranges::any_of(inputs,
                            [&](const Path& input) { return std::filesystem::equivalent(input, file, absent); }))
      throw UsageError("{} is an input, and would be replaced; choose another folder with -o", file.string());
    if (AuthorshipOf(file) == Authorship::kForeign)
      throw UsageError(
          "{} is not known to be slidemill's, and would be replaced; move it, or choose another folder with -o",
          file.string());
  }
}

std::string ManifestWith(const Cohort& cohort, const std::map<std::string, std::vector<std::string>>& columns) {
  std::vector<std::string> header{"path", "id", "mpp", "series"};
  for (const auto& [name, cells] : columns) header.push_back(name);
  for (std::string name : cohort.column_names) {
    while (std::ranges::count(header, Lowercase(name), Lowercase) > 0) name.insert(0, "given_");
    header.push_back(name);
  }
  const StoredStudy files{.folders = cohort.folders};
  std::string text = CsvLine(header);
  for (size_t i = 0; i < cohort.slides.size(); ++i) {
    const SlideInput& slide = cohort.slides[i];
    std::vector<std::string> row{slide.file, slide.id, slide.mpp ? fmt::format("{}", *slide.mpp) : "",
                                 slide.series ? std::to_string(*slide.series) : ""};
    for (const auto& [name, cells] : columns) row.push_back(cells[i]);
    for (const std::string& cell : cohort.cells[i]) {
      const std::vector<Path> found = Path(cell).has_extension() ? files.Locate(cell) : std::vector<Path>();
      row.push_back(found.empty() ? cell : found[0].string());
    }
    row.resize(header.size());
    text += CsvLine(row);
  }
  return text;
}

}  // namespace slidemill
