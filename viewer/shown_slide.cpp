#include "viewer/shown_slide.h"

#include "api/open_study.h"
#include "core/channel_names.h"
#include "report/hot_spot_files.h"
#include "slide/calibration.h"
#include "slide/fingerprint.h"
#include "store/stored_objects.h"
#include "store/summary.h"
#include "survey/slide_files.h"

namespace slidemill {
namespace {

// Outlines on another file's pixels would mislead, and a photo of the label can name the patient.
void OpenPixelsOf(const StoredStudy& study, const StoredSlide& stored, const Origin& origin, ShownSlide& shown) {
  const std::vector<Path> files = study.Locate(stored.path);
  if (files.empty())
    throw SlideError("{} is not found; start the viewer in the folder from which that path leads to it", stored.path);
  const auto is_same = [&](const Path& file) { return origin.input.empty() || HasFingerprint(file, origin.input); };
  const auto file = std::ranges::find_if(files, is_same);
  if (file == files.end()) throw SlideError("{} has changed since the run", files[0].string());
  std::unique_ptr<Slide> slide = OpenAsPicture(*file, origin.series, origin.planes);
  const SlideInfo& info = slide->info();
  if (!info.series.empty() && info.series.at(info.series_read).kind == Series::Kind::kPhoto) {
    throw SlideError("that series of {} is a photo of the glass or its label", stored.path);
  }
  shown.pixels = std::move(slide);
  if (!origin.planes) return;
  shown.channels = OpenChannels(*file, origin.series, *origin.planes);
  const Json composite = ReadSummaryAsJson(shown.folder).value("composite", Json::object());
  for (const auto& [name, text] : composite.items()) {
    const std::vector<std::string> names = shown.channels->Names();
    shown.composite.push_back(ParseChannelDisplay(names[FindChannel(names, name)], text.get<std::string>()));
  }
  if (shown.composite.empty()) shown.composite = UsualDisplays(*shown.channels);
}

// One that is not shown has no range yet, since finding that takes reading it.
Json DescribeChannels(const ChannelSource& source, const std::vector<ChannelDisplay>& composite) {
  Json list = Json::array();
  for (int channel = 0; channel < std::ssize(source.channels()); ++channel) {
    const std::string& name = source.channels()[channel].name;
    const auto shown = std::ranges::find(composite, name, &ChannelDisplay::channel);
    const Color color = shown != composite.end() ? shown->color : UsualColorOf(source, channel);
    Json& entry = list.emplace_back(Json{{"name", name},
                                         {"color", "#" + ToString(ChannelDisplay{name, color})},
                                         {"is_shown", shown != composite.end()}});
    if (shown != composite.end() && shown->range) entry["range"] = shown->range.value_or(std::pair(0, 0));
  }
  return list;
}

Json DescribeRegions(std::span<const Region> regions) {
  Json list = Json::array();
  for (const Region& region : regions) {
    Json rings = Json::array();
    for (const auto* polygons : {&region.polygons, &region.cut_outs}) {
      for (const Region::Polygon& polygon : *polygons) {
        for (const Region::Ring& ring : polygon) {
          Json& corners = rings.emplace_back(Json::array());
          for (const auto [x, y] : ring) corners.push_back({x, y});
        }
      }
    }
    list.push_back(
        {{"name", region.name}, {"class", region.class_name}, {"is_ignored", region.is_ignored}, {"rings", rings}});
  }
  return list;
}

// The first release stored no regions, but their file may still be there.
SlideLayout FindLayout(const StoredStudy& study, const StoredSlide& stored, const Origin& origin,
                       const ShownSlide& shown) {
  SlideLayout layout = LoadStoredLayout(shown.folder).value_or(SlideLayout());
  if (!layout.drawings.empty() || origin.regions.empty()) return layout;
  StoredStudy alone = study;
  alone.slides = {stored};
  const std::string file = CohortOfStudy(alone).slides[0].earlier_roi;
  if (!file.empty())
    layout.drawings.push_back({ReadRegionsOnSlide(file, shown.scale.level0, shown.bounds_origin, {}).regions});
  return layout;
}

}  // namespace

ShownSlide::ShownSlide(const StoredStudy& study, const StoredSlide& stored)
    : folder(study.folder.Slide(stored.id)), row(stored.row) {
  const auto attempt = [this](const char* loss, const std::function<void()>& work) {
    try {
      work();
    } catch (const Error& error) {
      notes.push_back(fmt::format("{}: {}", loss, error.what()));
    }
  };
  const StoredSummary summary = LoadSummary(folder).value_or(StoredSummary{});
  if (row.status != Status::kFailed || summary.row.status == Status::kFailed) row = summary.row;
  if (row.status == Status::kPending)
    notes.emplace_back("The job has not finished this slide, so it has no objects yet");

  attempt("The image is not shown", [&] {
    OpenPixelsOf(study, stored, summary.origin, *this);
    scale = {pixels->info().size(), 1, Calibrate(pixels->info(), summary.origin.given_mpp).mpp};
    bounds_origin = pixels->info().bounds_origin;
  });
  if (!row.HasResults() || !row.objects) return;
  attempt("The objects are not shown", [&] {
    objects = std::make_unique<ShownObjects>(OpenStoredObjects(folder));
    scale = objects->schema().scale;
    if (!pixels) bounds_origin = objects->schema().bounds_origin;
  });
  attempt("The tissue and the regions are not shown",
          [&] { layout = FindLayout(study, stored, summary.origin, *this); });
  if (!summary.files || !summary.files->contains(std::string(kHotSpotOutlineName))) return;
  attempt("The hot spot is not shown", [&] {
    hot_spot = ReadRegionsOnSlide(folder.path / kHotSpotOutlineName, scale.level0, bounds_origin, {}).regions;
  });
}

Json ShownSlide::Describe() const {
  Json json{{"status", NameOf(row.status)},
            {"message", row.message},
            {"notes", notes},
            {"width", scale.level0.width},
            {"height", scale.level0.height},
            {"mpp", scale.level0_mpp},
            {"bounds", {bounds_origin.x, bounds_origin.y}},
            {"has_image", pixels != nullptr},
            {"objects", objects ? Json(row.objects) : Json()},
            {"masks", Json::array()},
            {"regions", DescribeRegions(layout.regions())},
            {"hot_spot", DescribeRegions(hot_spot)},
            {"columns", Json::array()}};
  json["channels"] = channels ? DescribeChannels(*channels, composite) : Json::array();
  if (layout.tissue) json["masks"].push_back("tissue");
  if (layout.marks) json["masks"].push_back("marks");
  if (layout.blurred) json["masks"].push_back("blur");
  if (!objects) return json;
  const Schema& schema = objects->schema();
  for (const Field& field : std::span(schema.fields).subspan(Schema::kY + 1)) json["columns"].push_back(field.name);
  if (const std::optional<size_t> shown = schema.FindClass()) json["class"] = schema.fields[*shown].name;
  return json;
}

}  // namespace slidemill
