// A function in Python, a network in ONNX or an encoder of timm that a step names.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>

#include "ops/models/python_process.h"
#include "ops/operation.h"

namespace slidemill {

// A model is loaded at its first call, in a process that lasts as long as the pipeline. Calls take turns.
class UserModel {
 public:
  // `kind` is the operation's name. The model is looked for in the folders, and none of its code runs. `files`
  // are those that it reads, from the first folder. Throws UsageError.
  UserModel(std::string kind, std::string name, std::vector<std::string> folders, std::vector<std::string> files = {});

  const std::string& kind() const { return kind_; }
  // A hash of the function's source or of the network's file, and of the files that go with it.
  const std::string& identity() const { return identity_; }
  // The length of a network's output if it is a vector, and zero otherwise.
  int length() const { return length_; }
  // An encoder's configuration gives the side of its patches, their microns per pixel, and the size of a batch.
  std::optional<int> side() const { return side_; }
  std::optional<double> mpp() const { return mpp_; }
  int batch() const { return batch_; }
  int64_t calls() const { return calls_; }

  // Call these before any work. A network runs on the card, and without one on the cores.
  void SetThreads(int threads) { threads_ = threads; }
  void SetCard(std::string id, bool is_nvidia) {
    card_ = {{"id", std::move(id)}, {"maker", is_nvidia ? "nvidia" : "other"}};
  }
  // Gives the answer for a colour or grey image, encoded as ops/models/host.py says. Of maps, it holds only the part
  // under `core`. Throws SlideError.
  std::string Call(const Arguments& args, const Value& image, const Rect& core, const Scale& scale);
  // Makes the call in flight fail, and all later ones.
  void Stop();

 private:
  std::string Ask(const std::string& request, std::string_view pixels);
  std::shared_ptr<PythonProcess> Process();
  void EndProcess();

  std::string kind_;
  std::string name_;
  std::vector<std::string> folders_;
  std::vector<std::string> files_;
  std::map<std::string, std::string> card_;
  std::string identity_;
  int length_ = 0;
  std::optional<int> side_;
  std::optional<double> mpp_;
  int batch_ = 1;
  int threads_ = 1;
  std::atomic<int64_t> calls_ = 0;

  std::mutex turn_;
  std::mutex state_;  // Guards the two below, and is never held during a call.
  std::shared_ptr<PythonProcess> process_;
  bool is_stopped_ = false;
};

// The model of a step of `python`, `onnx` or `encoder`.
UserModel& ModelOfStep(const Arguments& args);
// How many numbers an embedding has. It is zero if neither the step nor the model tells.
int EmbeddingLength(const Arguments& args);
// How far a model sees beyond its patch. A multiple of 16 keeps a network's own grid where it is on the whole slide.
int ContextOfModel(const Arguments& args);

}  // namespace slidemill
