// What the channels of TIFF and of Zarr share: chunks of numbers of any type.
#pragma once

#include "input/channels/channels.h"

namespace slidemill {

class ChunkedChannels : public ChannelSource {
 public:
  Gray16 Read(int level, int channel, const Rect& area, Damage* damage) const final;
  Reals ReadReals(int channel, const Rect& area, Damage* damage) const final;

 protected:
  // Gets one row of a part, as every so many of the numbers from `first` on.
  using VisitRow = std::function<void(int y, const void* first, int stride)>;

  // Throws SlideError if no C++ type holds such numbers.
  void SetType(SampleType type);
  // `part` lies within `chunk`. A chunk that is not stored may have its rows passed over.
  virtual void Decode(int level, int channel, const Rect& chunk, const Rect& part, const VisitRow& visit) const = 0;

 private:
  // A level is (value - zero) * gain.
  struct Levels {
    float zero;
    float gain;
  };

  template <class T>
  Plane<T> ReadAs(int level, int channel, const Rect& area, Damage* damage) const;
  Levels LevelsOf(int channel) const;

  mutable std::mutex sampling_;
  mutable std::map<int, Levels> levels_;
};

}  // namespace slidemill
