// `slidemill summarize`, `fit`, `fit-pixels` and `compare`
#include <cmath>
#include <numeric>

#include "cli/commands.h"
#include "cli/console.h"
#include "core/json.h"

namespace slidemill {
namespace {

size_t WidthOf(const std::vector<std::string>& names) {
  size_t width = 8;
  for (const std::string& name : names) width = std::max(width, name.size());
  return width;
}

double CorrectShare(const FitReport& report, size_t index) {
  return static_cast<double>(report.confusion[index][index]) / static_cast<double>(report.examples[index]);
}

Json FitAsJson(const FitReport& report, const char* examples) {
  Json json{{"features", report.features}, {"classes", Json::object()}};
  double correct = 0;
  double balanced = 0;
  for (size_t i = 0; i < report.classes.size(); ++i) {
    Json& entry = json["classes"][report.classes[i]] = {{examples, report.examples[i]}};
    if (!report.centres.empty()) entry["centre"] = report.centres[i];
    if (report.confusion.empty()) continue;
    entry["correct"] = CorrectShare(report, i);
    for (size_t given = 0; given < report.classes.size(); ++given)
      entry["taken_for"][report.classes[given]] = report.confusion[i][given];
    correct += static_cast<double>(report.confusion[i][i]);
    balanced += CorrectShare(report, i) / static_cast<double>(report.classes.size());
  }
  if (report.confusion.empty()) return json;
  json.update({{"accuracy", correct / std::accumulate(report.examples.begin(), report.examples.end(), 0.0)},
               {"balanced_accuracy", balanced},
               {"group", report.group},
               {"groups", report.groups}});
  return json;
}

// The three features in which the cluster lies farthest from the mean of all.
std::string DescribeCluster(const FitReport& report, size_t cluster) {
  const double objects = std::accumulate(report.examples.begin(), report.examples.end(), 0.0);
  std::vector<std::pair<double, std::string>> traits;
  for (size_t feature = 0; feature < report.features.size(); ++feature) {
    double mean = 0;
    for (size_t i = 0; i < report.centres.size(); ++i)
      mean += report.centres[i][feature] * static_cast<double>(report.examples[i]) / objects;
    const double centre = report.centres[cluster][feature];
    traits.emplace_back(
        -std::abs(centre - mean) / report.spreads[feature],
        fmt::format("{} {} ({:.3g})", centre > mean ? "high" : "low", report.features[feature], centre));
  }
  std::ranges::sort(traits);
  std::vector<std::string> words;
  for (const auto& [distance, word] : std::span(traits).first(std::min<size_t>(3, traits.size())))
    words.push_back(word);
  return Join(words, ", ");
}

void PrintFit(const FitReport& report, const char* examples) {
  const size_t width = WidthOf(report.classes);
  fmt::print("{:<{}}{:>9}{}\n", "class", width, examples, report.confusion.empty() ? "" : "  correct");
  for (size_t i = 0; i < report.classes.size(); ++i) {
    fmt::print("{:<{}}{:>9}", report.classes[i], width, report.examples[i]);
    if (!report.confusion.empty()) fmt::print("{:>9.3f}", CorrectShare(report, i));
    fmt::print("{}\n", report.centres.empty() ? "" : "  " + DescribeCluster(report, i));
  }
  if (report.confusion.empty()) return;
  const Json json = FitAsJson(report, examples);
  fmt::print("accuracy {:.3f} and balanced accuracy {:.3f}, on {}\n", json["accuracy"].get<double>(),
             json["balanced_accuracy"].get<double>(),
             report.groups > 1 ? fmt::format("slides left out by {} ({} groups)", report.group, report.groups)
                               : "marks left out");
}

void ShowFit(const FitReport& report, const char* examples, bool as_json) {
  if (report.groups == 1 && report.confusion.empty())
    log::Warning("all annotations are in one {}, so nothing can be left out to measure the accuracy",
                 report.group == "id" ? "slide" : report.group);
  if (as_json) {
    fmt::print("{}", Dump(FitAsJson(report, examples)));
  } else {
    PrintFit(report, examples);
  }
}

Json ComparisonAsJson(const SlideComparison& slide) {
  Json json{{"id", slide.id},       {"matched", slide.matched}, {"only_a", slide.only_a}, {"only_b", slide.only_b},
            {"split", slide.split}, {"merged", slide.merged},   {"f1", slide.f1},         {"aji", slide.aji}};
  if (slide.error.empty()) return json;
  for (Json& figure : json) figure = nullptr;
  json.update({{"id", slide.id}, {"error", slide.error}});
  return json;
}

void PrintComparisons(const std::vector<SlideComparison>& slides) {
  std::vector<std::string> ids;
  for (const SlideComparison& slide : slides) ids.push_back(slide.id);
  const size_t width = WidthOf(ids);
  fmt::print("{:<{}}{:>9}{:>9}{:>9}{:>8}{:>8}{:>8}{:>8}\n", "id", width, "matched", "only A", "only B", "split",
             "merged", "F1", "AJI");
  for (const auto& [id, error, matched, only_a, only_b, split, merged, f1, aji] : slides) {
    if (error.empty())
      fmt::print("{:<{}}{:>9}{:>9}{:>9}{:>8}{:>8}{:>8.4f}{:>8.4f}\n", id, width, matched, only_a, only_b, split, merged,
                 f1, aji);
    if (!error.empty()) fmt::print("{:<{}}  not compared\n", id, width);
  }
}

}  // namespace

int SummarizeCommand(const std::string& out, const SummaryOptions& options) {
  const std::string table = Summarize(out, options, console::Write);
  if (!options.file) fmt::print("{}", table);
  return kExitDone;
}

int FitCommand(const std::string& out, const FitOptions& options, bool as_json) {
  ShowFit(Fit(out, options, console::Write), "objects", as_json);
  log::Info("to use it: slidemill run classify {} -o NEW --set phenotype.model={}", out, options.model);
  return kExitDone;
}

int FitPixelsCommand(const FitPixelsOptions& options, bool as_json) {
  ShowFit(FitPixels(options, console::Write), "examples", as_json);
  log::Info("to use it: slidemill run classify-pixels SLIDES -o NEW --set compartments.model={}", options.model);
  return kExitDone;
}

int CompareCommand(const std::string& out_a, const std::string& out_b, const CompareOptions& options, bool as_json) {
  const std::vector<SlideComparison> slides = Compare(out_a, out_b, options, console::Write);
  Json json = Json::array();
  int exit_code = kExitDone;
  for (const SlideComparison& slide : slides) {
    json.push_back(ComparisonAsJson(slide));
    if (slide.error.empty()) continue;
    log::Error("{}: {}", slide.id, slide.error);
    exit_code = kExitSlideFailed;
  }
  if (as_json) {
    fmt::print("{}", Dump(json));
  } else {
    PrintComparisons(slides);
  }
  if (options.pictures) log::Info("see {}/index.html", *options.pictures);
  return exit_code;
}

}  // namespace slidemill
