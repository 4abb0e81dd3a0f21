#include "manager/task_graph.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace slidemill {
namespace {

using enum TaskKind;

constexpr int kSuspicious = 2;  // deaths

std::string Verdict() {
  return fmt::format(
      "its worker died or hung {} times in a row without finishing a tile; if memory ran out, try a smaller "
      "--tile-size",
      DeathLedger::kFatal);
}

double TilesPerSlide(const Progress& progress) {
  return static_cast<double>(progress.tiles) / std::max(progress.slides_surveyed, 1);
}

}  // namespace

double Progress::TilesLeft() const {
  return static_cast<double>(tiles - computed - resumed - dropped) + (slides - slides_surveyed) * TilesPerSlide(*this);
}

TaskGraph::TaskGraph(const Cohort& cohort, std::vector<Output> outputs, DeathLedger& deaths, Listeners listeners)
    : cohort_(cohort),
      outputs_(std::move(outputs)),
      deaths_(deaths),
      listeners_(std::move(listeners)),
      slides_(cohort.slides.size()),
      rows_(cohort.slides.size()) {
  progress_.slides = static_cast<int>(slides_.size());
  for (int slide = 0; slide < progress_.slides; ++slide) {
    const int count = slides_[slide].deaths = deaths_.Count(cohort_.slides[slide].id);
    if (count == DeathLedger::kGivenUp) rows_[slide] = {.status = Status::kFailed, .message = Verdict()};
    (count < kSuspicious || count == DeathLedger::kFatal ? unopened_ : solitary_).push_back(slide);
  }
  std::ranges::stable_sort(solitary_, {}, [this](int slide) { return slides_[slide].deaths; });
}

std::optional<Ticket> TaskGraph::Next(int slots) {
  if (is_stopping_) return std::nullopt;
  if (with_chores_.empty() && !unopened_.empty()) {
    const double foreseen = static_cast<double>(waiting_tiles_) + surveying_ * std::max(1.0, TilesPerSlide(progress_));
    if (with_tiles_.empty() || foreseen < slots) {
      Start(unopened_.front());
      unopened_.pop_front();
    }
  }
  if (running_ == 0) StartSolitary();
  if (!with_chores_.empty()) return Take(*with_chores_.begin());
  if (!with_tiles_.empty()) return Take(*with_tiles_.begin());
  return std::nullopt;
}

Task TaskGraph::TaskFor(const Ticket& ticket) const {
  return {.kind = ticket.kind,
          .slide = cohort_.slides[ticket.slide],
          .index = ticket.index,
          .failure = slides_[ticket.slide].failure};
}

void TaskGraph::Start(int slide) {
  slides_[slide].is_running = true;
  ++running_;
  if (slides_[slide].deaths == DeathLedger::kFatal) Fail(slide, Verdict());
  NoteRisk(slide);
  Advance(slide);
}

void TaskGraph::StartSolitary() {
  std::erase_if(solitary_, [this](int slide) {
    return slides_[slide].waiting.empty() && slides_[slide].in_flight == 0;
  });  // ended meanwhile
  if (solitary_.empty()) return;
  const int slide = solitary_.front();
  solitary_.pop_front();
  if (slides_[slide].deaths == DeathLedger::kGivenUp) listeners_.before_last_try();
  Start(slide);
}

Ticket TaskGraph::Take(int slide) {
  Slide& state = slides_[slide];
  const Ticket ticket{slide, state.phase, state.waiting.back()};
  state.waiting.pop_back();
  ++state.in_flight;
  if (ticket.kind == kSurvey) ++surveying_;
  if (ticket.kind == kStage) --waiting_tiles_;
  UpdateReadiness(slide);
  return ticket;
}

