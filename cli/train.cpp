// `slidemill train`: this process becomes the trainer, which is written in Python.
#include <unistd.h>

#include <cstring>

#include "cli/commands.h"
#include "core/error.h"
#include "ops/models/python_process.h"

namespace slidemill {

int TrainCommand(std::span<char* const> arguments) {
  const Path prefix = std::filesystem::canonical("/proc/self/exe").parent_path().parent_path();
  const Path installed = prefix / "share/slidemill/training";
  const Path trainer = IsOccupied(installed) ? installed : prefix / "training";
  std::vector<const char*> words{ChosenPython(), "-B", trainer.c_str()};
  words.insert(words.end(), arguments.begin(), arguments.end());
  words.push_back(nullptr);
  execvp(words[0], const_cast<char* const*>(words.data()));
  throw UsageError("{} cannot be started: {}; set SLIDEMILL_PYTHON to a Python that has PyTorch", words[0],
                   std::strerror(errno));
}

}  // namespace slidemill
