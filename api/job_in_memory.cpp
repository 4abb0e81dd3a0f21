#include "api/job_in_memory.h"

#include "results/journal/made_regions.h"

namespace slidemill {

JobInMemory::JobInMemory(const PipelineFile& file, const Open& open, const std::function<Survey()>& wanted) {
  KnownTissue known;
  for (const Pipeline& set : file.sets)
    AddWarnings(sets_.emplace_back(set, open(set), wanted(), known).survey.warnings);
}

void JobInMemory::AddWarnings(const std::vector<std::string>& more) {
  for (const std::string& warning : more) {
    if (std::ranges::count(warnings_, warning) == 0) warnings_.push_back(warning);
  }
}

SlidePass JobInMemory::PassOf(int set, const std::optional<SetLink>& until) const {
  const bool is_given_regions = sets_[set].pipeline.IsGivenRegions();
  return {*sets_[set].plan,
          {.schema = sets_[set].batches.schema(),
           .layout = is_given_regions ? &made_regions_ : nullptr,
           .assigns_regions = is_given_regions,
           .until = until,
           .schema_of = [this](const SetLink& link) { return PassOf(link.set, link).schema(); },
           .objects_of =
               [this](const SetLink& link, bool /*with_shapes*/) {
                 Batch objects = sets_[link.set].found;
                 PassOf(link.set, link).RunAndKeep(objects);
                 return objects;
               }}};
}

std::vector<ObjectsInMemory> JobInMemory::RunSlidePasses() {
  for (const Set& set : sets_) {
    if (set.pipeline.MakesRegions())
      made_regions_.drawings = {{RegionsOfObjects(ObjectsInMemory(set.batches.schema(), set.found)), false}};
  }
  std::vector<ObjectsInMemory> reported;
  for (const Set& set : sets_) {
    if (set.plan->objects == kNoStep) {
      reported.emplace_back(Schema(), Batch());
      continue;
    }
    const SlidePass pass = PassOf(set.pipeline.set, std::nullopt);
    Batch objects = set.found;
    AddWarnings(pass.RunAndKeep(objects).warnings);
    reported.emplace_back(pass.schema(), std::move(objects));
  }
  return reported;
}

}  // namespace slidemill