void TaskGraph::Complete(const Ticket& ticket, const Outcome::Result& result) {
  Slide& state = slides_[ticket.slide];
  --state.in_flight;
  if (ticket.kind == kSurvey) --surveying_;
  if (const auto* row = std::get_if<SlideRow>(&result)) {
    if (ticket.kind == kSurvey) {
      ++progress_.slides_surveyed;
      progress_.tiles += row->tiles;
      progress_.resumed += row->tiles;
    }
    return End(ticket.slide, *row);
  }
  if (const auto* failure = std::get_if<Failure>(&result)) {
    if (!state.failure.empty() && ticket.kind == kFinish) {
      return End(ticket.slide, {.status = Status::kFailed, .message = state.failure});
    }
    if (ticket.kind == kStage) ++progress_.dropped;
    Fail(ticket.slide, failure->reason);
  } else if (const auto* surveyed = std::get_if<Surveyed>(&result)) {
    ++progress_.slides_surveyed;
    progress_.tiles += std::ssize(surveyed->tiles) + surveyed->resumed;
    progress_.resumed += surveyed->resumed;
    waiting_tiles_ += std::ssize(surveyed->tiles);
    state.phase = kStage;
    state.waiting.assign(surveyed->tiles.rbegin(), surveyed->tiles.rend());
  } else if (ticket.kind == kStage) {
    ++progress_.computed;
    if (state.failure.empty()) state.deaths = 0;
    NoteRisk(ticket.slide);
  }
  Advance(ticket.slide);
}

void TaskGraph::Lose(const std::vector<Ticket>& tickets) {
  std::set<int> present;
  for (const Ticket& ticket : tickets) {
    Slide& state = slides_[ticket.slide];
    --state.in_flight;
    state.waiting.push_back(ticket.index);
    if (ticket.kind == kSurvey) --surveying_;
    if (ticket.kind == kStage) ++waiting_tiles_;
    present.insert(ticket.slide);
  }
  for (const int slide : present) {
    Slide& state = slides_[slide];
    if (!is_stopping_) state.deaths = std::min(state.deaths + 1, DeathLedger::kGivenUp);
    if (!state.failure.empty() || state.deaths >= DeathLedger::kFatal) {
      Fail(slide, Verdict());
    } else if (state.deaths >= kSuspicious && state.is_running) {
      state.is_running = false;
      --running_;
      solitary_.push_front(slide);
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

// Moves on to the next phase once all tasks of this one are complete.
void TaskGraph::Advance(int slide) {
  Slide& state = slides_[slide];
  if (state.waiting.empty() && state.in_flight == 0) {
    state.phase = state.phase == kStage && state.failure.empty() ? kAssemble : kFinish;
    if (state.phase == kFinish) state.waiting = {0};
    if (state.phase == kAssemble) {
      std::ranges::transform(outputs_, std::back_inserter(state.waiting),
                             [](Output output) { return static_cast<int>(output); });
    }
  }
  UpdateReadiness(slide);
}

void TaskGraph::UpdateReadiness(int slide) {
  const Slide& state = slides_[slide];
  const bool is_ready = state.is_running && !state.waiting.empty();
  const auto keep_if = [slide](std::set<int>& set, bool belongs) {
    belongs ? void(set.insert(slide)) : void(set.erase(slide));
  };
  keep_if(with_tiles_, is_ready && state.phase == kStage);
  keep_if(with_chores_, is_ready && state.phase != kStage);
}

// The first reason stands. Tasks in flight are waited for, so that none writes after the slide has ended.
void TaskGraph::Fail(int slide, const std::string& reason) {
  Slide& state = slides_[slide];
  if (state.phase == kSurvey) ++progress_.slides_surveyed;
  if (state.phase == kStage) {
    waiting_tiles_ -= std::ssize(state.waiting);
    progress_.dropped += std::ssize(state.waiting);
  }
  state.waiting.clear();
  if (!state.failure.empty()) return;
  state.failure = reason;
  state.deaths = reason == Verdict() ? DeathLedger::kGivenUp : 0;
}

void TaskGraph::End(int slide, SlideRow row) {
  Slide& state = slides_[slide];
  rows_[slide] = std::move(row);
  ++progress_.slides_ended;
  if (std::exchange(state.is_running, false)) --running_;
  if (state.failure.empty()) state.deaths = 0;
  state.waiting = std::vector<int>();
  NoteRisk(slide);
  listeners_.slide_ended(slide);
}

void TaskGraph::NoteRisk(int slide) {
  const Slide& state = slides_[slide];
  const int if_job_dies = state.deaths + (state.is_running && !is_stopping_ ? 1 : 0);
  deaths_.Note(cohort_.slides[slide].id, std::min(if_job_dies, DeathLedger::kGivenUp));
}

}  // namespace slidemill
