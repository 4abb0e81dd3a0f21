// Channels as a picture, so that all which shows a slide can show fluorescence too. It throws SlideError.
#pragma once

#include "core/channel_display.h"
#include "input/channels/channels.h"

namespace slidemill {

// The colours of the channels are added up.
std::unique_ptr<Slide> Compose(std::shared_ptr<const ChannelSource> source, const std::vector<ChannelDisplay>& displays,
                               Color background = {});

// The colour that the file gives a channel, or else one of ours.
Color UsualColorOf(const ChannelSource& source, int channel);
// The DNA channel, and the first two others.
std::vector<ChannelDisplay> UsualDisplays(const ChannelSource& source);

// The slide's own colours or, with a choice of planes, the usual composite of its channels.
std::unique_ptr<Slide> OpenAsPicture(const Path& path, std::optional<int> series,
                                     const std::optional<PlaneChoice>& planes);

// One channel in grey. Its background is lifted a little, so that only what was not scanned is black.
std::unique_ptr<Slide> ComposeForTissue(std::shared_ptr<const ChannelSource> source, const std::string& channel);

}  // namespace slidemill
