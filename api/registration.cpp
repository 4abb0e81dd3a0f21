#include "api/registration.h"

#include "api/call_scope.h"
#include "api/cohort.h"
#include "api/preparation.h"
#include "core/csv_cell.h"
#include "core/encoding.h"
#include "core/text.h"
#include "core/version.h"
#include "input/fingerprint.h"
#include "kernels/cpu/mask_logic.h"
#include "pipeline/survey/slide_files.h"
#include "report/drawing.h"
#include "report/page.h"
#include "results/drawings.h"
#include "results/ledger.h"
#include "study/registration/sections.h"
#include "study/summarize/group_figures.h"

namespace slidemill {
namespace {

constexpr const char* kBlendSuffix = ".blend.png";
constexpr const char* kCarriedSuffix = ".geojson";

// By slide. One without a block is its own.
std::vector<size_t> FindReferences(const Cohort& cohort, const std::string& manifest) {
  const StoredStudy study = ManifestOf(cohort);
  const std::optional<size_t> column = study.FindColumn("block");
  if (!column)
    throw UsageError("{} needs the column block, in which the sections of one block have one name", manifest);
  std::map<std::wstring, size_t> firsts;
  std::vector<size_t> references;
  for (const StoredSlide& slide : study.slides) {
    const std::string& block = slide.cells[*column];
    references.push_back(IsMissing(block) ? references.size()
                                          : firsts.try_emplace(FoldCase(block), references.size()).first->second);
  }
  return references;
}

// Any threads may register slides at once.
class Registrar {
 public:
  explicit Registrar(Path out) : out_(std::move(out)) {}

  // Nothing that an earlier command has left may pass for a failed slide's.
  RegisteredSlide Register(const SlideInput& slide, const SlideInput& reference) try {
    const StoredTransform transform = RecallOrAlign(slide, reference);
    if (&slide != &reference && !reference.roi.empty()) CarryTo(slide, reference, transform.map);
    return {slide.id, reference.id, false, transform.message, transform.error_um};
  } catch (const SlideError& error) {
    for (const std::string_view suffix : {kTransformSuffix.data(), kBlendSuffix, kCarriedSuffix}) {
      if (AuthorshipOf(FileOf(slide, suffix)) == Authorship::kFree) Remove(FileOf(slide, suffix));
    }
    return {slide.id, reference.id, true, error.what()};
  }

 private:
  Path FileOf(const SlideInput& slide, std::string_view suffix) const {
    return out_ / (slide.id + std::string(suffix));
  }
  Path LandmarksOf(const SlideInput& slide) const {
    return DrawnFile(JobFolder{out_}.Slide(slide.id), kDrawnLandmarks);
  }

  void Publish(const Path& file, std::string_view bytes) {
    const std::lock_guard lock(ledger_);
    PublishNoted(file, bytes);
  }

  std::string Describe(const SlideInput& slide) const {
    return fmt::format("{} {} {} {} {}\n", slide.id, FingerprintOf(Path(slide.file)), slide.mpp.value_or(0),
                       slide.series.value_or(-1), ReadIfPresent(LandmarksOf(slide)).value_or(""));
  }

  TissueSection Look(const SlideInput& slide) const {
    const SlideFromAfar seen = LookFromAfar(slide, 900, 3000);
    TissueSection section(seen.overview.pixels, seen.tissue.search, cpu::Or(seen.tissue.marks, seen.tissue.canvas),
                          seen.is_fluorescence, seen.microns, {seen.overview.cell_width, seen.overview.cell_height});
    if (IsOccupied(LandmarksOf(slide)))
      section.landmarks = ReadAnnotations(LandmarksOf(slide), seen.info.bounds_origin).marks;
    return section;
  }

  template <class Work>
  static auto WithReference(const SlideInput& reference, const Work& work) try {
    return work();
  } catch (const SlideError& error) {
    throw SlideError("its reference {} cannot be used: {}", reference.id, error.what());
  }

  StoredTransform RecallOrAlign(const SlideInput& slide, const SlideInput& reference) {
    const Path file = FileOf(slide, kTransformSuffix);
    std::string inputs = Describe(slide);
    inputs = fmt::format("{:016x}", Hash(inputs + WithReference(reference, [&] { return Describe(reference); }) +
                                         std::string(Version())));
    if (IsOccupied(file) && LoadTransform(file).inputs == inputs) return LoadTransform(file);

    const TissueSection section = Look(slide);
    StoredTransform transform;
    if (&slide != &reference) {
      const TissueSection fixed = WithReference(reference, [&] { return Look(reference); });
      transform = AlignSection(fixed, section);
      Publish(FileOf(slide, kBlendSuffix), EncodePng(ShrinkToFit(BlendSections(fixed, section, transform.map), 900)));
    }
    transform.reference = reference.id;
    transform.inputs = inputs;
    Publish(file, EncodeTransform(transform));
    return LoadTransform(file);
  }

