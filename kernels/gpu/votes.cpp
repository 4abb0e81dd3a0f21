#include "kernels/gpu/votes.h"

#include "kernels/gpu/components.h"

namespace slidemill::gpu {

Image SplitByVotes(Stream& stream, const Image& mask, const Image& maps, int first_map, int least_votes) {
  const Image regions = LabelRegions(stream, mask, Connectivity::kEight);
  Image goals = NewLike(stream, regions);
  const Buffer votes = stream.Filled(regions.bytes(), 0);
  stream.Launch("CastVotes", ItemEach(mask.pixels()), regions.data, maps.data, first_map, mask.width(), mask.height(),
                goals.data, votes);
  const Image is_centre = NewLike(stream, mask);
  stream.Launch("MarkCentres", ItemPerPixel(mask.size), regions.data, votes, mask.width(), mask.height(), least_votes,
                is_centre.data);

  // The buffer of the votes goes on as that of the parents, and that of the goals ends as that of the labels.
  const Buffer& parents = votes;
  stream.Launch("TakeCentres", ItemEach(mask.pixels()), regions.data,
                LabelRegions(stream, is_centre, Connectivity::kEight).data, mask.pixels(), goals.data, parents);
  stream.Launch("JoinEqualChoices", ItemPerPixel(mask.size), goals.data, mask.width(), parents);
  stream.Launch("LabelByRoot", ItemEach(mask.pixels()), parents, mask.pixels(), goals.data);
  return goals;
}

}  // namespace slidemill::gpu
