#include "viewer/teacher.h"

#include "api/call_scope.h"
#include "api/stored_pixels.h"
#include "input/resampling.h"
#include "objects/classes.h"
#include "report/drawing.h"
#include "results/drawings.h"
#include "results/readers/stored_objects.h"

namespace slidemill {
namespace {

constexpr size_t kCellsInGallery = 24;

struct UnsureCell {
  double probability;
  size_t slide;
  Location at;
  int class_index;
  double mpp;
};

// So many of a slide's objects, from its top, with the fields that the features need.
Batch FirstObjects(const ObjectSource& source, const std::vector<std::string>& features, size_t count) {
  struct Enough : std::exception {};
  Selection selection = Selection::None(source.schema());
  for (const size_t field : FeatureTable::FieldsOf(features, source.schema())) selection.columns[field] = true;
  Batch first{std::vector<std::vector<double>>(selection.columns.size())};
  try {
    source.ForEachBatch(selection, [&](const Batch& batch) {
      first.Append(batch, 0, batch.size());
      if (first.size() >= count) throw Enough();
    });
  } catch (const Enough&) {
    return first;
  }
  return first;
}

// The least sure come first. None is beside a mark.
std::vector<UnsureCell> UnsureCellsOf(const SlideFolder& folder, size_t slide, const Classifier& model,
                                      const std::vector<Mark>& marks, size_t most_read) {
  const std::unique_ptr<ObjectSource> source = OpenStoredObjects(folder);
  const Batch objects = FirstObjects(*source, model.features, most_read);
  const FeatureTable table(model.features, source->schema(), objects);
  const double mpp = source->schema().scale.level0_mpp.value_or(0.5);
  std::vector<UnsureCell> cells;
  std::vector<float> values(model.features.size());
  for (size_t row = 0; row < objects.size(); row += 1 + objects.size() / 2000) {
    const Location at{objects.columns[Schema::kX][row], objects.columns[Schema::kY][row]};
    const auto is_near = [&](const Mark& mark) { return std::hypot(mark.at.x - at.x, mark.at.y - at.y) * mpp < 4; };
    if (!table.Read(row, values) || std::ranges::any_of(marks, is_near)) continue;
    const auto [index, probability] = model.Classify(values);
    cells.push_back({probability, slide, at, index, mpp});
  }
  std::ranges::stable_sort(cells, {}, &UnsureCell::probability);
  cells.resize(std::min(cells.size(), kCellsInGallery));
  return cells;
}

// The picture is 48 um across, and empty if the slide is not there.
std::string PictureAround(const StoredStudy& study, const UnsureCell& cell) try {
  constexpr int kSide = 96;
  const std::unique_ptr<Slide> slide = OpenPixelsOf(study, study.slides[cell.slide]).picture;
  const Scale scale{slide->info().size(), 0.5 / cell.mpp};
  const Rect wanted =
      Rect::At({static_cast<int>(cell.at.x / scale.factor), static_cast<int>(cell.at.y / scale.factor)}, {})
          .Grown(kSide / 2);
  const Rect area = wanted.Intersection(Rect::Of(scale.AnalysisSize()));
  Rgb picture(wanted.size());
  picture.Fill(Rect::Of(wanted.size()), kWhite);
  Damage damage;
  CopyPixels(ReadResampled(*slide, scale.factor, area, &damage), Rect::Of(area.size()), picture,
             area.origin() + -wanted.origin());
  return JpegDataUrl(picture, 92);
} catch (const SlideError&) {
  return {};
}

}  // namespace

Teacher::MarkedSlide Teacher::ReadMarks(const Path& file, ShownObjects& objects,
                                        const std::vector<std::string>& features) {
  const Schema& schema = objects.schema();
  MarkedSlide slide{.marks = ReadAnnotations(file, schema.bounds_origin).marks};
  if (slide.marks.empty()) return slide;
  const std::shared_ptr<const FeatureTable> table = objects.Features(features);
  const size_t area = std::ranges::find(features, schema.AreaName()) - features.begin();
  std::vector<float> values(features.size());
  const auto area_of = [&](size_t row) {
    return table->Read(row, values) && area < values.size() ? values[area] : kUndefined;
  };
  for (const auto& [row, mark] : MatchMarks(slide.marks, table->centroids(), area_of, schema.scale)) {
    if (!mark->class_name.empty() && mark->class_name != kIgnoreClass && table->Read(row, values))
      slide.examples.emplace_back(mark->class_name, values);
  }
  return slide;
}

Json Teacher::Learn(const ShownFolder& run, const ShownSlide& open) {
  const std::lock_guard lock(mutex_);
  const StoredStudy& study = run.study;
  Examples examples{.features = FeaturesForMarks(SchemaOfStudy(study)), .are_marks = true};
  if (open.objects) open.objects->Features(examples.features);
  for (size_t i = 0; i < study.slides.size(); ++i) {
    const std::string& id = study.slides[i].id;
    const SlideFolder folder = study.folder.Slide(id);
    const Path file = run.DrawnFileOf(id, kDrawnMarks);
    if (!study.slides[i].row.HasResults() || !IsOccupied(file)) continue;
    const std::string version = ChecksumOfFile(file) + ChecksumOfFile(folder.Summary());
    if (marked_[id].version != version) {
      std::optional<ShownObjects> other;
      marked_[id] = ReadMarks(
          file,
          open.objects && open.folder.path == folder.path ? *open.objects : other.emplace(OpenStoredObjects(folder)),
          examples.features);
      marked_[id].version = version;
    }
    for (const auto& [name, values] : marked_[id].examples) examples.by_class[name].push_back({i, values});
  }

  const std::string group = ChooseGroup(study, std::nullopt);
  const Fitted fitted = examples.by_class.size() > 1 ? FitClasses(examples, GroupsOfSlides(study, group)) : Fitted();
  model_ = fitted.model.classes.empty() ? nullptr : std::make_shared<Classifier>(fitted.model);
  Json classes = Json::array();
  for (const auto& [name, of_class] : examples.by_class) {
    const size_t index = classes.size();
    classes.push_back({{"name", name}, {"marks", of_class.size()}});
    if (model_)
      classes.back().update({{"color", model_->classes[index].color}, {"correct", fitted.confusion[index][index]}});
  }
  return {{"classes", classes},
          {"has_model", model_ != nullptr},
          {"group", fitted.groups > 1 ? Json(group == "id" ? "slide" : group) : Json()}};
}

std::shared_ptr<const Classifier> Teacher::model() {
  const std::lock_guard lock(mutex_);
  return model_;
}

// A cohort that takes too long is looked through in parts, and the next gallery goes on where this one has stopped.
Json Teacher::Gallery(const ShownFolder& run) {
  constexpr size_t kMostRead = 2'000'000;
  const double deadline = Now() + 3;
  const CallScope scope(std::nullopt, {});
  const std::lock_guard lock(mutex_);
  if (!model_) throw UsageError("mark cells of two classes first");
  const StoredStudy& study = run.study;
  const size_t slides = study.slides.size();
  std::vector<std::vector<UnsureCell>> by_slide(slides);
  std::atomic<size_t> seen = 0;
  ForEachPiece(scope.threads(), 1, [&](size_t /*thread*/, size_t /*first*/, size_t /*count*/) {
    for (size_t turn = 0; Now() < deadline && (turn = seen++) < slides;) {
      const size_t slide = (next_in_gallery_ + turn) % slides;
      const std::string& id = study.slides[slide].id;
      if (!study.slides[slide].row.HasResults()) continue;
      const std::vector<Mark> marks = marked_.contains(id) ? marked_.at(id).marks : std::vector<Mark>();
      by_slide[slide] = UnsureCellsOf(study.folder.Slide(id), slide, *model_, marks,
                                      std::max<size_t>(kMostRead / std::max<size_t>(slides, 4), 20'000));
    }
  });
  next_in_gallery_ += std::min<size_t>(seen, slides);

  // No one slide fills the gallery.
  std::vector<UnsureCell> cells;
  for (const std::vector<UnsureCell>& some : by_slide)
    std::copy_n(some.begin(), std::min(some.size(), 3 + kCellsInGallery / slides), std::back_inserter(cells));
  std::ranges::stable_sort(cells, {}, &UnsureCell::probability);
  std::vector<Json> shown(std::min(cells.size(), kCellsInGallery));
  ForEachPiece(shown.size(), 1, [&](size_t i, size_t /*first*/, size_t /*count*/) {
    const std::string& id = study.slides[cells[i].slide].id;
    const Point origin = SchemaOfStored(study.folder.Slide(id)).bounds_origin;
    shown[i] = {{"slide", id},
                {"place", {cells[i].at.x - origin.x, cells[i].at.y - origin.y}},
                {"class", model_->classes[cells[i].class_index].name},
                {"picture", PictureAround(study, cells[i])}};
  });
  return {{"cells", shown}, {"slides", std::min<size_t>(seen, slides)}};
}

}  // namespace slidemill
