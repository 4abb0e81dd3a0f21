#include "report/preview_page.h"

#include <fmt/ranges.h>

#include <cmath>
#include <set>

#include "core/error.h"
#include "core/parallel.h"
#include "core/text.h"
#include "report/drawing.h"
#include "report/page.h"
#include "report/step_picture.h"
#include "results/folders.h"

namespace slidemill {
namespace {

constexpr const char* kOutlinesName = "outlines.png";

std::string Describe(const Setting& setting) {
  if (const auto* word = std::get_if<std::string>(&setting)) return *word;
  if (const auto* numbers = std::get_if<std::vector<double>>(&setting))
    return fmt::format("[{}]", fmt::join(*numbers, ", "));
  if (const auto* file = std::get_if<Attachment>(&setting)) return file->path;
  return ToString(std::get<Quantity>(setting));
}

// As they were written, and what the survey has made of a word such as `otsu`.
std::string DescribeStep(const Pipeline::Step& written, const Plan::Step& planned) {
  if (written.operation == nullptr) return "at the analysis resolution";
  std::string text = fmt::format("{} of {}", written.operation->name, Join(planned.signature.input_names, ", "));
  for (const auto& [name, setting] : written.settings) {
    text += fmt::format("; {}: {}", name, Describe(setting.value));
    if (std::holds_alternative<std::string>(setting.value) && planned.signature.args.IsNumber(name)) {
      text += fmt::format(" = {:.4g}", planned.signature.args.Number(name));
    }
  }
  return text;
}

std::string PublishPicture(const Rgb& image, const std::string& name, const SlideFolder& folder) {
  PublishFile(folder.Data(name), EncodePng(image), DraftFile::Safety::kAtomic);
  return fmt::format(R"(<a href="{0}"><img src="{0}" alt=""></a>)", folder.NameOfData(name));
}

// The plan has one step more than the pipeline, after the labels that are reported.
std::string PublishStep(const Preview& preview, int index, const SlideFolder& folder) {
  const int planned = preview.plan.PlaceOf(index);
  const Plan::Step& step = preview.plan.steps[planned];
  const Value& value =
      preview.illustrations.contains(planned) ? preview.illustrations.at(planned) : preview.values[planned];
  if (step.type.kind == Kind::kSeveral) return {};  // The steps that pick its outputs show them.
  const std::optional<StepPicture> picture = PictureOf(value, step.type, preview.view);
  return fmt::format(
      "<figure>{}<figcaption><b>{}. {}</b> {}<br>{}</figcaption></figure>\n",
      picture ? PublishPicture(picture->image, fmt::format("{:02}-{}.png", index, step.name.substr(0, 100)), folder)
              : "",
      index, EscapeHtml(step.name),
      picture ? picture->legend
              : fmt::format("{} column(s) of objects.csv", step.Declared().columns(step.signature).size()),
      EscapeHtml(DescribeStep(preview.pipeline.steps[index], step)));
}

// By the first column of classes, as in QuPath. Pieces of objects have none yet.
std::vector<Color> OutlineColors(const Preview& preview, size_t objects) {
  std::vector<Color> colors(objects, kOutlineColor);
  const Plan& plan = preview.plan;
  const auto column = std::ranges::find_if(plan.columns, [](const Column& one) { return !one.classes.empty(); });
  if (column == plan.columns.end() || plan.joins) return colors;
  const size_t place = column - plan.columns.begin();
  const int step = *std::find_if(plan.features.rbegin(), plan.features.rend(),
                                 [&](int one) { return plan.steps[one].first_column <= place; });
  for (size_t i = 0; i < objects; ++i) {
    const double index = std::get<Features>(preview.values[step]).Row(i)[place - plan.steps[step].first_column];
    if (!std::isnan(index)) colors[i] = column->classes[static_cast<size_t>(index)].color;
  }
  return colors;
}

std::string PublishOutlines(Preview& preview, const SlideFolder& folder) {
  const std::vector<Object>& objects = std::get<Objects>(preview.values[preview.plan.objects]).list;
  const std::vector<Color> colors = OutlineColors(preview, objects.size());
  std::map<Color, std::vector<Run>> runs;
  for (uint32_t i = 0; i < objects.size(); ++i) {
    for (const Run& run : objects[i].runs)
      runs[colors[i]].push_back({run.y - preview.view.y0, run.x0 - preview.view.x0, run.x1 - preview.view.x0, i + 1});
  }
  for (const auto& [color, of_color] : runs) DrawOutlines(of_color, preview.zoom, preview.tissue, color);
  return fmt::format(R"(<h2>{0} {1}</h2>
<figure>{2}<figcaption>Those that a full run finds with their centroid in the region: <a href="{3}">{3}</a></figcaption></figure>
)",
                     preview.objects, folder.set.empty() ? "objects" : folder.set,
                     PublishPicture(preview.tissue, kOutlinesName, folder), folder.NameOfData(kTableName));
}

std::string PublishSet(Preview& preview, const Path& draft) {
  const SlideFolder folder{draft, preview.pipeline.NameInFiles()};
  std::vector<std::string> steps(preview.pipeline.steps.size());
  ParallelFor(static_cast<int>(steps.size()), 1, [&](int first, int last) {
    for (int i = first; i < last; ++i) steps[i] = PublishStep(preview, i, folder);
  });
  const Scale& scale = preview.plan.scale;
  return fmt::format(
      "{}<h2>Steps</h2>\n<p>An analysis pixel is {:.4g} {} wide.</p>\n<div class=\"gallery steps\">\n{}</div>\n",
      preview.plan.objects != kNoStep ? PublishOutlines(preview, folder) : "", scale.PixelSide(),
      scale.level0_mpp ? "um" : "pixel(s)", Join(steps, ""));
}

std::set<Path> FilesIn(const Path& folder) {
  std::set<Path> files;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (!entry.is_directory()) files.insert(entry.path());
  }
  return files;
}

