#include "viewer/shown_slide.h"

#include "api/open_study.h"
#include "api/stored_pixels.h"
#include "core/channel_names.h"
#include "input/calibration.h"
#include "objects/classes.h"
#include "pipeline/survey/slide_files.h"
#include "results/readers/stored_objects.h"
#include "results/summary/summary_file.h"
#include "results/transform_file.h"

namespace slidemill {
namespace {

void ShowPixels(StoredPixels pixels, const Named<std::string>& composite, std::optional<double> given_mpp,
                ShownSlide& shown) {
  shown.pixels = std::move(pixels.picture);
  shown.channels = std::move(pixels.channels);
  const SlideInfo& info = shown.pixels->info();
  shown.scale = {info.size(), 1, Calibrate(info, given_mpp).mpp};
  shown.bounds_origin = info.bounds_origin;
  if (!shown.channels) return;
  for (const auto& [name, text] : composite) {
    const std::vector<std::string> names = shown.channels->Names();
    shown.composite.push_back(ParseChannelDisplay(names[FindChannel(names, name)], text));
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

ShownSlide::ShownSlide(const ShownFolder& within, size_t slide)
    : folder(within.study.folder.Slide(within.study.slides[slide].id)), row(within.study.slides[slide].row) {
  const StoredStudy& study = within.study;
  const StoredSlide& stored = study.slides[slide];
  const auto attempt = [this](const char* loss, const std::function<void()>& work) {
    try {
      work();
    } catch (const Error& error) {
      notes.push_back(fmt::format("{}: {}", loss, error.what()));
    }
  };
  if (within.kind != ShownFolder::Kind::kRun) {
    const SlideInput& input = within.inputs[slide];
    attempt("The image is not shown", [&] { ShowPixels(OpenPixelsOf(input), {}, input.mpp, *this); });
    if (within.kind != ShownFolder::Kind::kSections || !row.HasResults()) return;
    attempt("The sections do not move together", [&] { transform = LoadTransform(input.transform).map; });
    if (!input.roi.empty())
      attempt("The regions are not shown",
              [&] { layout.drawings = {{ReadRegionsOnSlide(input.roi, scale.level0, bounds_origin, {}).regions}}; });
    return;
  }
  const Summary summary = LoadSummary(folder).value_or(Summary());
  if (row.status != Status::kExcluded && (row.status != Status::kFailed || summary.row.status == Status::kFailed))
    row = summary.row;
  if (row.status == Status::kPending)
    notes.emplace_back("The job has not finished this slide, so it has no objects yet");

  attempt("The image is not shown",
          [&] { ShowPixels(OpenPixelsOf(study, stored), summary.composite, summary.origin.given_mpp, *this); });
  if (!row.HasResults()) return;
  for (const Summary& of_set : summary.sets) {
    attempt("A set of objects is not shown", [&, &set = of_set.set_name] {
      further_sets.emplace(set, std::make_unique<ShownObjects>(OpenStoredObjects({folder.path, set})));
    });
  }
  if (!row.objects) return;
  attempt("The objects are not shown", [&] {
    objects = std::make_unique<ShownObjects>(OpenStoredObjects(folder));
    scale = objects->schema().scale;
    if (!pixels) bounds_origin = objects->schema().bounds_origin;
  });
  attempt("The tissue and the regions are not shown",
          [&] { layout = FindLayout(study, stored, summary.origin, *this); });
  if (pixels && !channels) measured = LiveStep::OfRun(study.folder, summary.surveyed, *pixels, scale);
  for (const auto& [name, checksum] : summary.files.value_or(std::map<std::string, std::string>())) {
    if (!name.ends_with(".geojson") || name.starts_with("objects.")) continue;
    attempt("Some outlines are not shown", [&, file = folder.path / name] {
      outlined.push_back(ReadRegionsOnSlide(file, scale.level0, bounds_origin, {}).regions);
    });
  }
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
            {"sets", Json::array()},
            {"masks", Json::array()},
            {"regions", DescribeRegions(layout.regions())},
            {"left_out", DescribeRegions(layout.corrections.left_out)},
            {"outlined", Json::array()},
            {"measured", measured ? Json(measured->name()) : Json()},
            {"columns", Json::array()}};
  json["channels"] = channels ? DescribeChannels(*channels, composite) : Json::array();
  if (layout.tissue) json["masks"].push_back("tissue");
  for (const std::vector<Region>& regions : outlined) json["outlined"].push_back(DescribeRegions(regions));
  if (layout.epithelium) json["masks"].push_back(kEpitheliumClass);
  if (layout.marks) json["masks"].push_back("marks");
  if (layout.blurred) json["masks"].push_back("blur");
  for (const auto& [name, set] : further_sets) {
    const std::optional<size_t> shown = set->schema().FindClass();
    json["sets"].push_back({{"set", name}, {"column", shown ? set->schema().fields[*shown].name : ""}});
  }
  if (!objects) return json;
  const Schema& schema = objects->schema();
  for (const Field& field : std::span(schema.fields).subspan(Schema::kY + 1)) json["columns"].push_back(field.name);
  for (const Field& field : schema.fields) {
    for (const ObjectClass& one : field.classes) {
      if (field.type == Field::Type::kClass && !HoldsGrades(field)) json["classes"].push_back(one.name);
    }
  }
  if (const std::optional<size_t> shown = schema.FindClass()) json["class"] = schema.fields[*shown].name;
  return json;
}

}  // namespace slidemill
