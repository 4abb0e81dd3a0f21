#include "input/annotations/unpacker.h"

#include <unzip.h>
#include <zlib.h>

#include <array>

namespace slidemill {

Unpacker::Unpacker(const Path& path) : gzip_(nullptr, gzclose), zip_(nullptr, unzClose) {
  if (FileStartsWith(path, "PK\x03\x04")) {
    zip_.reset(unzOpen64(path.c_str()));
    OpenOnlyEntry();
    return;
  }
  gzip_.reset(gzopen(path.c_str(), "rbe"));
  if (!gzip_) throw SlideError("cannot open it: {}", DescribeErrno());
}

// Folders, and the hidden files that macOS adds, do not count.
void Unpacker::OpenOnlyEntry() {
  int files = 0;
  unz64_file_pos place{};
  int status = unzGoToFirstFile(zip_.get());
  for (; status == UNZ_OK; status = unzGoToNextFile(zip_.get())) {
    std::array<char, 1024> name{};
    unzGetCurrentFileInfo64(zip_.get(), nullptr, name.data(), name.size() - 1, nullptr, 0, nullptr, 0);
    const std::string file = Path(name.data()).filename();
    if (file.empty() || file.starts_with('.')) continue;
    unzGetFilePos64(zip_.get(), &place);
    ++files;
  }
  if (status != UNZ_END_OF_LIST_OF_FILE) throw SlideError("the zip archive is truncated or damaged");
  if (files != 1) throw SlideError("expected one file in the zip archive, but found {}; unpack the right one", files);
  if (unzGoToFilePos64(zip_.get(), &place) != UNZ_OK || unzOpenCurrentFile(zip_.get()) != UNZ_OK) {
    throw SlideError("the zip archive is damaged, or packed in an unusual way; unpack it");
  }
}

std::string Unpacker::Next() {
  constexpr size_t kPiece = 256 << 10;
  if (is_at_end_) return {};
  std::string piece(kPiece, '\0');
  piece.resize(zip_ ? ReadFromZip(piece) : ReadFromGzip(piece));
  is_at_end_ = piece.empty();
  unpacked_ += piece.size();
  if (unpacked_ > kLargest) throw SlideError("it unpacks to more than the limit of {} GiB", kLargest >> 30);
  return piece;
}

// Closing the entry compares its checksum.
int Unpacker::ReadFromZip(std::string& piece) {
  const int count = unzReadCurrentFile(zip_.get(), piece.data(), piece.size());
  if (count < 0 || (count == 0 && unzCloseCurrentFile(zip_.get()) != UNZ_OK)) {
    throw SlideError("the zip archive is damaged, or needs a password");
  }
  return count;
}

int Unpacker::ReadFromGzip(std::string& piece) {
  const int count = gzread(gzip_.get(), piece.data(), piece.size());
  int status = Z_OK;
  gzerror(gzip_.get(), &status);
  if (status == Z_ERRNO) throw ReadError("cannot read it: {}", DescribeErrno());
  if (status != Z_OK) throw SlideError("the gzip file is truncated or damaged");
  return count;
}

}  // namespace slidemill
