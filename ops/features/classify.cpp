#include <cmath>

#include "objects/classes.h"
#include "ops/features/grades.h"
#include "ops/features/means.h"

namespace slidemill {
namespace {

constexpr std::array kBounds{"weak", "moderate", "strong"};

std::vector<double> CutOffsOf(const Arguments& args) {
  if (args.Has("positive")) return {args.Number("positive")};
  return {args.Number("weak"), args.Number("moderate"), args.Number("strong")};
}

std::vector<Column> ClassColumn(const Signature& step) {
  Column column{.name = step.input_names[1] + "_class",
                .definition =
                    "negative, 1+, 2+ or 3+; with one cut-off, negative or positive. The first column of "
                    "classes is also the object's class in QuPath",
                .classes = WithColors({"negative", "1+", "2+", "3+"})};
  if (step.args.Has("positive")) column.classes = WithColors({"negative", "positive"});
  return {column};
}

// The mean is as stored.
double GradeOf(double mean, const Signature& step, const std::vector<double>& cut_offs) {
  const double value = step.input_types[1].encoding.Decode(mean);
  return static_cast<double>(std::ranges::count_if(cut_offs, [value](double cut_off) { return value >= cut_off; }));
}

Features Classified(const Call& call, Features means) {
  const std::vector<double> cut_offs = CutOffsOf(call.args);
  for (double& cell : means.cells) {
    if (!std::isnan(cell)) cell = GradeOf(cell, call, cut_offs);
  }
  return means;
}

void ClassifyOnJoined(const JoinedCall& call, double* row) {
  *row = GradeOf(cpu::SummarizeCounts(call.samples, {}, 0).mean, call.step, CutOffsOf(call.step.args));
}

Value ClassifyOnCpu(const Call& call) {
  return call.With<Gray8, Gray16>(
      1, [&](const auto& image) { return Classified(call, MeansUnder(call.In<Objects>(), image)); });
}

DeviceResult ClassifyOnDevice(const DeviceCall& call) { return Classified(call, MeansUnder(call, call.Image(1))); }

Parameter Bound(const char* name, const char* help, const char* fallback) {
  return Number(name, help).Between(-1e6, 1e6).Default(fallback);
}

}  // namespace

Type CheckedGrades(const Signature& step) {
  if (!std::ranges::is_sorted(kBounds, {}, [&](const char* bound) { return step.args.Number(bound); })) {
    throw UsageError("weak, moderate and strong must rise in that order");
  }
  return {Kind::kFeatures};
}

StepFigures ScoresOfGrades(const Signature& /*step*/, const StepCounts& counts) {
  const std::vector<double> by_class(counts.begin(), counts.end());
  const double total = std::accumulate(by_class.begin(), by_class.end(), 0.0);
  StepFigures figures{{"objects_by_class", counts}, {"positive_share", (total - by_class[0]) / total}};
  if (by_class.size() == 4)
    figures.emplace_back("h_score", 100 * (by_class[1] + 2 * by_class[2] + 3 * by_class[3]) / total);
  return figures;
}

extern const Operation kClassify{
    .name = "classify",
    .summary =
        "Grades each object by an image's mean under it. The slide gets its `positive_share` and its `h_score`, from 0 "
        "to 300",
    .inputs = {{"objects", Kind::kObjects}, {"image", Kind::kGray}},
    .parameters = {Bound("weak", "From this mean on, an object is 1+", "0.2"),
                   Bound("moderate", "From this, 2+", "0.4"), Bound("strong", "From this, 3+", "0.6"),
                   Number("positive",
                          "One cut-off in place of those three, which gives negative and positive, and no `h_score`")
                       .Between(-1e6, 1e6)
                       .Optional()},
    .output = CheckedGrades,
    .columns = ClassColumn,
    .summarize = ScoresOfGrades,
    .on_cpu = ClassifyOnCpu,
    .on_device = ClassifyOnDevice,
    .on_joined = ClassifyOnJoined,
    .probe = cpu::Probe::kValue,
};

}  // namespace slidemill