constexpr std::string_view kNoteStart = "<!-- wrote ";

std::string NoteOf(const Path& file) {
  return fmt::format("{}{} {} -->\n", kNoteStart, ChecksumOfFile(file), EscapeHtml(file.filename().string()));
}

// The pages of release aad4e45 have no notes, but link to all their files other than the outlines' GeoJSON.
bool IsListedIn(const std::string& page, const Path& file) {
  const auto has = [&](std::string_view text) { return page.find(text) != std::string::npos; };
  if (!std::filesystem::is_regular_file(std::filesystem::symlink_status(file))) return false;
  const std::string name = EscapeHtml(file.filename().string());
  if (has(kNoteStart)) return has(" " + name + " -->") && has(NoteOf(file));
  const bool is_geojson = name == kGeoJsonName;
  return has(fmt::format("href=\"{}\"", is_geojson ? kTableName : name));
}

std::set<Path> FilesOfEarlierPreview(const Path& folder) {
  const Path page_file = folder / kPreviewPageName;
  if (!IsOurPage(page_file)) return {};
  std::set<Path> files = FilesIn(folder);
  std::erase_if(files, [&, page = ReadIfPresent(page_file).value_or("")](const Path& file) {
    return file != page_file && !IsListedIn(page, file);
  });
  return files;
}

// The page comes after the old files have gone and before the new ones arrive, so it lists whichever are there.
void ReplaceEarlierPreview(const std::string& body, const Path& draft, const Path& folder,
                           const std::vector<Path>& inputs) {
  std::set<Path> earlier = FilesOfEarlierPreview(folder);
  std::erase_if(earlier, [&](const Path& file) {
    return std::ranges::any_of(inputs, [&](const Path& input) {
      std::error_code absent;
      return std::filesystem::equivalent(file, input, absent);
    });
  });
  const auto require_free = [&](const Path& file) {
    if (!IsOccupied(file) || earlier.contains(file)) return;
    throw UsageError("{} is not from a preview, or is an input, and would be replaced; choose another folder with -o",
                     file.string());
  };
  const Path page = folder / kPreviewPageName;
  require_free(page);
  const std::set<Path> drawn = FilesIn(draft);
  std::string notes;
  for (const Path& file : drawn) {
    require_free(folder / file.filename());
    notes += NoteOf(file);
  }
  for (const Path& file : earlier) {
    if (file != page) Remove(file);
  }
  PublishFile(page, MakePage("slidemill preview", body + notes), DraftFile::Safety::kAtomic);
  for (const Path& file : drawn) std::filesystem::rename(file, folder / file.filename());
}

}  // namespace

void PublishPreview(PreviewPage& page, const Path& draft, const Path& folder, const std::vector<Path>& inputs) {
  const Rect& region = page.region;
  std::string body =
      fmt::format("<h1>{}</h1>\n<p>{}, on {} x {} pixels at x = {}, y = {}.</p>\n", EscapeHtml(page.slide_name),
                  EscapeHtml(page.sets[0].pipeline.name), region.width(), region.height(), region.x0, region.y0);
  for (const std::string& warning : page.warnings)
    body += fmt::format("<p class=\"partial\">{}</p>\n", EscapeHtml(warning));
  for (Preview& set : page.sets) body += PublishSet(set, draft);
  ReplaceEarlierPreview(body, draft, folder, inputs);
}

}  // namespace slidemill
