// What the manager and the workers say to each other. Pixels and results go through the file system instead.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "core/timings.h"
#include "pipeline/pipeline.h"
#include "results/outputs.h"
#include "results/slide_row.h"

namespace slidemill {

// The first order to each worker.
struct Job {
  PipelineSource pipeline;
  std::string out;  // an absolute path
  std::vector<Output> outputs;
  int jpeg_quality = 0;  // of image.tif; none for Deflate
  int tile_size = 0;
  bool skip_damaged = false;
  bool overwrite = false;
  std::string scheduler = "pats";
  bool keeps_trace = false;
  double worker_timeout = 30;  // seconds of silence after which a worker counts as lost
  std::string fingerprint;     // of the pipeline, with its files as rank 0 has read them
  std::string token;           // of the job's claim on `out`

  double HeartbeatPeriod() const { return std::min(worker_timeout / 5, 5.0); }
};

// A slide goes through these in turn.
enum class TaskKind : uint8_t { kSurvey, kStage, kAssemble, kFinish };

struct Task {
  uint64_t lease = 0;  // the stages of one tile share theirs
  TaskKind kind = TaskKind::kSurvey;
  SlideInput slide;
  int index = 0;  // the tile, or the Output that is to be assembled
  int stage = 0;
  std::string failure;  // for kFinish: why the slide failed, if it did
};

struct Echo {};  // answers a heartbeat
struct Dismissal {};

using Order = std::variant<Job, Task, Echo, Dismissal>;

// Asks for `window` tasks. From then on, each task that ends asks for another.
struct Hello {
  std::string host;
  std::string instruction_set;
  int threads = 0;
  int window = 0;
  std::vector<std::string> devices;       // cpu, opencl or cuda
  std::vector<std::string> accelerators;  // their names
  std::vector<std::string> warnings;      // each goes on from "rank N"
};

// In place of a hello. The worker sends nothing more.
struct CannotStart {
  std::string reason;
};

struct Completed {};

struct Surveyed {
  std::vector<int> tiles;  // that remain to be done
  int resumed = 0;
};

struct Failure {
  std::string reason;
  bool stops_job = false;  // as a full disk does
};

struct Outcome {
  // A row ends the slide. A survey gives one if an earlier run finished it.
  using Result = std::variant<Completed, Surveyed, SlideRow, Failure>;

  uint64_t lease = 0;
  Result result;
};

struct Heartbeat {
  Timings timings;               // since the start
  std::string signal;            // that asked this rank to stop, if any did
  bool is_last = false;          // answers the dismissal
  std::vector<TraceSpan> trace;  // since the last heartbeat
};

using Report = std::variant<Hello, Outcome, Heartbeat, CannotStart>;

// For the wire, between ranks of one program.
std::string Encode(const Order& order);
std::string Encode(const Report& report);
Order DecodeOrder(const std::string& bytes);
Report DecodeReport(const std::string& bytes);

}  // namespace slidemill
