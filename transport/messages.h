// What the manager and the workers say to each other. Pixels and results go through the file system instead.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "core/pipeline_source.h"
#include "core/slide_row.h"
#include "core/timings.h"

namespace slidemill {

// The first order to each worker.
struct Job {
  PipelineSource pipeline;
  std::string out;                   // an absolute path
  std::vector<std::string> outputs;  // the words of --write
  int jpeg_quality = 0;              // of image.tif; none for Deflate
  int tile_size = 0;
  bool skip_damaged = false;
  bool overwrite = false;
  std::string scheduler = "pats";
  bool keeps_trace = false;
  double worker_timeout = 30;  // seconds of silence after which a worker counts as lost
  std::string fingerprint;     // of the pipeline, with its files as rank 0 has read them
  std::string token;           // of the job's claim on `out`
  // The other values of a sweep. This job's tiles fill their journals too, and each then runs as a job that resumes.
  std::vector<Job> variants;

  double HeartbeatPeriod() const { return std::min(worker_timeout / 5, 5.0); }
};

struct Task {
  uint64_t lease = 0;  // The stages of one task share theirs.
  SlideInput slide;
  int pass = 0;   // its place in the job's list of passes
  int index = 0;  // which of the pass's tasks it is, such as a tile
  int stage = 0;
  int slots = 1;        // how many tasks the job can run at once for each slide that has not ended
  std::string failure;  // Tells the last pass why the slide failed, if it did.
};

struct HeartbeatReply {};
struct Shutdown {};

using Order = std::variant<Job, Task, HeartbeatReply, Shutdown>;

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

struct TaskList {
  std::vector<int> indices;
  // How many tasks at the end of `indices` are handed out last, and in order. The others are dealt out in stretches.
  int loose = 0;
};

// What the first pass has found to be done.
struct Planned {
  std::vector<TaskList> tasks;  // by pass; the first and the last have none
  int resumed_tiles = 0;        // An earlier run has done these.
};

struct Failure {
  std::string reason;
  bool stops_job = false;  // as a full disk does
};

struct Outcome {
  // A row ends the slide. The first pass gives one if an earlier run finished it.
  using Result = std::variant<Completed, Planned, SlideRow, Failure>;

  uint64_t lease = 0;
  Result result;
};

struct Heartbeat {
  Timings timings;                    // since the start
  std::string stop_reason;            // if this rank has been asked to stop
  bool is_last = false;               // The heartbeat answers Shutdown.
  std::vector<TraceSpan> trace;       // since the last heartbeat
  bool models_have_answered = false;  // If they have since then, the tasks that wait for users' models do not hang.
};

using Report = std::variant<Hello, Outcome, Heartbeat, CannotStart>;

// For the wire, between ranks of one program.
std::string Encode(const Order& order);
std::string Encode(const Report& report);
Order DecodeOrder(const std::string& bytes);
Report DecodeReport(const std::string& bytes);

}  // namespace slidemill
