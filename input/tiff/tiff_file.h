// One libtiff handle, for one thread, whose errors become SlideError. It reads through an InputFile, since libtiff
// would take a tag or a directory that it failed to read for one that is not there.
#pragma once

#include <tiffio.h>

#include <array>
#include <exception>
#include <memory>
#include <string>
#include <vector>

#include "core/file.h"
#include "core/geometry.h"

namespace slidemill {

// The tags of one image in a TIFF file.
struct TiffDirectory {
  std::string file;  // that it is in
  uint64_t offset = 0;
  Size size;
  Size chunk;
  bool tiled = false;
  bool reduced = false;  // marked as a reduced copy of another image
  uint16_t compression = COMPRESSION_NONE;
  uint16_t photometric = PHOTOMETRIC_MINISBLACK;
  uint16_t bits = 1;
  uint16_t samples = 1;
  uint16_t sample_format = SAMPLEFORMAT_UINT;
  uint16_t planar_config = PLANARCONFIG_CONTIG;
  uint16_t orientation = ORIENTATION_TOPLEFT;
  uint16_t resolution_unit = RESUNIT_INCH;
  double x_resolution = 0;
  double y_resolution = 0;
  std::vector<uint16_t> extra_samples;
  std::vector<uint64_t> sub_directories;
  std::vector<std::array<uint16_t, 3>> palette;
  std::string description;
  std::string page_name;
  std::vector<std::string> plane_labels;  // ImageJ's, for all planes of its stack
  std::string jpeg_tables;
  bool has_reference_levels = false;  // which a true YCbCr image comes with
  bool is_like_libvips = false;       // which always states the orientation, and never its own name

  bool IsJpeg2000() const;
  std::string CodecName() const;
  int Planes() const { return planar_config == PLANARCONFIG_SEPARATE ? samples : 1; }
};

// Where a tile or a strip lies in the file.
struct Extent {
  uint64_t offset = 0;
  uint64_t bytes = 0;
};

class TiffFile {
 public:
  // Starts at the directory at `offset`, or at the first.
  explicit TiffFile(const Path& path, uint64_t offset = 0);
  TiffFile(const TiffFile&) = delete;
  TiffFile& operator=(const TiffFile&) = delete;
  ~TiffFile() = default;

  TIFF* get() const { return tiff_.get(); }

  bool IsLastDirectory() const { return TIFFLastDirectory(get()) != 0; }
  void NextDirectory();
  void GoTo(uint64_t offset);

  TiffDirectory Describe() const;
  std::string ColorProfile() const;
  std::vector<Extent> Extents();

  // Throws libtiff's first complaint since the last check, if it had one or if the call did not succeed.
  void Check(bool succeeded);

 private:
  static tmsize_t OnRead(thandle_t self, void* to, tmsize_t count);
  static toff_t OnSeek(thandle_t self, toff_t offset, int whence);
  void ThrowIfReadFailed() const;

  InputFile file_;
  uint64_t position_ = 0;
  std::exception_ptr read_error_;
  std::string complaint_;
  std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_{nullptr, TIFFClose};
};

// The file's chain of images, as far as it can be read, and up to `most`. `truncation` is set if it ends early.
std::vector<TiffDirectory> ReadPages(TiffFile& tiff, size_t most, std::string& truncation);
std::vector<TiffDirectory> ReadSubDirectories(TiffFile& tiff, const TiffDirectory& page, std::string& truncation);

// Stops libtiff from printing on behalf of OpenSlide, whose errors we report ourselves.
void SilenceLibtiff();

}  // namespace slidemill
