// A slide as named channels, in the file's own values. Everything here throws SlideError.
#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "core/slide_row.h"
#include "input/channels/sample_type.h"
#include "input/slide.h"

namespace slidemill {

struct Channel {
  std::string name;
  std::optional<Color> color;  // in which the file says that it is shown
};

// The places of red, green and blue among three channels that are named so, or that have no names of their own. Those
// go by the colours in which they are shown, or else by their order.
std::optional<std::array<int, 3>> PlacesOfColors(const std::vector<Channel>& channels);

// Any number of threads may read at once. It keeps nothing for a channel but its name, so there may be many.
class ChannelSource {
 public:
  static constexpr size_t kMostChannels = 1024;

  static void CheckCountOfChannels(double count);

  virtual ~ChannelSource() = default;

  const SlideInfo& info() const { return info_; }
  const std::vector<Channel>& channels() const { return channels_; }
  std::vector<std::string> Names() const;
  SampleType type() const { return type_; }
  int z_planes() const { return z_planes_; }
  int time_points() const { return time_points_; }
  // Whether its channels are the 8-bit red, green and blue of an ordinary picture.
  bool IsColorImage() const;

  // `area` lies within the level. Empty parts are zero, and so are damaged ones if `damage` is there to take note.
  // Numbers that are not plain are scaled to levels, by a power of two that comes from a sample.
  virtual Gray16 Read(int level, int channel, const Rect& area, Damage* damage) const = 0;
  // The same, for level 0 of numbers that are not plain, in their own values.
  virtual Reals ReadReals(int /*channel*/, const Rect& /*area*/, Damage* /*damage*/) const { return {}; }
  // As for a Slide.
  virtual void Expect(int /*level*/, int /*channel*/, const Rect& /*area*/) const {}
  virtual std::vector<Rect> EmptyChunks(int /*channel*/) const { return {}; }
  // The levels that a picture shows as black and as the full colour. They come from a sample, and are kept.
  std::pair<int, int> UsualRange(int channel) const;

 protected:
  friend std::unique_ptr<ChannelSource> OpenChannels(const Path& path, std::optional<int> series,
                                                     const PlaneChoice& choice);

  // Sets the two counts, and gives the chosen z-plane and time points. A stack needs a choice.
  std::pair<int, std::vector<int>> ChoosePlanes(const PlaneChoice& choice, int z_planes, int time_points);
  // Some patches of the coarsest level that still shows single cells, if the file has such a one.
  std::pair<int, std::vector<Rect>> PatchesToSample() const;

  SlideInfo info_;
  std::vector<Channel> channels_;
  SampleType type_;

 private:
  void SettleNames(const std::string& given);

  int z_planes_ = 1;
  int time_points_ = 1;
  mutable std::mutex mutex_;
  mutable std::map<int, std::pair<int, int>> ranges_;
};

// An ordinary picture has the channels red, green and blue.
std::unique_ptr<ChannelSource> OpenChannels(const Path& path, std::optional<int> series, const PlaneChoice& choice);
std::unique_ptr<ChannelSource> ChannelsOfPicture(std::unique_ptr<Slide> slide, bool is_gray = false);

// As ReadResampled does for colours.
Gray16 ReadResampledChannel(const ChannelSource& source, int channel, double factor, const Rect& area, Damage* damage);
// The same in the file's own values. A pixel that NaN has a part in is NaN.
Reals ReadResampledReals(const ChannelSource& source, int channel, double factor, const Rect& area, Damage* damage);

}  // namespace slidemill
