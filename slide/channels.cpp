#include "slide/channels.h"

#include <set>

#include "core/channel_names.h"
#include "core/json.h"
#include "core/parallel.h"
#include "core/text.h"
#include "kernels/cpu/area_means.h"
#include "slide/formats.h"
#include "slide/zarr_image.h"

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
  constexpr size_t kPngDepthAt = 24;  // Its type of colour follows, which is 0 for grey.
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

int ChooseAmong(int count, std::optional<int> chosen, const char* what, const char* key) {
  if (!chosen && count > 1) {
    throw SlideError(
        "the file has {0} {1}s; choose one from 0 to {2} with --set {3}=N, or in the manifest's {3} column", count,
        what, count - 1, key);
  }
  if (chosen >= count) throw SlideError("there is no {} {}: the file has 0 to {}", what, chosen.value_or(0), count - 1);
  return chosen.value_or(0);
}

// Sums are kept with 4 more bits between the two passes.
void ResampleRow(const Gray16& source, int first_row, std::span<const int16_t> down, const cpu::AreaWeights& across,
                 int largest, uint16_t* out) {
  constexpr int kBits = cpu::AreaWeights::kBits;
  constexpr int kExtraBits = 4;
  std::vector<int32_t> sums(source.width(), 1 << (kBits - kExtraBits - 1));
  for (const int16_t weight : down) {
    const uint16_t* row = source.Row(first_row++);
    for (size_t x = 0; x < sums.size(); ++x) sums[x] += weight * row[x];
  }
  const int16_t* weight = across.weights.data();
  for (const int first : across.firsts) {
    const int32_t* column = &sums[first - across.source_begin()];
    int64_t sum = 1 << (kBits + kExtraBits - 1);
    for (int tap = 0; tap < across.taps; ++tap) sum += int64_t{*weight++} * (column[tap] >> (kBits - kExtraBits));
    *out++ = static_cast<uint16_t>(std::clamp<int64_t>(sum >> (kBits + kExtraBits), 0, largest));
  }
}

}  // namespace

std::vector<std::string> ChannelSource::Names() const {
  std::vector<std::string> names;
  for (const Channel& channel : channels_) names.push_back(channel.name);
  return names;
}

bool ChannelSource::IsColorImage() const { return bits_ == 8 && AreColors(Names()); }

std::pair<int, int> ChannelSource::ChoosePlane(const PlaneChoice& choice, int z_planes, int time_points) {
  z_planes_ = z_planes;
  time_points_ = time_points;
  return {ChooseAmong(z_planes, choice.z_plane, "z-plane", "z_plane"),
          ChooseAmong(time_points, choice.time_point, "time point", "time_point")};
}

Gray16 ChannelSource::ReadByChunks(int level, int channel, const Rect& area, Damage* damage,
                                   const DecodeChunk& decode) const {
  Expect(level, channel, area);
  const Grid grid{info_.levels[level].size, info_.levels[level].chunk};
  const Rect cells = grid.CellsUnder(area);
  Gray16 out(area.size());
  std::mutex noting;
  ParallelFor(static_cast<int>(cells.size().Area()), 4, [&](int first, int last) {
    for (int i = first; i < last; ++i) {
      const Rect chunk = grid.Cell(cells.x0 + i % cells.width(), cells.y0 + i / cells.width());
      try {
        decode(chunk, chunk.Intersection(area), out);
      } catch (const ReadError&) {
        throw;
      } catch (const SlideError& error) {
        if (damage == nullptr) {
          throw SlideError("the tile of {} at x = {}, y = {} is damaged: {}; --skip-damaged leaves such tiles out",
                           channels_[channel].name, chunk.x0, chunk.y0, error.what());
        }
        FillPixels<uint16_t>(out, chunk.Intersection(area).Moved(-area.origin()), 0);
        const std::lock_guard lock(noting);
        if (std::ranges::count(*damage, chunk) == 0) damage->push_back(chunk);
      }
    }
  });
  return out;
}

// The sample is 6 x 6 patches of the coarsest level that still shows single cells, if the file has such a one.
std::pair<int, int> ChannelSource::UsualRange(int channel) const {
  constexpr int kPatchesAcross = 6;
  constexpr int kPatchSide = 192;
  constexpr int kLeastContrast = 16;
  if (IsColorImage()) return {0, 255};
  const std::lock_guard lock(mutex_);
  if (ranges_.contains(channel)) return ranges_[channel];
  int level = 0;
  while (level + 1 < std::ssize(info_.levels) &&
         info_.levels[level + 1].size.Longest() >= std::max(1024, info_.size().Longest() / 17))
    ++level;
  const Size size = info_.levels[level].size;
  const Grid grid{size, size.ReducedBy(kPatchesAcross)};
  std::vector<uint16_t> sample;
  for (int cell = 0; cell < grid.count(); ++cell) {
    Damage ignored;
    const Gray16 patch =
        Read(level, channel, Rect::At(grid.Cell(cell).origin(), {kPatchSide, kPatchSide}).Intersection(grid.Cell(cell)),
             &ignored);
    for (int y = 0; y < patch.height(); y += 2) sample.insert(sample.end(), patch.Row(y), patch.Row(y) + patch.width());
  }
  const auto percentile = [&](double share) {
    const auto place = sample.begin() + static_cast<ptrdiff_t>(share * static_cast<double>(sample.size() - 1));
    std::ranges::nth_element(sample, place);
    return int{*place};
  };
  const int low = percentile(0.05);
  return ranges_[channel] = {low, std::max(percentile(0.998), low + kLeastContrast)};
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
  source->ChoosePlane(choice, source->z_planes(), source->time_points());
  source->SettleNames(choice.channel_names);
  return source;
}

std::unique_ptr<ChannelSource> ChannelsOfPicture(std::unique_ptr<Slide> slide, bool is_gray) {
  return std::make_unique<PictureChannels>(std::move(slide), is_gray);
}

// It goes down in bands, so that memory does not grow with the factor.
Gray16 ReadResampledChannel(const ChannelSource& source, int channel, double factor, const Rect& area, Damage* damage) {
  constexpr double kSourceRowsPerBand = 2048;
  if (factor == 1) return source.Read(0, channel, area, damage);
  const Size size = source.info().size();
  const cpu::AreaWeights across(factor, area.x0, area.x1, size.width);
  const int rows_per_band = std::max(1, static_cast<int>(kSourceRowsPerBand / factor));
  Gray16 out(area.size());
  for (int top = area.y0; top < area.y1; top += rows_per_band) {
    const cpu::AreaWeights down(factor, top, std::min(top + rows_per_band, area.y1), size.height);
    const Gray16 band = source.Read(
        0, channel, {across.source_begin(), down.source_begin(), across.source_end(), down.source_end()}, damage);
    ForEachRow(down.count(), [&](int y) {
      ResampleRow(band, down.firsts[y] - down.source_begin(),
                  std::span(down.weights).subspan(size_t{1} * y * down.taps, down.taps), across,
                  (1 << source.bits()) - 1, out.Row(top - area.y0 + y));
    });
  }
  return out;
}

}  // namespace slidemill
