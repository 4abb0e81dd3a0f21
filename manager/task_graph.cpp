#include "manager/task_graph.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace slidemill {
namespace {

constexpr int kCrashesOfSuspect = 2;

std::string DescribeCrashes() {
  return fmt::format(
      "its worker died or hung {} times in a row without finishing a tile; if memory ran out, try a smaller "
      "--tile-size",
      CrashCounts::kFatal);
}

void SetMembership(std::set<int>& slides, int slide, bool is_member) {
  if (is_member) {
    slides.insert(slide);
  } else {
    slides.erase(slide);
  }
}

}  // namespace

TaskGraph::TaskGraph(const Cohort& cohort, std::vector<PassShape> passes, CrashCounts& crashes, Listeners listeners)
    : cohort_(cohort),
      passes_(std::move(passes)),
      crashes_(crashes),
      listeners_(std::move(listeners)),
      slides_(cohort.slides.size()),
      rows_(cohort.slides.size()) {
  progress_.slides = static_cast<int>(slides_.size());
  for (int slide = 0; slide < progress_.slides; ++slide) {
    const int count = crashes_.Count(cohort_.slides[slide].id);
    slides_[slide].crashes = count;
    if (count == CrashCounts::kGivenUp) rows_[slide] = {.status = Status::kFailed, .message = DescribeCrashes()};
    if (count < kCrashesOfSuspect || count == CrashCounts::kFatal) {
      unopened_.push_back(slide);
    } else {
      suspects_.push_back(slide);
    }
  }
  std::ranges::stable_sort(suspects_, {}, [this](int slide) { return slides_[slide].crashes; });
}

std::optional<TaskId> TaskGraph::Next(int worker, int slots) {
  if (is_stopping_) return std::nullopt;
  if (with_other_tasks_.empty() && !unopened_.empty()) {
    const double foreseen_tiles =
        static_cast<double>(waiting_tiles_) + in_first_pass_ * std::max(1.0, progress_.TilesPerSlide());
    if (with_tiles_.empty() || foreseen_tiles < slots) {
      Start(unopened_.front());
      unopened_.pop_front();
    }
  }
  if (running_ == 0) StartSuspect();
  if (!with_other_tasks_.empty()) return Take(*with_other_tasks_.begin(), worker);
  if (!with_tiles_.empty()) return Take(ChooseSlideForTile(worker), worker);
  return std::nullopt;
}

Task TaskGraph::TaskFor(const TaskId& id, int slots) const {
  return {.slide = cohort_.slides[id.slide],
          .pass = id.pass,
          .index = id.index,
          .slots = slots / std::max(progress_.slides - progress_.slides_ended, 1),
          .failure = slides_[id.slide].failure};
}

void TaskGraph::Start(int slide) {
  slides_[slide].is_running = true;
  ++running_;
  if (slides_[slide].crashes == CrashCounts::kFatal) FailForCrashes(slides_[slide]);
  NoteRisk(slide);
  Advance(slide);
}

void TaskGraph::StartSuspect() {
  const auto has_ended = [this](int slide) { return slides_[slide].waiting.empty() && slides_[slide].in_flight == 0; };
  std::erase_if(suspects_, has_ended);
  if (suspects_.empty()) return;
  const int slide = suspects_.front();
  suspects_.pop_front();
  if (slides_[slide].crashes == CrashCounts::kGivenUp) listeners_.before_last_try();
  Start(slide);
}

// Opening a slide costs about as many bytes as half a tile, so a worker stays with its slide as long as that has tiles.
int TaskGraph::ChooseSlideForTile(int worker) {
  int& own = slide_of_worker_.try_emplace(worker, -1).first->second;
  if (with_tiles_.contains(own)) return own;
  const auto is_unclaimed = [this](int slide) { return slides_[slide].waiting.HasUnclaimed(); };
  const auto share = [this](int slide) { return slides_[slide].waiting.ShareOfNewcomer(); };
  const auto unclaimed = std::ranges::find_if(with_tiles_, is_unclaimed);
  own = unclaimed != with_tiles_.end() ? *unclaimed : std::ranges::max(with_tiles_, {}, share);
  return own;
}

TaskId TaskGraph::Take(int slide, int worker) {
  Slide& state = slides_[slide];
  const TaskId id{slide, state.pass, state.waiting.Take(worker)};
  ++state.in_flight;
  if (id.pass == 0) ++in_first_pass_;
  if (IsAtTiles(state)) --waiting_tiles_;
  UpdateReadiness(slide);
  return id;
}

