#include "report/report.h"

#include <numeric>

#include "core/error.h"
#include "core/json.h"
#include "pipeline/survey/quality.h"
#include "report/folder_names.h"
#include "report/outliers.h"
#include "report/page.h"
#include "results/journal/distributions.h"
#include "results/summary/figures.h"

namespace slidemill {
namespace {

// The limits keep the page to a size that a browser opens at once. Slides that need a look come first.
constexpr size_t kSlidesWithCrops = 40;
constexpr size_t kSlidesWithThumbnails = 2500;

struct NumberColumn {
  std::string name;
  std::vector<std::optional<double>> values;  // by slide
  bool is_compared;                           // not if it follows the size of the slide
};

std::vector<NumberColumn> NumberColumns(const std::vector<SlideRow>& rows) {
  std::vector<NumberColumn> columns;
  const auto add = [&](std::string_view name, bool is_compared,
                       const std::function<std::optional<double>(const SlideRow&)>& value_of) {
    NumberColumn column{std::string(name), {}, is_compared};
    std::ranges::transform(rows, std::back_inserter(column.values), value_of);
    if (std::ranges::any_of(column.values, &std::optional<double>::has_value)) columns.push_back(std::move(column));
  };
  add("objects", false, &SlideRow::objects);
  for (const std::string_view name : {"tissue_area_mm2", "analysis_mpp", "objects_per_mm2", "mean_area_um2"}) {
    add(name, name != "tissue_area_mm2", [name](const SlideRow& row) { return row.Figure(name); });
  }
  for (const std::string& name : OptionalFigureNames(rows)) {
    add(name, !IsCountOrPlace(name), [&name](const SlideRow& row) {
      return row.optional_figures.contains(name) ? row.optional_figures.at(name) : std::nullopt;
    });
  }
  add("blurred_share", false, &SlideRow::blurred_share);
  return columns;
}

void AddColumn(const NumberColumn& column, Json& data) {
  data["columns"].push_back(column.name);
  if (IsCountOrPlace(column.name) || column.name == "analysis_mpp") data["not_plotted"].push_back(column.name);
  for (size_t i = 0; i < column.values.size(); ++i) data["slides"][i]["values"].push_back(column.values[i]);
  if (!column.is_compared) return;
  const Outliers outliers = FindOutliers(column.values);
  for (const size_t i : outliers.places) {
    data["slides"][i]["oddities"].push_back(
        {{"column", column.name}, {"value", column.values[i]}, {"median", outliers.median}});
  }
}

// What the survey has found that makes a slide's numbers doubtful, the gravest first.
std::vector<std::string> ConcernsAbout(const SlideRow& row) {
  std::vector<std::string> concerns;
  if (row.status == Status::kNoTissue) concerns.emplace_back("no tissue");
  if (row.status == Status::kPartial) concerns.emplace_back("a damaged file");
  if (row.message.find(kOtherStainWarning) != std::string::npos) concerns.emplace_back("not the pipeline's stain");
  if (row.blurred_share >= kMuchBlur)
    concerns.push_back(fmt::format("{:.0f}% blurred", 100 * row.blurred_share.value_or(0)));
  const double marks = row.Figure("marks_area_mm2").value_or(0);
  if (marks > 0.1 * row.Figure("tissue_area_mm2").value_or(0))
    concerns.push_back(fmt::format("{:.3g} mm2 of pen marks", marks));
  return concerns;
}

Json ReadObject(const Path& path) {
  Json json = Json::parse(ReadIfPresent(path).value_or(""), nullptr, false);
  return json.is_object() ? std::move(json) : Json::object();
}

void AddPictures(const JobFolder& folder, const Cohort& cohort, const std::vector<SlideRow>& rows, Json& slides) {
  std::vector<size_t> order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](size_t i) { return !rows[i].HasResults(); });
  std::ranges::stable_sort(order, std::greater(), [&](size_t i) {
    return std::pair(slides[i]["concerns"].size(), slides[i]["oddities"].size());
  });
  order.resize(std::min(order.size(), kSlidesWithThumbnails));
  for (size_t rank = 0; rank < order.size(); ++rank) {
    Json part = ReadObject(folder.Slide(cohort.slides[order[rank]].id).ReportPart());
    if (part.contains("hot_spot"))
      part["pictures"].push_back({{"picture", part.at("hot_spot")}, {"caption", ""}});  // of 8acc37e
    for (const char* key : {"crops", "maps", "pictures"}) {
      if (rank >= kSlidesWithCrops) part.erase(key);
    }
    for (const char* key : {"plain", "thumbnail", "crops", "histograms", "maps", "pictures", "files"}) {
      if (part.contains(key)) slides[order[rank]][key] = std::move(part[key]);
    }
  }
}

// What the page shows of run.json.
Json PublicPartOf(const Json& record, const FolderNames& folders) {
  Json part;
  for (const char* key : {"version", "started", "command", "state", "stop_reason", "seconds", "slides", "objects",
                          "pipeline", "steps", "warnings", "incidents"})
    part[key] = record.value(key, Json());
  part["ranks"] = record.value("ranks", Json()).size();
  const std::function<void(Json&)> clean = [&](Json& json) {
    if (json.is_string()) json = folders.RemovedFrom(json.get<std::string>());
    if (json.is_structured()) std::for_each(json.begin(), json.end(), clean);
  };
  clean(part);
  return part;
}

}  // namespace

void PublishReport(const JobFolder& folder, const Cohort& cohort, const std::vector<SlideRow>& rows,
                   const std::vector<size_t>& shown) {
  if (IsOccupied(folder.Report()) && !IsOurPage(folder.Report())) {
    throw OutputError("{} is not slidemill's, and stays as it is", folder.Report().string());
  }
  const Json record = ReadObject(folder.RunRecord());
  const FolderNames folders(folder, cohort, record);
  const auto pick = [&](const std::vector<std::string>& cells) {
    std::vector<std::string> picked(shown.size());
    std::ranges::transform(shown, picked.begin(),
                           [&](size_t column) { return column < cells.size() ? cells[column] : ""; });
    return picked;
  };
  Json data{{"run", PublicPartOf(record, folders)},
            {"columns", Json::array()},
            {"manifest_columns", pick(cohort.column_names)},
            {"features", Json::array()},
            {"slides", Json::array()}};
  for (const auto& [column, low, high, is_logarithmic] : kMainFeatures) {
    data["features"].push_back({{"column", column}, {"low", low}, {"high", high}, {"is_logarithmic", is_logarithmic}});
  }
  for (size_t i = 0; i < rows.size(); ++i) {
    data["slides"].push_back({{"id", cohort.slides[i].id},
                              {"path", folders.RemovedFrom(cohort.slides[i].path)},
                              {"status", NameOf(rows[i].status)},
                              {"message", folders.RemovedFrom(rows[i].message)},
                              {"stain", rows[i].stain},
                              {"concerns", ConcernsAbout(rows[i])},
                              {"cells", pick(cohort.cells[i])},
                              {"values", Json::array()},
                              {"oddities", Json::array()}});
  }
  for (const NumberColumn& column : NumberColumns(rows)) AddColumn(column, data);
  AddPictures(folder, cohort, rows, data["slides"]);
  const std::string body = std::string(PageAsset("report.html")) + PlottingScripts(data, {"report.js", "groups.js"});
  PublishFile(folder.Report(), MakePage("slidemill report", body), DraftFile::Safety::kAtomic);
}

}  // namespace slidemill
