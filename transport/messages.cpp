#include "transport/messages.h"

#include <cereal/archives/binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>

namespace slidemill {

// A structured binding must name every member, so a message cannot gain one that is not sent.
#define SLIDEMILL_SENDS(Type, ...)                                      \
  template <class Archive>                                              \
  void serialize(Archive& archive, std::type_identity_t<Type>& whole) { \
    auto& [__VA_ARGS__] = whole;                                        \
    archive(__VA_ARGS__);                                               \
  }

SLIDEMILL_SENDS(PipelineSource, name, text, overrides, folder, working_folder, last_stage)
SLIDEMILL_SENDS(PlaneChoice, channel_names, z_plane, time_point)
SLIDEMILL_SENDS(SlideInput, id, path, file, mpp, roi, labels, series, objects, earlier, earlier_set, earlier_roi,
                planes, corrections, transform, exclusion, urls)
SLIDEMILL_SENDS(SlideRow, status, objects, message, figures, tiles, optional_figures, stain, blurred_share)
SLIDEMILL_SENDS(DeviceTraffic, launches, waits, bytes_up, bytes_down)
SLIDEMILL_SENDS(Cost, calls, seconds, traffic)
SLIDEMILL_SENDS(Timing, step, operation, devices)
SLIDEMILL_SENDS(TraceSpan, name, track, lease, start, seconds)
SLIDEMILL_SENDS(Job, pipeline, out, outputs, jpeg_quality, tile_size, skip_damaged, overwrite, scheduler, keeps_trace,
                worker_timeout, fingerprint, token, variants)
SLIDEMILL_SENDS(Task, lease, slide, pass, index, stage, slots, failure)
SLIDEMILL_SENDS(Hello, host, instruction_set, threads, window, devices, accelerators, warnings)
SLIDEMILL_SENDS(CannotStart, reason)
SLIDEMILL_SENDS(TaskList, indices, loose)
SLIDEMILL_SENDS(Planned, tasks, resumed_tiles)
SLIDEMILL_SENDS(Failure, reason, stops_job)
SLIDEMILL_SENDS(Outcome, lease, result)
SLIDEMILL_SENDS(Heartbeat, timings, stop_reason, is_last, trace, models_have_answered)

template <class Archive, class Message>
  requires std::is_empty_v<Message>
void serialize(Archive& /*archive*/, Message& /*message*/) {}  // NOLINT(readability-identifier-naming): cereal's name

namespace {

template <class Message>
std::string Save(const Message& message) {
  std::ostringstream stream;
  cereal::BinaryOutputArchive{stream}(message);
  return std::move(stream).str();
}

template <class Message>
Message Load(const std::string& bytes) {
  std::istringstream stream(bytes);
  Message message;
  cereal::BinaryInputArchive{stream}(message);
  return message;
}

}  // namespace

std::string Encode(const Order& order) { return Save(order); }
std::string Encode(const Report& report) { return Save(report); }
Order DecodeOrder(const std::string& bytes) { return Load<Order>(bytes); }
Report DecodeReport(const std::string& bytes) { return Load<Report>(bytes); }

}  // namespace slidemill
