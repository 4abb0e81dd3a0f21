// The contents of a file that may be in gzip, or alone in a zip archive. All of it throws SlideError.
#pragma once

#include <memory>

#include "core/file.h"

struct gzFile_s;

namespace slidemill {

class Unpacker {
 public:
  static constexpr uint64_t kLargest = uint64_t{8} << 30;

  explicit Unpacker(const Path& path);

  // The next piece, or an empty text at the end.
  std::string Next();

 private:
  void OpenOnlyEntry();
  int ReadFromZip(std::string& piece);
  int ReadFromGzip(std::string& piece);

  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> gzip_;  // zlib passes any other file through
  std::unique_ptr<void, int (*)(void*)> zip_;
  uint64_t unpacked_ = 0;
  bool is_at_end_ = false;
};

}  // namespace slidemill
