#include "study/summarize/pooled_figures.h"

#include <cmath>

#include "study/summarize/group_figures.h"

namespace slidemill {
namespace {

// Each figure is a sum over a sum. They keep the order in which they first come.
class Ratios {
 public:
  void Add(const std::string& name, double above, double below) {
    Entry& entry = EntryOf(name);
    entry.above += above;
    entry.below += below;
  }

  // A share is of all that another figure has added up, since a slide may lack the class altogether.
  void AddShare(const std::string& name, double part, const std::string& whole) {
    EntryOf(name).above += part;
    EntryOf(name).whole = whole;
  }

  void AddMean(const std::string& name, double mean, double count) {
    Add(name, std::isnan(mean) ? 0 : mean * count, std::isnan(mean) ? 0 : count);
  }

  std::vector<std::pair<std::string, double>> Figures() const {
    std::vector<std::pair<std::string, double>> figures;
    for (const auto& [name, above, below, whole] : entries_)
      figures.emplace_back(name,
                           above / (whole.empty() ? below : std::ranges::find(entries_, whole, &Entry::name)->above));
    return figures;
  }

 private:
  struct Entry {
    std::string name;
    double above = 0;
    double below = 0;
    std::string whole;
  };

  Entry& EntryOf(const std::string& name) {
    const auto found = std::ranges::find(entries_, name, &Entry::name);
    return found != entries_.end() ? *found : entries_.emplace_back(Entry{name});
  }

  std::vector<Entry> entries_;
};

// A plain sum has a divisor of one, which the first slide gives.
void AddObjectsOf(const Summary& summary, const std::string& prefix, double divisor, Ratios& ratios) {
  if (!summary.row.objects) return;
  const auto objects = static_cast<double>(*summary.row.objects);
  ratios.Add(prefix + "objects", objects, divisor);
  ratios.Add(prefix + "objects_per_mm2", objects, summary.TissueMm2());
  for (const auto& [step, figures] : summary.steps) {
    for (const auto& [name, figure] : figures) {
      const double value = NumberOf(figures, name);
      if (name.starts_with("share_"))
        ratios.AddShare(prefix + name, std::isnan(value) ? 0 : value * objects, prefix + "objects");
      if (name == "positive_share" || name == "h_score") ratios.AddMean(prefix + name, value, objects);
      if (name == kEpithelialPositiveShare) ratios.AddMean(prefix + name, value, NumberOf(figures, "epithelial_cells"));
    }
  }
  for (const auto& [name, column] : summary.features)
    ratios.AddMean(prefix + name + "_mean", NumberOf(column, "mean"), NumberOf(column, "count"));
}

}  // namespace

std::vector<std::pair<std::string, double>> PoolFigures(const std::vector<Summary>& summaries) {
  Ratios ratios;
  for (const Summary& summary : summaries) {
    const double divisor = &summary == summaries.data() ? 1 : 0;
    const GroupAreas areas = GroupAreas::Of(summary);
    ratios.Add("tissue_area_mm2", areas.tissue_mm2, divisor);
    if (const auto [mm2, share] = areas.mask.Figures(); !std::isnan(mm2)) {
      ratios.Add(MaskArea::Columns()[0].name, mm2, divisor);
      ratios.Add(MaskArea::Columns()[1].name, mm2 == 0 ? 0 : share * areas.tissue_mm2, areas.tissue_mm2);
    }
    AddObjectsOf(summary, "", divisor, ratios);
    for (const Summary& set : summary.sets) AddObjectsOf(set, set.set_name + "_", divisor, ratios);
  }
  return ratios.Figures();
}

}  // namespace slidemill
