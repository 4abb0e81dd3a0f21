// Which pages of a TIFF file hold which channels, as OME-XML, ImageJ and QPTIFF tell it. It throws SlideError.
#pragma once

#include "input/channels/channels.h"
#include "input/tiff/metadata.h"
#include "input/tiff/tiff_file.h"

namespace slidemill {

struct PageInFile {
  int page = 0;
  Path file;  // if it is another file of a set
};

struct ChannelLayout {
  std::function<std::vector<Channel>(int time_point)> channels;
  int z_planes = 1;
  int time_points = 1;
  // The page with so many pages of channels before it. A page may have several samples, each a channel.
  std::function<PageInFile(int channel_page, int z_plane, int time_point)> page_of;
};

// Fills in the format, the scale and the series. There are no channels if the file is an ordinary colour image.
ChannelLayout FindChannelLayout(const std::vector<TiffDirectory>& pages, std::optional<int> series, SlideInfo& info);

}  // namespace slidemill
