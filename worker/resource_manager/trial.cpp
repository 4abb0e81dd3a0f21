#include "worker/resource_manager/trial.h"

#include "core/clock.h"
#include "core/drawn_tissue.h"
#include "core/text.h"

namespace slidemill {
namespace {

// Every operation that has a device variant, on data like that which it meets in use.
constexpr const char* kEveryOperation = R"(
stages:
  - steps:
      - {op: unsharp_mask, in: slide, out: sharp}
      - {op: wavelet_denoise, in: slide, noise: 3}
      - {op: wavelet_compress, in: slide}
      - {op: wavelet_detail, in: slide}
      - {op: color_deconvolution, in: slide, stain: hematoxylin, out: hematoxylin}
      - {op: gaussian, sigma: 2}
      - {op: rescale, low: 0, high: 1}
      - {op: stain_normalize, in: slide}
      - {op: optical_density, in: slide, red: 1, out: density}
      - {op: mix, in: [density, hematoxylin]}
      - {op: channel_ratio, in: slide, numerator: blue, denominator: red, above: 1.2, out: blue}
      - {op: rescale_by, in: [density, blue], low: 0, high: 1}
      - {op: grayscale, in: slide, out: gray}
      - {op: channel, in: slide, channel: red}
      - {op: invert, out: dark}
      - {op: erode, in: dark, radius: 4}
      - {op: dilate, in: dark, radius: 4}
      - {op: close, in: dark, radius: 4}
      - {op: open, in: dark, radius: 9, out: opened}
      - {op: reconstruct, in: [opened, dark], reach: 64, out: background}
      - {op: subtract, in: [dark, background]}
      - {op: threshold, above: 45, out: peaks}
      - {op: invert}
      - {op: erode, in: peaks, radius: 2, out: cores}
      - {op: dilate, in: peaks, radius: 2}
      - {op: close, in: peaks, radius: 2}
      - {op: and, in: [peaks, blue]}
      - {op: or, in: [peaks, blue]}
      - {op: xor, in: [peaks, blue]}
      - {op: subtract, in: [peaks, blue]}
      - {op: reconstruct, in: [cores, peaks]}
      - {op: fill_holes}
      - {op: open, radius: 1}
      - {op: area_threshold, min: 30, out: mask}
      - {op: distance_transform, out: distance}
      - {op: h_maxima, h: 1}
      - {op: label, out: markers}
      - {op: watershed, in: [distance, markers, mask], out: nuclei}
      - {op: shape_features, in: nuclei}
      - {op: pixel_stats, in: [nuclei, hematoxylin]}
      - {op: gradient_stats, in: [nuclei, gray]}
      - {op: edge_stats, in: [nuclei, gray]}
      - {op: texture_features, in: [nuclei, gray]}
      - {op: wavelet_energy, in: [nuclei, gray]}
      - {op: ring, in: nuclei}
      - {op: classify, in: [nuclei, hematoxylin]}
      - {op: network, in: slide, model: cells, out: maps}
      - {op: split_nuclei, in: [maps, mask]}
      - {op: epithelium, in: maps}
      - {op: cell_type, in: [nuclei, maps]}
outputs: {objects: nuclei}
)";

template <class Work>
double LeastSeconds(int runs, const Work& work) {
  double least = std::numeric_limits<double>::infinity();
  for (int run = 0; run < runs; ++run) {
    const double start = Now();
    work();
    least = std::min(least, Now() - start);
  }
  return least;
}

void TimeCopies(Device& device, const Value& tile, double bytes, int runs, Profile& profile) {
  Stream stream(device);
  DeviceValue copy;
  profile.upload_rate = bytes / LeastSeconds(runs, [&] { copy = Upload(stream, tile); });
  profile.download_rate = bytes / LeastSeconds(runs, [&] { Download(stream, std::get<gpu::Image>(copy), Kind::kRgb); });
}

}  // namespace

Trial TryDevice(Device& device, int side, int runs) {
  const Size size{side, side};
  const Plan plan = MakePlan(LoadPipeline({"calibration", kEveryOperation}).sets[0], {size, 1, 0.5});
  const TissueMask tissue = TissueMask::Everywhere(size);
  const Frame frame = plan.FrameAround(Rect::Of(size), tissue);
  const double megapixels = static_cast<double>(size.Area()) / 1e6;
  std::vector<Value> values(plan.steps.size());
  values[0] = DrawTissue(size).image;

  Trial trial;
  TimeCopies(device, values[0], 3e6 * megapixels, runs, trial.profile);
  for (int i = 1; i < std::ssize(plan.steps); ++i) {
    const Plan::Step& step = plan.steps[i];
    const Call call = plan.CallOf(i, frame, values);
    const double core_seconds = LeastSeconds(runs, [&] { values[i] = step.operation->on_cpu(call); });
    std::vector<double> device_seconds(runs);
    bool agrees = true;
    for (double& seconds : device_seconds) {
      agrees &= HaveSameBytes(RunOnDevice(*step.operation, call, step.type.kind, device, &seconds), values[i]);
    }
    trial.profile.operations[ProfileKey(step)] = {core_seconds / megapixels,
                                                  std::ranges::min(device_seconds) / megapixels};
    if (!agrees) trial.disagreements.push_back(ProfileKey(step));
  }
  return trial;
}

std::string Describe(const Trial& trial, int side) {
  const double milliseconds = 1e-3 * side * side;  // from seconds per megapixel
  std::string table = fmt::format("{:<24}{:>10}{:>11}{:>9}\n", fmt::format("{0} x {0} pixels", side), "core, ms",
                                  "device, ms", "speedup");
  for (const auto& [key, speed] : trial.profile.operations) {
    table += fmt::format("{:<24}{:>10.2f}{:>11.2f}{:>9.3g}{}\n", key, speed.core_seconds * milliseconds,
                         speed.device_seconds * milliseconds, speed.core_seconds / speed.device_seconds,
                         std::ranges::count(trial.disagreements, key) > 0 ? "  DIFFERS FROM THE CPU" : "");
  }
  return table + fmt::format("copies: {:.1f} GB/s up, {:.1f} GB/s down\n", trial.profile.upload_rate / 1e9,
                             trial.profile.download_rate / 1e9);
}

Value RunOnDevice(const Operation& operation, const Call& call, Kind result_kind, Device& device, double* seconds) {
  Stream stream(device);
  std::vector<DeviceValue> copies(call.inputs.size());
  DeviceCall device_call{call, stream};
  for (size_t port = 0; port < copies.size(); ++port) {
    copies[port] = Upload(stream, *call.inputs[port]);
    device_call.on_device.push_back(&copies[port]);
  }
  const double start = Now();
  DeviceResult result = operation.on_device(device_call);
  stream.Finish();
  if (seconds != nullptr) *seconds = Now() - start;
  return ToHost(stream, std::move(result), result_kind);
}

}  // namespace slidemill
