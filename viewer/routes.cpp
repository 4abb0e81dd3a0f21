#include "viewer/routes.h"

#include <array>
#include <cmath>

#include "api/preparation.h"
#include "core/channel_names.h"
#include "core/csv_cell.h"
#include "core/embedded_text.h"
#include "results/drawings.h"
#include "results/json.h"
#include "viewer/actions.h"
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

// The page is one file, so every other request can carry the token.
std::string WholePage() {
  std::string page(PageFile("viewer.html"));
  for (const char* name : {"leaflet.css", "viewer.css"}) page += fmt::format("<style>\n{}</style>\n", PageFile(name));
  page += fmt::format("<script>\n{}\n</script>\n<script>\n", PageFile("leaflet.js"));
  for (const char* name : {"common.js", "channels.js", "drawings.js", "editor.js", "teaching.js", "cores.js", "pane.js",
                           "study.js", "viewer.js"})
    page += PageFile(name);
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

ShownObjects& ObjectsOf(const ShownSlide& slide, const HttpRequest& request) {
  const auto further = slide.further_sets.find(TextIn(request, "set"));
  if (further != slide.further_sets.end()) return *further->second;
  if (!slide.objects || request.query.contains("set")) throw UsageError("the slide has no such objects");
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
  if (name == kEpitheliumClass && layout.epithelium)
    return DrawMaskTile(*layout.epithelium, {200, 0, 0}, slide.scale.level0, tile);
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

constexpr std::array kPurposes{kDrawnRegions, kDrawnCorrections, kDrawnMarks, kDrawnStrokes, kDrawnLandmarks};

// The files drawn-N.geojson are those that release 8acc37e saved.
Json DescribeDrawings(const ShownFolder& folder, const std::string& id) {
  Json json{{"earlier", Json::array()}, {"table", folder.RowsOf(id)}};
  for (const char* purpose : kPurposes) {
    json["features"][purpose] = ReadDrawnFeatures(folder.DrawnFileOf(id, purpose));
    json["files"][purpose] = folder.DrawnFileOf(id, purpose).string();
  }
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(folder.study.folder.Slide(id).path, absent)) {
    if (!entry.path().filename().string().starts_with("drawn-") || entry.path().extension() != ".geojson") continue;
    for (const Json& feature : ReadDrawnFeatures(entry.path())) json["earlier"].push_back(feature);
  }
  return json;
}

size_t IndexOfSlide(const ShownFolder& folder, const HttpRequest& request) {
  const std::vector<StoredSlide>& slides = folder.study.slides;
  const auto found = std::ranges::find(slides, TextIn(request, "slide"), &StoredSlide::id);
  if (found == slides.end()) throw UsageError("{} has no such slide", folder.study.folder.path.string());
  return found - slides.begin();
}

}  // namespace

Routes::Routes(std::vector<std::string> outs) : outs_(std::move(outs)), latest_run_(outs_[0]) {
  for (const std::string& out : outs_) folders_.push_back(std::make_shared<ShownFolder>(out));
}

HttpResponse Routes::Answer(const HttpRequest& request) {
  const std::string route = request.method + " " + request.path;
  if (route == "GET /") return {"text/html; charset=utf-8", WholePage()};
  if (route == "GET /runs") return AsResponse(DescribeRuns());
  if (!request.query.contains("slide")) return AnswerAboutRun(route, request);

  // Drawings need no open slide, so marking a cell of the gallery leaves the one in view as it is.
  const std::shared_ptr<const ShownFolder> folder = FolderOf(request);
  const std::string& id = folder->study.slides[IndexOfSlide(*folder, request)].id;
  if (route == "GET /drawn") return AsResponse(DescribeDrawings(*folder, id));
  if (request.method == "POST" && std::ranges::count(kPurposes, request.path.substr(1)) > 0)
    return AsResponse(ChangeDrawnFeatures(folder->DrawnFileOf(id, request.path.substr(1)), request.body));
  return AnswerAboutSlide(route, request);
}

