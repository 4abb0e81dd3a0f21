#include "input/channels/channels.h"

#include <numeric>
#include <set>

#include "core/channel_names.h"
#include "core/json.h"
#include "core/percentile.h"
#include "core/text.h"
#include "input/formats.h"
#include "input/zarr/zarr_image.h"

namespace slidemill {
namespace {

class PictureChannels final : public ChannelSource {
 public:
  PictureChannels(std::unique_ptr<Slide> slide, bool is_gray) : slide_(std::move(slide)) {
    info_ = slide_->info();
    channels_ = is_gray ? std::vector<Channel>(1) : std::vector<Channel>{{"red"}, {"green"}, {"blue"}};
  }

  Gray16 Read(int level, int channel, const Rect& area, Damage* damage) const override {
    const Rgb colors = ReadReduced(*slide_, level, 1, area, damage);
    Gray16 values(area.size());
    for (int y = 0; y < area.height(); ++y) std::copy_n(colors.channels[channel].Row(y), area.width(), values.Row(y));
    return values;
  }

 private:
  std::unique_ptr<Slide> slide_;
};

std::unique_ptr<ChannelSource> OpenChannelsByFormat(const Path& path, std::optional<int> series,
                                                    const PlaneChoice& choice) {
  constexpr size_t kPngDepthAt = 24;  // A PNG's type of colour follows, which is 0 for grey.
  if (IsZarr(path)) return OpenZarrChannels(path, series, choice);
  const std::string head = InputFile(path).ReadAt(0, kPngDepthAt + 2);
  if (IsTiff(head) && !NeedsOpenSlide(path)) {
    if (std::unique_ptr<ChannelSource> source = OpenTiffChannels(path, series, choice)) return source;
  }
  const bool is_png = head.starts_with("\x89PNG") && head.size() > kPngDepthAt + 1;
  if (is_png && head[kPngDepthAt] == 16)
    throw SlideError("the 16-bit values of a PNG cannot be read; save it as a TIFF");
  return ChannelsOfPicture(OpenSlideFile(path, series), is_png && head[kPngDepthAt + 1] == 0);
}

int ChooseAmong(int count, std::optional<int> chosen, const char* what, const char* key, const char* hint) {
  if (!chosen && count > 1) {
    throw SlideError(
        "the file has {0} {1}s; choose one from 0 to {2} with --set {3}=N, or in the manifest's {3} column{4}", count,
        what, count - 1, key, hint);
  }
  if (chosen >= count) throw SlideError("there is no {} {}: the file has 0 to {}", what, chosen.value_or(0), count - 1);
  return chosen.value_or(0);
}

// `sample` holds rows of pixels. Zeros are what was not scanned if the rest lies in long stretches without any. The top
// end leaves out bright specks, unless nothing else rises above the noise.
std::pair<int, int> RangeOfSample(std::vector<uint16_t> sample) {
  constexpr int kLeastContrast = 16;
  constexpr int kLongStretch = 64;
  int64_t stretches = 1;
  for (size_t i = 1; i < sample.size(); ++i) stretches += sample[i] != 0 && sample[i - 1] == 0 ? 1 : 0;
  if (std::ssize(sample) - std::ranges::count(sample, 0) >= kLongStretch * stretches) std::erase(sample, 0);
  const auto percentile = [&](double share) -> int { return ValueAtShare(sample, share); };
  const int low = percentile(0.05);
  const int signal = percentile(0.98) - low;
  const int high =
      signal > 8 * (percentile(0.25) - low + 1) ? std::min(percentile(0.998), low + 3 * signal) : percentile(0.998);
  return {low, std::max(high, low + kLeastContrast)};
}

// The lower-case letters of a name, less the word "channel".
std::string StemOf(const Channel& channel) {
  const std::string name = Lowercase(channel.name);
  std::string stem;
  for (const std::string_view word : WordsIn(name)) stem += word;
  if (const size_t word = stem.find("channel"); word != std::string::npos) stem.erase(word, 7);
  return stem;
}

bool IsUnnamed(const Channel& channel) {
  constexpr std::array<std::string_view, 9> kStems{"",    "c",  "ch",          "chan",         "band",
                                                   "rgb", "bf", "brightfield", "tlbrightfield"};
  return std::ranges::count(kStems, StemOf(channel)) > 0;
}

}  // namespace

std::vector<std::string> ChannelSource::Names() const {
  std::vector<std::string> names;
  for (const Channel& channel : channels_) names.push_back(channel.name);
  return names;
}

bool ChannelSource::IsColorImage() const { return type_ == SampleType() && AreColors(Names()); }

std::pair<int, std::vector<int>> ChannelSource::ChoosePlanes(const PlaneChoice& choice, int z_planes, int time_points) {
  z_planes_ = z_planes;
  time_points_ = time_points;
  const int z_plane = ChooseAmong(z_planes, choice.z_plane, "z-plane", "z_plane", "");
  if (choice.time_point != PlaneChoice::kAllTimePoints) {
    constexpr const char* kHint = "; if they are cycles of staining, `all` takes them together";
    return {z_plane, {ChooseAmong(time_points, choice.time_point, "time point", "time_point", kHint)}};
  }
  CheckCountOfChannels(time_points);
  std::vector<int> all(std::max(time_points, 1));
  std::iota(all.begin(), all.end(), 0);
  return {z_plane, all};
}

void ChannelSource::CheckCountOfChannels(double count) {
  if (count > kMostChannels) throw SlideError("the file has more channels than the limit of {}", kMostChannels);
}

std::pair<int, std::vector<Rect>> ChannelSource::PatchesToSample() const {
  constexpr int kPatchesAcross = 6;
  constexpr int kPatchSide = 192;
  int level = 0;
  while (level + 1 < std::ssize(info_.levels) &&
         info_.levels[level + 1].size.Longest() >= std::max(1024, info_.size().Longest() / 17))
    ++level;
  const Size size = info_.levels[level].size;
  const Grid grid{size, size.ReducedBy(kPatchesAcross)};
  std::vector<Rect> patches(grid.count());
  for (int cell = 0; cell < grid.count(); ++cell)
    patches[cell] = Rect::At(grid.Cell(cell).origin(), {kPatchSide, kPatchSide}).Intersection(grid.Cell(cell));
  return {level, patches};
}

std::pair<int, int> ChannelSource::UsualRange(int channel) const {
  if (IsColorImage()) return {0, 255};
  const std::lock_guard lock(mutex_);
  if (ranges_.contains(channel)) return ranges_[channel];
  const auto [level, patches] = PatchesToSample();
  std::vector<uint16_t> sample;
  for (const Rect& area : patches) {
    Damage ignored;
    const Gray16 patch = Read(level, channel, area, &ignored);
    for (int y = 0; y < patch.height(); y += 2) sample.insert(sample.end(), patch.Row(y), patch.Row(y) + patch.width());
  }
  return ranges_[channel] = RangeOfSample(std::move(sample));
}

// A name becomes that of columns, so each must be there, and be its own.
void ChannelSource::SettleNames(const std::string& given) {
  constexpr size_t kLongestName = 100;
  const std::vector<std::string> names = SplitNames(given);
  if (!given.empty() && names.size() != channels_.size()) {
    throw SlideError("channel_names has {} name(s), but the file has {} channel(s)", names.size(), channels_.size());
  }
  std::set<std::string> taken;
  for (Channel& channel : channels_) {
    std::string stem(Trim(names.empty() || names[taken.size()].empty() ? channel.name : names[taken.size()]));
    std::ranges::replace_if(
        stem, [](unsigned char letter) { return letter < ' '; }, ' ');
    stem = AsUtf8(stem.empty() ? fmt::format("channel_{}", taken.size()) : stem.substr(0, kLongestName));
    channel.name = stem;
    for (int copy = 2; !taken.insert(channel.name).second; ++copy) channel.name = fmt::format("{}_{}", stem, copy);
  }
}

std::unique_ptr<ChannelSource> OpenChannels(const Path& path, std::optional<int> series, const PlaneChoice& choice) {
  std::unique_ptr<ChannelSource> source = OpenChannelsByFormat(path, series, choice);
  source->ChoosePlanes(choice, source->z_planes(), source->time_points());
  source->SettleNames(choice.channel_names);
  return source;
}

std::unique_ptr<ChannelSource> ChannelsOfPicture(std::unique_ptr<Slide> slide, bool is_gray) {
  return std::make_unique<PictureChannels>(std::move(slide), is_gray);
}

std::optional<std::array<int, 3>> PlacesOfColors(const std::vector<Channel>& channels) {
  constexpr std::array<std::string_view, 3> kNames{"red", "green", "blue"};
  if (channels.size() != 3) return std::nullopt;
  std::array<int, 3> places{};
  for (int c = 0; c < 3; ++c) {
    Color primary{};
    primary[c] = 255;
    const auto found = std::ranges::find_if(channels, [&](const Channel& channel) {
      if (IsUnnamed(channel)) return channel.color == primary;
      return StemOf(channel) == kNames[c] || StemOf(channel) == kNames[c].substr(0, 1);
    });
    if (found == channels.end())
      return std::ranges::all_of(channels, IsUnnamed) ? std::optional(std::array{0, 1, 2}) : std::nullopt;
    places[c] = static_cast<int>(found - channels.begin());
  }
  return places;
}

}  // namespace slidemill
