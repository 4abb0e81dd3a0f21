#include "ops/models/user_model.h"

#include <cmath>

#include "core/json.h"

namespace slidemill {
namespace {

std::vector<const Gray8*> PlanesOf(const Value& image) {
  const auto* color = std::get_if<Rgb>(&image);
  if (color == nullptr) return {&std::get<Gray8>(image)};
  return {color->channels.data(), &color->channels[1], &color->channels[2]};
}

std::string Interleave(const std::vector<const Gray8*>& planes) {
  const Size size = planes[0]->size();
  const size_t count = planes.size();
  std::string pixels(size.Area() * count, '\0');
  for (int y = 0; y < size.height; ++y) {
    for (size_t channel = 0; channel < count; ++channel) {
      const uint8_t* from = planes[channel]->Row(y);
      char* to = &pixels[count * y * size.width + channel];
      for (int x = 0; x < size.width; ++x) to[x * count] = static_cast<char>(from[x]);
    }
  }
  return pixels;
}

}  // namespace

UserModel::UserModel(std::string kind, std::string name, std::vector<std::string> folders,
                     std::vector<std::string> files) try
    : kind_(std::move(kind)), name_(std::move(name)), folders_(std::move(folders)), files_(std::move(files)) {
  const Json request{{"kind", kind_}, {"name", name_}, {"folders", folders_}, {"files", files_}, {"threads", 1}};
  const Json description = Json::parse(Ask(Dump(request), {}));
  identity_ = description.at("identity");
  length_ = description.value("length", 0);
  side_ = description.value("side", side_);
  mpp_ = description.value("mpp", mpp_);
  batch_ = description.value("batch", batch_);
  EndProcess();
} catch (const SlideError& error) {
  throw UsageError("{}", error.what());
}

std::string UserModel::Call(const Arguments& args, const Value& image, const Rect& core, const Scale& scale) {
  const std::vector<const Gray8*> planes = PlanesOf(image);
  Json request{{"kind", kind_},
               {"name", name_},
               {"folders", folders_},
               {"files", files_},
               {"card", card_},
               {"identity", identity_},
               {"threads", threads_},
               {"makes", args.Word("makes")},
               {"activation", args.Has("activation") ? args.Word("activation") : "none"},
               {"reach", ContextOfModel(args)},
               {"length", EmbeddingLength(args)},
               {"shape", {planes[0]->height(), planes[0]->width()}},
               {"core", {core.x0, core.y0, core.x1, core.y1}},
               {"mpp", scale.level0_mpp ? Json(scale.PixelSide()) : Json()},
               {"mean", 0},
               {"std", 1}};
  if (planes.size() > 1) request["shape"].push_back(planes.size());
  for (const char* list : {"range", "mean", "std"}) {
    if (args.Has(list)) request[list] = args.Numbers(list);
  }
  std::string answer = Ask(Dump(request), Interleave(planes));
  ++calls_;
  return answer;
}

std::string UserModel::Ask(const std::string& request, std::string_view pixels) {
  const std::lock_guard turn(turn_);
  const std::shared_ptr<PythonProcess> process = Process();
  std::optional<std::string> answer = process->Ask(request, pixels);
  if (!answer) {
    EndProcess();
    throw SlideError("{}: its Python process {}", name_, process->DescribeEnd());
  }
  if (!answer->starts_with('+')) throw SlideError("{}: {}", name_, std::string_view(*answer).substr(1));
  answer->erase(0, 1);
  return std::move(*answer);
}

std::shared_ptr<PythonProcess> UserModel::Process() {
  const std::lock_guard lock(state_);
  if (is_stopped_) throw SlideError("the job is stopping");
  if (!process_) process_ = std::make_shared<PythonProcess>(threads_);
  return process_;
}

void UserModel::EndProcess() {
  const std::lock_guard lock(state_);
  process_.reset();
}

void UserModel::Stop() {
  const std::lock_guard lock(state_);
  is_stopped_ = true;
  if (process_) process_->HangUp();
}

UserModel& ModelOfStep(const Arguments& args) {
  return *args.File(args.Has("call") ? "call" : (args.Has("model") ? "model" : "encoder"))->model;
}

int EmbeddingLength(const Arguments& args) {
  return args.Has("length") ? args.Whole("length") : ModelOfStep(args).length();
}

int ContextOfModel(const Arguments& args) {
  return RoundUp(static_cast<int>(std::lround(args.Number("reach", 0))), 16);
}

}  // namespace slidemill
