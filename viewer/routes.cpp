#include "viewer/routes.h"

#include <fcntl.h>

#include <array>
#include <cmath>

#include "api/job.h"
#include "api/open_study.h"
#include "core/channel_names.h"
#include "core/csv_cell.h"
#include "core/embedded_text.h"
#include "slide/region_file.h"
#include "viewer/view_tiles.h"

namespace slidemill {
namespace {

constexpr std::array kPageFiles{
#include "viewer_leaflet.inc"
#include "viewer_pages.inc"
};

std::string_view PageFile(std::string_view name) {
  return std::ranges::find(kPageFiles, name, &EmbeddedText::name)->text;
}

// All of it is one file, so every other request can carry the token.
std::string WholePage() {
  std::string page(PageFile("viewer.html"));
  for (const char* name : {"leaflet.css", "viewer.css"}) page += fmt::format("<style>\n{}</style>\n", PageFile(name));
  page += fmt::format("<script>\n{}\n</script>\n<script>\n", PageFile("leaflet.js"));
  for (const char* name : {"common.js", "channels.js", "drawing.js", "pane.js", "viewer.js"}) page += PageFile(name);
  return page + "</script>\n";
}

std::string TextIn(const HttpRequest& request, const std::string& name) {
  const auto found = request.query.find(name);
  return found != request.query.end() ? found->second : "";
}

double NumberIn(const HttpRequest& request, const std::string& name, double least, double most) {
  const std::optional<double> number = ParseNumber(TextIn(request, name));
  if (!number || *number < least || *number > most)
    throw UsageError("{} takes a number from {} to {}", name, least, most);
  return *number;
}

// At zoom 0, a pixel of the view is one of level 0.
ViewTile TileIn(const HttpRequest& request) {
  const double factor = std::exp2(-std::round(NumberIn(request, "z", -12, 4)));
  const auto corner = [&](const char* name) {
    return ViewTile::kSide *
           static_cast<int>(NumberIn(request, name, 0, Slide::kLargestSide / factor / ViewTile::kSide));
  };
  return {factor, {corner("x"), corner("y")}};
}

// The server's library would compress a plain application/json, which takes longer than sending it.
HttpResponse AsResponse(const Json& json) { return {"application/json; charset=utf-8", Dump(json, -1)}; }

ShownObjects& ObjectsOf(const ShownSlide& slide) {
  if (!slide.objects) throw UsageError("the slide has no objects");
  return *slide.objects;
}

// For channels, `show` is JSON that maps each name to a colour and a range.
std::string DrawImage(const ShownSlide& slide, const HttpRequest& request) {
  if (!slide.channels || !request.query.contains("show")) return DrawSlideTile(*slide.pixels, TileIn(request));
  const Json wanted = Json::parse(TextIn(request, "show"));
  std::vector<ChannelDisplay> displays;
  for (const auto& [name, text] : wanted.items())
    displays.push_back(ParseChannelDisplay(name, text.get<std::string>()));
  return DrawSlideTile(*Compose(slide.channels, displays), TileIn(request));
}

std::string DrawMask(const ShownSlide& slide, const std::string& name, const ViewTile& tile) {
  const SlideLayout& layout = slide.layout;
  if (name == "tissue" && layout.tissue) return DrawMaskTile(*layout.tissue, {0, 150, 255}, slide.scale.level0, tile);
  if (name == "marks" && layout.marks) return DrawMaskTile(*layout.marks, {255, 200, 0}, slide.scale.level0, tile);
  if (name == "blur" && layout.blurred) return DrawMaskTile(*layout.blurred, {255, 60, 0}, slide.scale.level0, tile);
  throw UsageError("the slide has no such mask");
}

// Each cell is a column's name and its text, as in objects.csv.
Json DescribeObjectAt(ShownObjects& objects, const HttpRequest& request) {
  const auto number = [&](const char* name) {
    return NumberIn(request, name, -Slide::kLargestSide, Slide::kLargestSide);
  };
  const std::optional<size_t> row = objects.RowAt({number("x"), number("y")}, number("reach"));
  Json cells = Json::array();
  for (const double value : row ? objects.source().ReadRow(static_cast<int64_t>(*row)) : std::vector<double>()) {
    const Field& field = objects.schema().fields[cells.size()];
    std::string text = field.type == Field::Type::kCoordinate ? fmt::format("{:.2f}", value) : NumberCell(value);
    if (field.HasNames() && !std::isnan(value)) text = field.classes[static_cast<size_t>(value)].name;
    cells.push_back(Json::array({field.name, text}));
  }
  return cells;
}

// It is saved only if a run could read it, and replaces no file.
Json SaveRegions(const SlideFolder& folder, const std::string& text) {
  const ScratchFolder scratch(folder.path);
  MakeFolder(scratch.path);
  const Path draft = scratch.path / "drawn.geojson";
  PublishFile(draft, text);
  ReadRegionFile(draft, {});
  for (int number = 1;; ++number) {
    const Path file = folder.path / fmt::format("drawn-{}.geojson", number);
    // Making the empty file takes the name, against other requests and other viewers.
    const Descriptor taken(open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (!taken.IsOpen() && errno == EEXIST) continue;
    std::filesystem::rename(draft, file);
    return {{"file", file.string()}};
  }
}

HttpResponse AnswerAbout(const ShownSlide& slide, const HttpRequest& request) {
  const std::string route = request.method + " " + request.path;
  if (route == "GET /slide") return AsResponse(slide.Describe());
  if (route == "GET /image" && slide.pixels) return {"image/jpeg", DrawImage(slide, request)};
  if (route == "GET /range" && slide.channels)
    return AsResponse(slide.channels->UsualRange(FindChannel(slide.channels->Names(), TextIn(request, "channel"))));
  if (route == "GET /mask") return {"image/png", DrawMask(slide, TextIn(request, "name"), TileIn(request))};
  if (route == "POST /regions") return AsResponse(SaveRegions(slide.folder, request.body));
  if (route == "GET /object") return AsResponse(DescribeObjectAt(ObjectsOf(slide), request));
  if (route == "GET /outlines") {
    ObjectsOf(slide).ReadShapes();
    return AsResponse(true);
  }
  if (route != "GET /legend" && route != "GET /objects") throw UsageError("there is no such page");
  const Coloring coloring(ObjectsOf(slide), TextIn(request, "column"));
  if (route == "GET /legend") return AsResponse(coloring.Legend());
  return {"image/png", DrawObjectsTile(*slide.objects, coloring, TileIn(request))};
}

Json DescribeCohort(const StoredStudy& study) {
  std::vector<SlideRow> rows;
  for (const StoredSlide& slide : study.slides) rows.push_back(slide.row);
  const std::vector<std::string> figures = OptionalFigureNames(rows);
  std::vector<std::string> names{"id", "status", "objects", "stain", "blurred_share", "tissue_area_mm2"};
  names.insert(names.end(), study.column_names.begin(), study.column_names.end());
  names.insert(names.end(), figures.begin(), figures.end());
  names.emplace_back("message");
  Json table = Json::array();
  for (const auto& [id, row, path, cells] : study.slides) {
    Json& line = table.emplace_back(Json{id, NameOf(row.status), row.objects, row.stain, row.blurred_share,
                                         row.figures[IndexOfFigure("tissue_area_mm2")]});
    for (const std::string& cell : cells) line.push_back(cell);
    for (const std::string& name : figures)
      line.push_back(row.optional_figures.contains(name) ? row.optional_figures.at(name) : std::nullopt);
    line.push_back(row.message);
  }
  return {{"folder", study.folder.path.string()}, {"columns", names}, {"rows", table}};
}

bool IsRunning(const std::string& out) try { return StatusOfJob(out).state == "running"; } catch (const UsageError&) {
  return false;
}

}  // namespace

Routes::Routes(std::vector<std::string> outs) : outs_(std::move(outs)) {
  for (const std::string& out : outs_) studies_.push_back(OpenStudy(out));
}

HttpResponse Routes::Answer(const HttpRequest& request) {
  if (request.path == "/") return {"text/html; charset=utf-8", WholePage()};
  if (request.path == "/runs") return AsResponse(DescribeRuns());
  if (!request.query.contains("slide")) throw UsageError("there is no such page");
  return AnswerAbout(*SlideOf(request), request);
}

// The state comes first, so that a job which ends just now has all its slides in the table.
Json Routes::DescribeRuns() {
  Json runs = Json::array();
  for (const std::string& out : outs_) {
    const bool is_running = IsRunning(out);
    StoredStudy study = OpenStudy(out);
    runs.emplace_back(DescribeCohort(study))["is_running"] = is_running;
    const std::lock_guard lock(mutex_);
    studies_[runs.size() - 1] = std::move(study);
  }
  return runs;
}

// One slide more than there are runs stays open, since the browser may still ask for the one before.
std::shared_ptr<ShownSlide> Routes::SlideOf(const HttpRequest& request) {
  const auto run = static_cast<size_t>(NumberIn(request, "run", 0, static_cast<double>(outs_.size() - 1)));
  const std::lock_guard lock(mutex_);
  const StoredStudy& study = studies_[run];
  const auto stored = std::ranges::find(study.slides, TextIn(request, "slide"), &StoredSlide::id);
  if (stored == study.slides.end()) throw UsageError("{} has no such slide", outs_[run]);
  std::error_code unfinished;
  const Key key{run, stored->id,
                std::filesystem::last_write_time(study.folder.Slide(stored->id).Summary(), unfinished)};
  for (const auto& [kept, slide] : recent_) {
    if (kept == key) return slide;
  }
  if (recent_.size() > outs_.size()) recent_.pop_back();
  return recent_.emplace_front(key, std::make_shared<ShownSlide>(study, *stored)).second;
}

}  // namespace slidemill
