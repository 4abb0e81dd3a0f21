#include "api/sweep.h"

#include <cmath>
#include <set>

#include "api/cohort.h"
#include "api/evaluation.h"
#include "api/inputs.h"
#include "api/open_study.h"
#include "core/csv_cell.h"
#include "report/page.h"
#include "report/sweep_page.h"
#include "results/ledger.h"
#include "results/summary/summary_file.h"
#include "study/summarize/group_figures.h"
#include "study/summarize/pooled_figures.h"

namespace slidemill {
namespace {

constexpr size_t kMostValues = 64;
constexpr const char* kStartOfTable = "parameter,value,";

// A comma within brackets or quotes belongs to its value.
std::vector<std::string> SplitValues(std::string_view text) {
  std::vector<std::string> values(1);
  int depth = 0;
  char quote = 0;
  for (const char letter : text) {
    if (letter == quote) {
      quote = 0;
    } else if (quote == 0 && (letter == '"' || letter == '\'')) {
      quote = letter;
    } else if (quote == 0) {
      depth += static_cast<int>(letter == '[' || letter == '{') - static_cast<int>(letter == ']' || letter == '}');
    }
    if (letter == ',' && depth == 0 && quote == 0) {
      values.emplace_back();
    } else {
      values.back() += letter;
    }
  }
  for (std::string& value : values) value = std::string(Trim(value));
  return values;
}

bool HasLabelsToScore(const JobOptions& options, const Pipeline& pipeline) {
  if (options.inputs.size() != 1 || pipeline.objects == kNoStep || pipeline.labels != kNoStep) return false;
  return std::ranges::all_of(ListCohort(options.inputs, options.listing).slides,
                             [](const SlideInput& slide) { return !slide.labels.empty(); });
}

void ProtectSweepFiles(const Path& out) {
  const Path table = out / Sweep::kTableName;
  const Path page = out / Sweep::kPageName;
  const bool is_table_ours = !IsOccupied(table) || FileStartsWith(table, kStartOfTable);
  if (is_table_ours && (!IsOccupied(page) || IsOurPage(page))) return;
  throw UsageError("{} is not slidemill's, and would be replaced; move it, or choose another folder with -o",
                   (is_table_ours ? page : table).string());
}

}  // namespace

Sweep::Sweep(const JobOptions& options) : out_(options.out) {
  const std::string text = options.sweep.value_or("");
  const size_t equals = text.find('=');
  if (options.out.empty()) throw UsageError("-o needs the name of a folder");
  parameter_ = Trim(text.substr(0, equals));
  values_ = SplitValues(equals != std::string::npos ? text.substr(equals + 1) : "");
  if (std::ranges::count(values_, "") > 0)
    throw UsageError("--sweep cannot be \"{}\"; write STEP.parameter=A,B,C", text);
  if (values_.size() > kMostValues) throw UsageError("--sweep has more than the limit of {} values", kMostValues);
  ProtectSweepFiles(out_);

  std::set<std::string> names;
  for (const std::string& value : values_) {
    std::string name = parameter_ + "=" + value;
    JobOptions& job = jobs_.emplace_back(options);
    job.overrides.push_back(name);
    std::ranges::replace(name, '/', '_');
    if (!names.insert(Lowercase(name)).second) throw UsageError("--sweep has the value {} twice", value);
    job.out = out_ / name;
    job.sweep.reset();
    if (jobs_.size() > 1) job.trace.reset();
  }
  const Pipeline pipeline = LoadPipeline(SourceOf(jobs_[0])).sets[0];
  is_scored_ = HasLabelsToScore(options, pipeline);
  if (!is_scored_) return;
  for (JobOptions& job : jobs_) {
    job.write = ChooseOutputs(job.write, pipeline);
    std::ranges::copy(Evaluation(job, {}).Outputs(), std::back_inserter(job.write));
  }
}

void Sweep::PublishFindings(std::span<const JobSpec> specs) const {
  SweepTable table{parameter_, values_};
  for (size_t i = 0; i < specs.size(); ++i) {
    std::vector<Summary> summaries;
    const StoredStudy study = OpenStudy(jobs_[i].out);
    for (const StoredSlide& slide : std::span(study.slides).first(specs[i].cohort.slides.size())) {
      if (slide.row.HasResults()) summaries.push_back(RequireSummary(study.folder.Slide(slide.id)));
    }
    table.Put("slides", i, static_cast<double>(summaries.size()));
    if (is_scored_) {
      const Json scores = Evaluation(jobs_[i], {}).Score(jobs_[i].out).at("mean");
      for (const auto& [name, score] : scores.items()) table.Put(name, i, score);
    }
    for (const auto& [name, figure] : PoolFigures(summaries)) table.Put(name, i, figure);
  }

  std::vector<std::string> header{"parameter", "value"};
  for (const SweepTable::Column& column : table.columns) header.push_back(column.name);
  std::string text = CsvLine(header);
  for (size_t i = 0; i < values_.size(); ++i) {
    std::vector<std::string> cells;
    for (const SweepTable::Column& column : table.columns) cells.push_back(NumberCell(column.figures[i]));
    text += CsvLine({parameter_, values_[i]}, cells);
  }
  ProtectSweepFiles(out_);
  PublishUnlessEdited(out_ / kTableName, text);
  PublishFile(out_ / kPageName, DrawSweepPage(table));
}

}  // namespace slidemill