HttpResponse Routes::AnswerAboutRun(const std::string& route, const HttpRequest& request) {
  const std::shared_ptr<const ShownFolder> run = FolderOf({.query = {{"run", "0"}}});
  if (route == "GET /gallery") return AsResponse(teacher_.Gallery(*run));
  if (route == "GET /cut-off")
    return AsResponse(CommandsForCutOff(*run, TextIn(request, "column"), NumberIn(request, "cut", -1e30, 1e30)));
  const std::lock_guard one_at_a_time(acting_);
  if (route == "GET /table")
    return AsResponse(SummaryTable(latest_run_, TextIn(request, "by"), TextIn(request, "across")));
  if (route == "POST /fit") return AsResponse(FitMarks(*run));
  if (route == "POST /fit-pixels") return AsResponse(FitStrokes(*run));
  if (route != "POST /apply") throw UsageError("there is no such page");
  const Json answer = ApplyAsNewRun(*run, TextIn(request, "marks") == "true");
  latest_run_ = answer.at("folder");
  return AsResponse(answer);
}

HttpResponse Routes::AnswerAboutSlide(const std::string& route, const HttpRequest& request) {
  const std::shared_ptr<const ShownSlide> open = SlideOf(request);
  const ShownSlide& slide = *open;
  if (route == "GET /slide") return AsResponse(slide.Describe());
  if (route == "GET /image" && slide.pixels) return {"image/jpeg", DrawImage(slide, request)};
  if (route == "GET /range" && slide.channels)
    return AsResponse(slide.channels->UsualRange(FindChannel(slide.channels->Names(), TextIn(request, "channel"))));
  if (route == "GET /mask") return {"image/png", DrawMask(slide, TextIn(request, "name"), TileIn(request))};
  if (route == "GET /measured" && slide.measured) return {"image/png", slide.measured->Draw(TileIn(request))};
  if (route == "GET /areas" && slide.pixels)
    return {
        "image/png",
        LiveStep::OfPixelModel(ModelOfStrokes(*FolderOf(request)), *slide.pixels, slide.scale).Draw(TileIn(request))};
  if (route == "GET /transform") return AsResponse(slide.transform ? ToJson(*slide.transform) : Json());
  if (route == "GET /object") return AsResponse(DescribeObjectAt(ObjectsOf(slide, request), request));
  if (route == "GET /lesson") return AsResponse(teacher_.Learn(*FolderOf(request), slide));
  if (route == "GET /legend") return AsResponse(ColoringFor(slide, request).Legend());
  if (route == "GET /objects")
    return {"image/png", DrawObjectsTile(ObjectsOf(slide, request), ColoringFor(slide, request), TileIn(request))};
  if (route != "GET /outlines") throw UsageError("there is no such page");
  ObjectsOf(slide, request).ReadShapes();
  return AsResponse(true);
}

Coloring Routes::ColoringFor(const ShownSlide& slide, const HttpRequest& request) {
  if (request.query.contains("lesson")) {
    if (std::shared_ptr<const Classifier> model = teacher_.model())
      return {ObjectsOf(slide, request), std::move(model)};
  }
  return {ObjectsOf(slide, request), TextIn(request, "column"), ParseNumber(TextIn(request, "cut"))};
}

Json Routes::DescribeRuns() {
  Json runs = Json::array();
  for (const std::string& out : outs_) {
    const auto folder = std::make_shared<ShownFolder>(out);
    runs.push_back(folder->Describe());
    const std::lock_guard lock(mutex_);
    folders_[runs.size() - 1] = folder;
  }
  return runs;
}

std::shared_ptr<const ShownFolder> Routes::FolderOf(const HttpRequest& request) {
  const auto run = static_cast<size_t>(NumberIn(request, "run", 0, static_cast<double>(outs_.size() - 1)));
  const std::lock_guard lock(mutex_);
  return folders_[run];
}

// One slide more than there are runs stays open, since the browser may still ask for the one before.
std::shared_ptr<ShownSlide> Routes::SlideOf(const HttpRequest& request) {
  const std::shared_ptr<const ShownFolder> folder = FolderOf(request);
  const size_t index = IndexOfSlide(*folder, request);
  const SlideFolder own = folder->study.folder.Slide(folder->study.slides[index].id);
  std::error_code unfinished;
  const Path last_file =
      folder->kind == ShownFolder::Kind::kRun ? own.Summary() : folder->study.folder.path / kPreparedPageName;
  const Key key{own.path, std::filesystem::last_write_time(last_file, unfinished)};
  const std::lock_guard lock(mutex_);
  for (const auto& [kept, slide] : recent_) {
    if (kept == key) return slide;
  }
  if (recent_.size() > outs_.size()) recent_.pop_back();
  return recent_.emplace_front(key, std::make_shared<ShownSlide>(*folder, index)).second;
}

}  // namespace slidemill