void TaskGraph::Complete(const TaskId& id, const Outcome::Result& result) {
  Slide& state = slides_[id.slide];
  --state.in_flight;
  if (id.pass == 0) --in_first_pass_;
  if (const auto* row = std::get_if<SlideRow>(&result)) {
    if (id.pass == 0) AdoptPlan(state, {.resumed_tiles = row->tiles});
    return End(id.slide, *row);
  }
  if (const auto* failure = std::get_if<Failure>(&result)) {
    if (!state.failure.empty() && id.pass == last_pass()) {
      return End(id.slide, {.status = Status::kFailed, .message = state.failure});
    }
    if (IsAtTiles(state)) ++progress_.dropped;
    Fail(state, failure->reason);
  } else if (const auto* planned = std::get_if<Planned>(&result)) {
    AdoptPlan(state, *planned);
  } else if (IsAtTiles(state)) {
    ++progress_.computed;
    if (state.failure.empty()) state.crashes = 0;
    NoteRisk(id.slide);
  }
  Advance(id.slide);
}

void TaskGraph::AdoptPlan(Slide& slide, const Planned& planned) {
  slide.planned = planned.tasks;
  slide.planned.resize(passes_.size());
  ++progress_.slides_surveyed;
  progress_.tiles += planned.resumed_tiles;
  progress_.resumed += planned.resumed_tiles;
  for (size_t pass = 0; pass < passes_.size(); ++pass) {
    if (passes_[pass].is_of_tiles) progress_.tiles += std::ssize(slide.planned[pass].indices);
  }
}

void TaskGraph::Lose(const std::vector<TaskId>& ids) {
  std::set<int> affected;
  for (const TaskId& id : ids) {
    Slide& state = slides_[id.slide];
    --state.in_flight;
    state.waiting.PutBack(id.index);
    if (id.pass == 0) --in_first_pass_;
    if (IsAtTiles(state)) ++waiting_tiles_;
    affected.insert(id.slide);
  }
  for (const int slide : affected) {
    Slide& state = slides_[slide];
    if (!is_stopping_) state.crashes = std::min(state.crashes + 1, CrashCounts::kGivenUp);
    if (!state.failure.empty()) {
      DropTasks(state);
    } else if (state.crashes >= CrashCounts::kFatal) {
      FailForCrashes(state);
    } else if (state.crashes >= kCrashesOfSuspect && state.is_running) {
      state.is_running = false;
      --running_;
      suspects_.push_front(slide);
    }
    NoteRisk(slide);
    Advance(slide);
  }
}

void TaskGraph::StopInGoodOrder() {
  is_stopping_ = true;
  for (int slide = 0; slide < progress_.slides; ++slide) {
    if (slides_[slide].is_running) NoteRisk(slide);
  }
}

// Once all tasks of a pass have ended, it moves on to the next pass that has any.
void TaskGraph::Advance(int slide) {
  Slide& state = slides_[slide];
  while (state.waiting.empty() && state.in_flight == 0) {
    state.pass = state.failure.empty() ? state.pass + 1 : last_pass();
    TaskList tasks = state.pass == last_pass() ? TaskList{{0}} : std::move(state.planned[state.pass]);
    state.waiting = Backlog(std::move(tasks.indices), tasks.loose);
    if (IsAtTiles(state)) waiting_tiles_ += state.waiting.size();
  }
  UpdateReadiness(slide);
}

void TaskGraph::UpdateReadiness(int slide) {
  const Slide& state = slides_[slide];
  const bool is_ready = state.is_running && !state.waiting.empty();
  SetMembership(with_tiles_, slide, is_ready && IsAtTiles(state));
  SetMembership(with_other_tasks_, slide, is_ready && !IsAtTiles(state));
}

// Tasks in flight are waited for, so that none writes after the slide has ended.
void TaskGraph::DropTasks(Slide& slide) {
  if (slide.pass == 0) ++progress_.slides_surveyed;
  if (IsAtTiles(slide)) {
    waiting_tiles_ -= slide.waiting.size();
    progress_.dropped += slide.waiting.size();
  }
  slide.waiting = {};
}

// The first reason stands.
void TaskGraph::Fail(Slide& slide, const std::string& reason) {
  DropTasks(slide);
  if (!slide.failure.empty()) return;
  slide.failure = reason;
  slide.crashes = 0;
}

void TaskGraph::FailForCrashes(Slide& slide) {
  Fail(slide, DescribeCrashes());
  slide.crashes = CrashCounts::kGivenUp;
}

void TaskGraph::End(int slide, SlideRow row) {
  Slide& state = slides_[slide];
  rows_[slide] = std::move(row);
  ++progress_.slides_ended;
  if (std::exchange(state.is_running, false)) --running_;
  if (state.failure.empty()) state.crashes = 0;
  state.waiting = {};
  state.planned.clear();
  NoteRisk(slide);
  listeners_.slide_ended(slide);
}

void TaskGraph::NoteRisk(int slide) {
  const Slide& state = slides_[slide];
  const int if_job_dies = state.crashes + (state.is_running && !is_stopping_ ? 1 : 0);
  crashes_.Note(cohort_.slides[slide].id, std::min(if_job_dies, CrashCounts::kGivenUp));
}

}  // namespace slidemill
