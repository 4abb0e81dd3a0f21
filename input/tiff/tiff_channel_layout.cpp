#include "input/tiff/tiff_channel_layout.h"

#include <pugixml.hpp>

#include "core/text.h"
#include "input/tiff/ome_xml.h"
#include "input/tiff/tiff_series.h"

namespace slidemill {
namespace {

// ImageJ's planes go by channel first, then by z-plane, and then by time. `named` has the channel of each plane.
ChannelLayout InOrder(int channel_pages, int z_planes, int time_points, int samples, std::vector<Channel> named) {
  ChannelSource::CheckCountOfChannels(1.0 * channel_pages * samples);
  const auto page_of = [=](int page, int z_plane, int time_point) {
    return PageInFile{static_cast<int>(std::min(page + channel_pages * (z_plane + 1.0 * z_planes * time_point), 1e9))};
  };
  const auto channels_at = [=, named = std::move(named)](int time_point) {
    std::vector<Channel> channels(size_t{1} * channel_pages * samples);
    for (size_t i = 0, first = page_of(0, 0, time_point).page; i < channels.size() && first + i < named.size(); ++i)
      channels[i] = named[first + i];
    return channels;
  };
  return {channels_at, z_planes, time_points, page_of};
}

// tifffile and libvips tag any three or more bands of 8 bits as RGB, and the fourth as alpha. Colours are interleaved.
bool IsTaggedByDefault(const TiffDirectory& page) {
  return page.samples > 4 || (page.Planes() > 1 && (page.samples == 4 || page.description.starts_with("{\"shape\"")));
}

Channel ChannelOfQptiffPage(const TiffDirectory& page) {
  pugi::xml_document document;
  document.load_buffer(page.description.data(), page.description.size(), pugi::parse_default, pugi::encoding_utf8);
  const pugi::xml_node root = document.document_element();
  const pugi::xml_node marker = root.child("Biomarker");
  Channel channel{marker.child("Name").empty() ? marker.child_value() : marker.child_value("Name")};
  if (Trim(channel.name).empty()) channel.name = root.child_value("Name");
  const std::vector<std::string_view> levels = Split(root.child_value("Color"), ',');
  if (levels.size() != 3) return channel;
  std::ranges::transform(levels, channel.color.emplace().begin(),
                         [](std::string_view level) { return static_cast<uint8_t>(CountIn(level, 0)); });
  return channel;
}

// QPTIFF begins with a page for each channel, and so do files that say nothing of their pages.
ChannelLayout LeadingPages(const std::vector<TiffDirectory>& pages) {
  const auto is_alike = [&](const TiffDirectory& page) {
    return page.size == pages[0].size && page.samples == pages[0].samples;
  };
  const auto count = static_cast<int>(std::ranges::find_if_not(pages, is_alike) - pages.begin());
  const bool is_qptiff = pages[0].description.find("PerkinElmer-QPI") != std::string::npos;
  std::vector<Channel> named;
  for (int page = 0; page < count && pages[0].samples == 1; ++page)
    named.push_back(is_qptiff ? ChannelOfQptiffPage(pages[page]) : Channel{pages[page].page_name});
  if (pages[0].samples == 4 && pages[0].photometric == PHOTOMETRIC_RGB && !IsTaggedByDefault(pages[0]))
    named = {{"red"}, {"green"}, {"blue"}, {"alpha"}};
  return InOrder(count, 1, 1, pages[0].samples, std::move(named));
}

}  // namespace

ChannelLayout FindChannelLayout(const std::vector<TiffDirectory>& pages, std::optional<int> series, SlideInfo& info) {
  const bool is_ome = !ReadOmeXml(pages[0].description, pages[0].file).empty();
  const TiffMetadata metadata = is_ome ? ChooseSeries(pages, series, info) : ReadTiffMetadata(pages[0]);
  const TiffDirectory& base = pages[metadata.pages[0]];
  info.format = metadata.format;
  info.scale = metadata.scale;
  info.codec = base.CodecName();
  const bool is_picture =
      base.photometric >= PHOTOMETRIC_RGB && base.bits <= 8 && metadata.z_planes == 1 && metadata.time_points == 1;
  const bool has_only_colors =
      base.samples == 3 && metadata.dyes.empty() && metadata.channels <= base.samples && !IsTaggedByDefault(base);
  if (is_picture && (has_only_colors || (!is_ome && base.photometric > PHOTOMETRIC_PALETTE))) return {};
  if (is_ome) return ReadOmeChannels(pages[0].description, pages[0].file, info.series_read, base.samples);
  if (!pages[0].description.starts_with("ImageJ=")) return LeadingPages(pages);
  std::vector<Channel> named;
  for (const std::string& label : base.plane_labels) named.push_back({std::string(Split(label, '\n')[0])});
  return InOrder(std::max(metadata.channels, 1), metadata.z_planes, metadata.time_points, base.samples,
                 std::move(named));
}

}  // namespace slidemill
