#include "results/writers/tiff_writer.h"

#include <libdeflate.h>
#include <tiffio.h>
#include <unistd.h>

#include <bit>

#include "core/error.h"
#include "results/writers/jpeg_tile.h"

namespace slidemill {
namespace {

constexpr size_t kTilePixels = size_t{TiffWriter::kTileSide} * TiffWriter::kTileSide;

// The cause of a failed write is in errno, which says more than libtiff does.
TIFF* OpenQuietly(const DraftFile& file) {
  const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                             TIFFOpenOptionsFree);
  TIFFOpenOptionsSetErrorHandlerExtR(
      options.get(), [](TIFF*, void*, const char*, const char*, va_list) { return 1; }, nullptr);
  return TIFFFdOpenExt(file.descriptor(), file.final_path().c_str(), "w8l", options.get());
}

std::string Deflate(std::string_view bytes) {
  constexpr int kLevel = 1;
  thread_local const std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> kCompressor(
      libdeflate_alloc_compressor(kLevel), libdeflate_free_compressor);
  thread_local std::string room;
  if (!kCompressor) throw std::bad_alloc();
  room.resize(libdeflate_zlib_compress_bound(kCompressor.get(), bytes.size()));
  return room.substr(0,
                     libdeflate_zlib_compress(kCompressor.get(), bytes.data(), bytes.size(), room.data(), room.size()));
}

// The scale has the six digits that the resolution tags can hold.
std::string OmeXmlFor(const TiffWriter::Image& image) {
  return fmt::format(
      R"(<?xml version="1.0" encoding="UTF-8"?><OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06">)"
      R"(<Image ID="Image:0"><Pixels ID="Pixels:0" DimensionOrder="XYCZT" Type="uint8" Interleaved="true" )"
      R"(BigEndian="false" SizeX="{}" SizeY="{}" SizeC="3" SizeZ="1" SizeT="1"{}>)"
      R"(<Channel ID="Channel:0:0" SamplesPerPixel="3"/><TiffData IFD="0" PlaneCount="1"/></Pixels></Image></OME>)",
      image.size.width, image.size.height,
      image.mpp ? fmt::format(R"( PhysicalSizeX="{0:.6g}" PhysicalSizeY="{0:.6g}")", *image.mpp) : "");
}

}  // namespace

// TIFFCleanup leaves the descriptor to its owner.
TiffWriter::TiffWriter(DraftFile& file) : path_(file.final_path()), tiff_(OpenQuietly(file), TIFFCleanup) {
  Check(tiff_ != nullptr);
}

void TiffWriter::Check(bool succeeded) const {
  if (!succeeded) throw OutputError("cannot write {}: {}", path_.string(), DescribeErrno());
}

