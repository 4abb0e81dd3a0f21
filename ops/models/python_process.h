// A Python that runs ops/models/host.py. A user's model lives there, so that it can crash without taking the rank
// along.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>

#include "core/file.h"

namespace slidemill {

// Names the Python for when SLIDEMILL_PYTHON is not set, in place of python3. Call it before any thread starts.
void SetDefaultPython(std::string program);
const char* ChosenPython();

class PythonProcess {
 public:
  // Libraries in the process get so many threads, unless the environment says otherwise. Throws SlideError.
  explicit PythonProcess(int threads);
  PythonProcess(const PythonProcess&) = delete;
  PythonProcess& operator=(const PythonProcess&) = delete;
  ~PythonProcess();

  // Gives nothing if the process has ended.
  std::optional<std::string> Ask(std::string_view request, std::string_view pixels);
  // Any thread may call this, to make Ask return.
  void HangUp() const;
  // Waits for the process, and gives a text such as "was killed by SIGKILL".
  std::string DescribeEnd();

 private:
  Descriptor connection_;
  pid_t id_ = 0;
};

}  // namespace slidemill
