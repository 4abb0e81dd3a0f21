// `slidemill inspect`: what the headers of a cohort's files say.
#include "api/cohort.h"
#include "cli/commands.h"
#include "core/error.h"
#include "core/json.h"
#include "core/log.h"
#include "core/parallel.h"
#include "input/calibration.h"
#include "input/channels/channels.h"

namespace slidemill {
namespace {

// Opening a file is mostly waiting, on a cluster's file system above all.
constexpr int kFilesAtOnce = 8;

Json ListSeries(const SlideInfo& info) {
  constexpr std::array kKinds{"scan", "reduction", "label, macro or overview", "in another file"};
  Json list = Json::array();
  for (int i = 0; i < std::ssize(info.series); ++i) {
    const auto& [name, size, kind] = info.series[i];
    list.push_back({{"series", i},
                    {"name", name},
                    {"width", size.width},
                    {"height", size.height},
                    {"kind", kKinds.at(static_cast<size_t>(kind))},
                    {"read", i == info.series_read}});
  }
  return list;
}

// A file may open as colours, as channels, or as both. If it is neither, the first reason is given.
SlideInfo ReadHeaders(const SlideInput& input, Json& row) {
  std::unique_ptr<ChannelSource> source;
  try {
    source = OpenChannels(input.file, input.series, {.z_plane = 0, .time_point = 0});
  } catch (const ReadError&) {
    throw;
  } catch (const SlideError&) {
    return OpenSlideFile(input.file, input.series)->info();
  }
  if (source->IsColorImage() && source->z_planes() == 1 && source->time_points() == 1)
    return OpenSlideFile(input.file, input.series)->info();
  row.update({{"channels", source->Names()},
              {"bits", source->type().bits},
              {"z_planes", source->z_planes()},
              {"time_points", source->time_points()}});
  try {
    SlideInfo info = OpenSlideFile(input.file, input.series)->info();
    if (info.format == "tiff" && source->channels().size() > 1)
      info.warnings.clear();  // The warnings take its channels for other images.
    return info;
  } catch (const ReadError&) {
    throw;
  } catch (const SlideError& error) {
    SlideInfo info = source->info();
    info.warnings.emplace_back(error.what());
    return info;
  }
}

Json Inspect(const SlideInput& input) {
  Json row{{"id", input.id}, {"path", input.path}, {"opens", false}};
  for (const char* key : {"format", "codec", "width", "height", "levels", "mpp", "mpp_source"}) row[key] = nullptr;
  try {
    const SlideInfo info = ReadHeaders(input, row);
    const Calibration calibration = Calibrate(info, input.mpp);
    std::vector<std::string> notes{info.truncation, calibration.mpp ? calibration.warning : calibration.lack};
    notes.insert(notes.end(), info.warnings.begin(), info.warnings.end());
    std::erase(notes, "");
    row.update({{"opens", info.truncation.empty()},
                {"format", info.format},
                {"codec", info.codec},
                {"width", info.size().width},
                {"height", info.size().height},
                {"levels", info.levels.size()},
                {"mpp", calibration.mpp},
                {"message", Join(notes, "; ")}});
    if (calibration.mpp) row["mpp_source"] = calibration.source;
    if (!info.series.empty()) row["series"] = ListSeries(info);
  } catch (const SlideError& error) {
    row["message"] = error.what();
  }
  return row;
}

std::string Cell(const Json& value) {
  if (value.is_string()) return value;
  if (value.is_boolean()) return value ? "yes" : "no";
  if (value.is_number_float()) return FormatSignificant(value);
  return value.is_null() ? "-" : value.dump();
}

void PrintTable(const std::vector<Json>& rows) {
  const std::vector<std::string> keys{"id",     "opens",  "format", "codec",      "width",
                                      "height", "levels", "mpp",    "mpp_source", "message"};
  std::vector<std::string> lines(rows.size() + 1);
  for (const std::string& key : keys) {
    std::vector<std::string> cells{key};
    for (const Json& row : rows) cells.push_back(Cell(row.at(key)));
    const size_t width = std::ranges::max(cells, {}, &std::string::size).size();
    for (size_t i = 0; i < lines.size(); ++i) lines[i] += fmt::format("{:<{}}  ", cells[i], width);
  }
  fmt::print("{}\n", Trim(lines[0]));
  for (size_t i = 0; i < rows.size(); ++i) {
    fmt::print("{}\n", Trim(lines[i + 1]));
    if (const Json& row = rows[i]; row.contains("channels")) {
      fmt::print("  {} channel(s) of {} bits, in {} z-plane(s) and {} time point(s): {}\n", row["channels"].size(),
                 Cell(row["bits"]), Cell(row["z_planes"]), Cell(row["time_points"]),
                 Join(row["channels"].get<std::vector<std::string>>(), ", "));
    }
    for (const Json& one : rows[i].value("series", Json::array())) {
      fmt::print("  series {}: {} x {}, {}, named {}{}\n", Cell(one["series"]), Cell(one["width"]), Cell(one["height"]),
                 Cell(one["kind"]), Trim(Dump(one["name"])), one["read"] == true ? " (read)" : "");
    }
  }
}

}  // namespace

int InspectCommand(const std::vector<std::string>& inputs, const ListingOptions& listing, bool as_json) {
  const Cohort cohort = ListCohort(inputs, listing);
  for (const std::string& warning : cohort.warnings) log::Warning("{}", warning);
  std::vector<Json> rows(cohort.slides.size());
  const std::atomic<int> others = kFilesAtOnce - 1;
  const SpareCores spare(others);
  ParallelFor(static_cast<int>(rows.size()), 1, [&](int first, int last) {
    for (int i = first; i < last; ++i) rows[i] = Inspect(cohort.slides[i]);
  });
  as_json ? fmt::print("{}", Dump(rows)) : PrintTable(rows);
  return std::ranges::all_of(rows, [](const Json& row) { return row.at("opens").get<bool>(); }) ? kExitDone
                                                                                                : kExitSlideFailed;
}

}  // namespace slidemill