  void CarryTo(const SlideInput& slide, const SlideInput& reference, const Transform& map) {
    const SlideInfo info = OpenPixelsOf(slide).picture->info();
    const std::vector<Region> regions =
        ReadRegionsOnSlide(reference.roi, OpenPixelsOf(reference).picture->info(), {}).regions;
    const std::vector<Region> carried = CarryRegions(regions, map, info.size());
    if (std::ranges::all_of(carried, &Region::is_ignored))
      throw SlideError("the reference's regions all lie beyond this section");
    const Path file = FileOf(slide, kCarriedSuffix);
    if (AuthorshipOf(file) == Authorship::kEdited)
      return log::Warning("{} has been edited, and stays as it is; remove it to get the regions anew", file.string());
    Publish(file, RegionsAsGeoJson(carried, info.bounds_origin));
  }

  Path out_;
  std::mutex ledger_;
};

std::string DrawRegistrationPage(const std::vector<RegisteredSlide>& slides) {
  std::string body =
      "<h1>Sections</h1>\n<p>The reference is green, and the section magenta. Where they agree, the tissue is "
      "grey.</p>\n";
  for (const auto& [id, reference, has_failed, message, error] : slides) {
    if (id == reference && !has_failed) continue;
    body += fmt::format("<h2>{} on {}</h2>\n", EscapeHtml(id), EscapeHtml(reference));
    if (error) body += fmt::format("<p>The error is about {:.0f} &micro;m.</p>\n", *error);
    body += fmt::format("<p class=\"{}\">{}</p>\n", has_failed ? "failed" : "note", EscapeHtml(message));
    std::string address;
    for (const unsigned char byte : id) address += fmt::format("%{:02x}", byte);
    if (!has_failed) body += fmt::format("<img loading=\"lazy\" alt=\"\" src=\"{}{}\">\n", address, kBlendSuffix);
  }
  return MakePage("slidemill sections", body);
}

}  // namespace

std::vector<RegisteredSlide> RegisterSections(const RegistrationOptions& options, const log::Sink& on_message) {
  const CallScope scope(options.threads, on_message);
  if (options.out.empty()) throw UsageError("-o needs the name of a folder");
  const Path out = options.out;
  Cohort cohort = ListCohort({options.manifest}, options.listing);
  for (const std::string& warning : cohort.warnings) log::Warning("{}", warning);
  CheckIdsDiffer(cohort);
  const std::vector<size_t> references = FindReferences(cohort, options.manifest);
  GiveDrawings({out}, kDrawnRegions, &SlideInput::roi, cohort);

  std::vector<std::string> names{kRegistrationTableName, kPreparedManifestName, kPreparedPageName};
  std::vector<std::string> inputs{options.manifest};
  std::map<std::string, std::vector<std::string>> columns;
  for (size_t i = 0; i < references.size(); ++i) {
    const SlideInput& slide = cohort.slides[i];
    const bool is_carried = references[i] != i && !cohort.slides[references[i]].roi.empty();
    columns["roi"].push_back(is_carried ? slide.id + kCarriedSuffix : slide.roi);
    columns["transform"].push_back(slide.id + std::string(kTransformSuffix));
    names.insert(names.end(), {columns["transform"].back(), slide.id + kBlendSuffix});
    if (is_carried) names.push_back(columns["roi"].back());
    inputs.insert(inputs.end(), {slide.file, slide.roi});
  }
  ProtectPreparedFiles(out, names, inputs);
  for (const char* name : {kRegistrationTableName, kPreparedManifestName}) {
    if (AuthorshipOf(out / name) == Authorship::kEdited)
      throw UsageError("{} has been edited, and would be replaced; move it, or choose another folder with -o",
                       (out / name).string());
  }
  MakeFolder(out);

  Registrar registrar(out);
  std::vector<RegisteredSlide> slides(references.size());
  SlideCounter counter("aligning", slides.size());
  ForEachPiece(slides.size(), 1, [&](size_t i, size_t /*first*/, size_t /*count*/) {
    slides[i] = registrar.Register(cohort.slides[i], cohort.slides[references[i]]);
    counter.CountOne();
  });
  std::string table = "id,status,message,error_um,reference\n";
  for (const auto& [id, reference, has_failed, message, error] : slides)
    table += CsvLine({id, has_failed ? "failed" : "ok", message}, {NumberCell(error), TextCell(reference)});
  PublishNoted(out / kRegistrationTableName, table);
  PublishNoted(out / kPreparedManifestName, ManifestWith(cohort, columns));
  PublishNoted(out / kPreparedPageName, DrawRegistrationPage(slides));
  return slides;
}

std::vector<Level0Position> ApplyTransform(const std::string& file, Towards towards,
                                           std::vector<Level0Position> positions) {
  const Transform map = LoadTransform(file).map;
  for (Level0Position& at : positions) at = towards == Towards::kReference ? map.ToReference(at) : map.ToSection(at);
  return positions;
}

}  // namespace slidemill