void TiffWriter::BeginImage(const Image& image) {
  const auto set = [this](uint32_t tag, auto... values) { Check(TIFFSetField(tiff_.get(), tag, values...) != 0); };
  const bool is_rgb = image.pixels == Pixels::kRgb8;
  if (images_++ > 0) set(TIFFTAG_SUBFILETYPE, FILETYPE_REDUCEDIMAGE);
  set(TIFFTAG_IMAGEWIDTH, image.size.width);
  set(TIFFTAG_IMAGELENGTH, image.size.height);
  set(TIFFTAG_TILEWIDTH, image.tile_side);
  set(TIFFTAG_TILELENGTH, image.tile_side);
  set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
  set(TIFFTAG_SAMPLESPERPIXEL, is_rgb ? 3 : 1);
  set(TIFFTAG_BITSPERSAMPLE, is_rgb ? 8 : 32);
  set(TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
  if (images_ == 1 && image.reductions) {
    set(TIFFTAG_IMAGEDESCRIPTION, OmeXmlFor(image).c_str());
    std::vector<uint64_t> offsets(*image.reductions);
    if (!offsets.empty()) set(TIFFTAG_SUBIFD, static_cast<int>(offsets.size()), offsets.data());
  }
  if (image.jpeg_quality >= kFullColorQuality) {
    set(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_RGB);
    set(TIFFTAG_COMPRESSION, COMPRESSION_JPEG);
  } else if (image.jpeg_quality > 0) {
    set(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_YCBCR);
    set(TIFFTAG_COMPRESSION, COMPRESSION_JPEG);
    set(TIFFTAG_YCBCRSUBSAMPLING, 2, 2);
    set(TIFFTAG_REFERENCEBLACKWHITE, std::array<float, 6>{0, 255, 128, 255, 128, 255}.data());
  } else {
    set(TIFFTAG_PHOTOMETRIC, is_rgb ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
    set(TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE);
    if (is_rgb) set(TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL);
  }
  if (!image.color_profile.empty())
    set(TIFFTAG_ICCPROFILE, static_cast<uint32_t>(image.color_profile.size()), image.color_profile.data());
  if (image.mpp) {
    set(TIFFTAG_RESOLUTIONUNIT, RESUNIT_CENTIMETER);
    set(TIFFTAG_XRESOLUTION, 1e4 / *image.mpp);
    set(TIFFTAG_YRESOLUTION, 1e4 / *image.mpp);
  }
}

void TiffWriter::WriteTile(int index, std::string_view compressed) {
  Check(TIFFWriteRawTile(tiff_.get(), index, const_cast<char*>(compressed.data()), std::ssize(compressed)) ==
        std::ssize(compressed));
}

void TiffWriter::EndImage() { Check(TIFFWriteDirectory(tiff_.get()) != 0); }

// libtiff cannot do this. A BigTIFF's header ends with the place of its first directory. A directory is a count, that
// many entries and the place of the next one. An entry ends with its value, or with the place of several.
void TiffWriter::ChainReductions() {
  constexpr uint64_t kWord = 8;
  constexpr uint64_t kEntry = 20;
  static_assert(std::endian::native == std::endian::little);
  const int file = TIFFFileno(tiff_.get());
  const auto word_at = [&](uint64_t place) {
    uint64_t word = 0;
    Check(pread(file, &word, kWord, static_cast<off_t>(place)) == kWord);
    return word;
  };
  const auto end_of = [&](uint64_t directory) { return directory + kWord + kEntry * word_at(directory); };
  uint64_t directory = word_at(kWord);
  uint64_t entry = directory + kWord;
  while (images_ > 1 && static_cast<uint16_t>(word_at(entry)) != TIFFTAG_SUBIFD) entry += kEntry;
  const uint64_t list = images_ > 2 ? word_at(entry + kEntry - kWord) : entry + kEntry - kWord;
  for (int i = 0; i + 1 < images_; ++i) {
    const uint64_t next = word_at(list + kWord * i);
    Check(pwrite(file, &next, kWord, static_cast<off_t>(end_of(directory))) == kWord);
    directory = next;
  }
}

std::string CompressLabelTile(std::span<const Run> runs) {
  std::vector<uint32_t> ids(kTilePixels);
  for (const Run& run : runs) std::fill_n(&ids[run.y * TiffWriter::kTileSide + run.x0], run.length(), run.label);
  return Deflate({reinterpret_cast<const char*>(ids.data()), ids.size() * sizeof(uint32_t)});
}

// Each sample is stored as the difference from the one to its left: TIFF's horizontal predictor.
std::string CompressColorTile(const Rgb& image, const Rect& area, int jpeg_quality, int side) {
  if (jpeg_quality > 0) return CompressJpegTile(image, area, {side, side}, jpeg_quality);
  std::string differences(3 * side * side, '\0');
  for (int y = 0; y < area.height(); ++y) {
    for (int c = 0; c < 3; ++c) {
      const uint8_t* row = image.channels[c].Row(area.y0 + y) + area.x0;
      char* out = &differences[3 * y * side + c];
      for (int x = 0, left = 0; x < area.width(); left = row[x++], out += 3) *out = static_cast<char>(row[x] - left);
    }
  }
  return Deflate(differences);
}

}  // namespace slidemill
