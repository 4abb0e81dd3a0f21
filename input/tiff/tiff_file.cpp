#include "input/tiff/tiff_file.h"

#include <array>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <mutex>

#include "core/encoding.h"
#include "core/error.h"
#include "core/text.h"
#include "input/slide.h"

namespace slidemill {
namespace {

int OnError(TIFF* /*tiff*/, void* complaint, const char* /*module*/, const char* format, va_list arguments) {
  std::array<char, 400> text{};
  std::vsnprintf(text.data(), text.size(), format, arguments);
  auto& first = *static_cast<std::string*>(complaint);
  if (first.empty()) first = text.data();
  return 1;
}

// Most warnings are about tags. The decoders', though, mean that pixels were made up.
int OnWarning(TIFF* tiff, void* complaint, const char* module, const char* format, va_list arguments) {
  const std::string_view source = module != nullptr ? module : "";
  const bool is_damage = source == "JPEGLib" || source == "PackBitsDecode" || source.starts_with("Fax");
  return is_damage ? OnError(tiff, complaint, module, format, arguments) : 1;
}

int Side(TIFF* tiff, uint32_t tag) {
  uint32_t value = 0;
  TIFFGetFieldDefaulted(tiff, tag, &value);
  return static_cast<int>(std::min<uint32_t>(value, INT32_MAX));
}

double Real(TIFF* tiff, uint32_t tag) {
  float value = 0;
  TIFFGetField(tiff, tag, &value);
  return value;
}

template <class Count, class T>
std::vector<T> List(TIFF* tiff, uint32_t tag) {
  Count count = 0;
  T* values = nullptr;
  if (TIFFGetField(tiff, tag, &count, &values) == 0 || values == nullptr) return {};
  return {values, values + count};
}

std::vector<std::array<uint16_t, 3>> Palette(TIFF* tiff, int bits) {
  uint16_t* red = nullptr;
  uint16_t* green = nullptr;
  uint16_t* blue = nullptr;
  std::vector<std::array<uint16_t, 3>> palette;
  if (bits > 16 || TIFFGetField(tiff, TIFFTAG_COLORMAP, &red, &green, &blue) == 0) return palette;
  for (int i = 0; i < 1 << bits; ++i) palette.push_back({red[i], green[i], blue[i]});
  return palette;
}

// ImageJ has two tags of its own. One has the sizes of some blocks, and the other the blocks. The first block lists
// their kinds, each with a count, and a label is in UTF-16. All is in the file's byte order.
std::vector<std::string> LabelsOfImageJ(TIFF* tiff) {
  constexpr uint32_t kSizesTag = 50838;
  constexpr uint32_t kBlocksTag = 50839;
  const auto is_list_of = [tiff](uint32_t tag, TIFFDataType type) {
    const TIFFField* field = TIFFFindField(tiff, tag, type);
    return field != nullptr && TIFFFieldReadCount(field) == TIFF_VARIABLE2;
  };
  if (!is_list_of(kSizesTag, TIFF_LONG) || !is_list_of(kBlocksTag, TIFF_BYTE)) return {};
  const std::vector<char> bytes = List<uint32_t, char>(tiff, kBlocksTag);
  std::vector<std::string> blocks;
  std::string_view rest(bytes.data(), bytes.size());
  for (const uint32_t size : List<uint32_t, uint32_t>(tiff, kSizesTag))
    rest.remove_prefix(blocks.emplace_back(rest.substr(0, size)).size());
  const bool is_big_endian = TIFFIsBigEndian(tiff) != 0;
  std::vector<std::string> labels;
  size_t next = 1;
  for (size_t entry = 4; !blocks.empty() && entry + 8 <= blocks[0].size(); entry += 8) {
    std::array<uint32_t, 2> kind_and_count{};
    std::memcpy(kind_and_count.data(), &blocks[0][entry], 8);
    if (is_big_endian) TIFFSwabArrayOfLong(kind_and_count.data(), 2);
    constexpr uint32_t kLabel = 0x6c61626c;
    for (uint32_t i = 0; i < kind_and_count[1] && next < blocks.size(); ++i, ++next) {
      if (kind_and_count[0] != kLabel) continue;
      try {
        labels.push_back(DecodeText((is_big_endian ? "\xfe\xff" : "\xff\xfe") + blocks[next], "a label"));
      } catch (const UsageError&) {
        labels.emplace_back();
      }
    }
  }
  return labels;
}

}  // namespace

// Aperio and Bio-Formats have taken three numbers beside the official one.
bool TiffDirectory::IsJpeg2000() const {
  return compression == 33003 || compression == 33004 || compression == 33005 || compression == COMPRESSION_JP2000;
}

std::string TiffDirectory::CodecName() const {
  if (IsJpeg2000()) return "jpeg2000";
  if (compression == COMPRESSION_ADOBE_DEFLATE) return "deflate";
  const TIFFCodec* codec = TIFFFindCODEC(compression);
  return codec != nullptr ? Lowercase(codec->name) : fmt::format("number {}", compression);
}

TiffFile::TiffFile(const Path& path, uint64_t offset) : file_(path) {
  constexpr tmsize_t kLargestAllocation = tmsize_t{1} << 30;
  const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                             TIFFOpenOptionsFree);
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), OnError, &complaint_);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), OnWarning, &complaint_);
  TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), kLargestAllocation);
  const auto write = [](thandle_t /*self*/, void* /*from*/, tmsize_t /*count*/) -> tmsize_t { return -1; };
  const auto close = [](thandle_t /*self*/) { return 0; };
  const auto size = [](thandle_t self) -> toff_t { return static_cast<TiffFile*>(self)->file_.size(); };
  // m: no mapping, which would turn a shrinking file into SIGBUS. D: tile offsets are read when asked for.
  tiff_.reset(TIFFClientOpenExt(path.c_str(), "rmD", this, OnRead, write, OnSeek, close, size, nullptr, nullptr,
                                options.get()));
  ThrowIfReadFailed();
  if (!tiff_) throw SlideError("the TIFF file is truncated or damaged: {}", complaint_);
  complaint_.clear();  // about tags that it could do without
  if (offset != 0) GoTo(offset);
}

tmsize_t TiffFile::OnRead(thandle_t self, void* to, tmsize_t count) {
  auto& tiff = *static_cast<TiffFile*>(self);
  try {
    const size_t got = tiff.file_.ReadAt(tiff.position_, std::span(static_cast<char*>(to), count));
    tiff.position_ += got;
    return static_cast<tmsize_t>(got);
  } catch (const ReadError&) {
    tiff.read_error_ = std::current_exception();
    return 0;  // libtiff would add -1 to a pointer, and clear the byte before its buffer
  }
}

toff_t TiffFile::OnSeek(thandle_t self, toff_t offset, int whence) {
  auto& tiff = *static_cast<TiffFile*>(self);
  if (whence == SEEK_CUR) offset += tiff.position_;
  if (whence == SEEK_END) offset += tiff.file_.size();
  return tiff.position_ = offset;
}

void TiffFile::ThrowIfReadFailed() const {
  if (read_error_) std::rethrow_exception(read_error_);
}

void TiffFile::Check(bool succeeded) {
  ThrowIfReadFailed();
  if (succeeded && complaint_.empty()) return;
  throw SlideError("{}", complaint_.empty() ? "libtiff cannot read it" : std::exchange(complaint_, {}));
}

void TiffFile::NextDirectory() {
  if (TIFFReadDirectory(get()) == 0) Check(false);
  ThrowIfReadFailed();
  complaint_.clear();
}

void TiffFile::GoTo(uint64_t offset) {
  if (TIFFCurrentDirOffset(get()) != offset && TIFFSetSubDirectory(get(), offset) == 0) Check(false);
  ThrowIfReadFailed();
  complaint_.clear();
}

TiffDirectory TiffFile::Describe() const {
  TIFF* tiff = get();
  TiffDirectory tags{.file = TIFFFileName(tiff), .offset = TIFFCurrentDirOffset(tiff)};
  tags.size = {Side(tiff, TIFFTAG_IMAGEWIDTH), Side(tiff, TIFFTAG_IMAGELENGTH)};
  tags.tiled = TIFFIsTiled(tiff) != 0;
  tags.chunk = tags.tiled ? Size{Side(tiff, TIFFTAG_TILEWIDTH), Side(tiff, TIFFTAG_TILELENGTH)}
                          : Size{tags.size.width, std::min(tags.size.height, Side(tiff, TIFFTAG_ROWSPERSTRIP))};
  tags.reduced = (Side(tiff, TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0;
  TIFFGetField(tiff, TIFFTAG_COMPRESSION, &tags.compression);
  TIFFGetField(tiff, TIFFTAG_BITSPERSAMPLE, &tags.bits);
  TIFFGetField(tiff, TIFFTAG_SAMPLESPERPIXEL, &tags.samples);
  if (TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &tags.photometric) == 0 && tags.samples >= 3) {
    tags.photometric = PHOTOMETRIC_RGB;
  }
  TIFFGetField(tiff, TIFFTAG_SAMPLEFORMAT, &tags.sample_format);
  TIFFGetField(tiff, TIFFTAG_PLANARCONFIG, &tags.planar_config);
  const bool has_orientation = TIFFGetField(tiff, TIFFTAG_ORIENTATION, &tags.orientation) != 0;
  const char* software = nullptr;
  tags.is_like_libvips = has_orientation && TIFFGetField(tiff, TIFFTAG_SOFTWARE, &software) == 0;
  TIFFGetField(tiff, TIFFTAG_RESOLUTIONUNIT, &tags.resolution_unit);
  tags.x_resolution = Real(tiff, TIFFTAG_XRESOLUTION);
  tags.y_resolution = Real(tiff, TIFFTAG_YRESOLUTION);
  tags.extra_samples = List<uint16_t, uint16_t>(tiff, TIFFTAG_EXTRASAMPLES);
  tags.sub_directories = List<uint16_t, uint64_t>(tiff, TIFFTAG_SUBIFD);
  if (tags.photometric == PHOTOMETRIC_PALETTE) tags.palette = Palette(tiff, tags.bits);
  if (const char* text = nullptr; TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &text) != 0) tags.description = text;
  if (const char* text = nullptr; TIFFGetField(tiff, TIFFTAG_PAGENAME, &text) != 0) tags.page_name = text;
  if (tags.description.starts_with("ImageJ=")) tags.plane_labels = LabelsOfImageJ(tiff);
  float* levels = nullptr;
  tags.has_reference_levels = TIFFGetField(tiff, TIFFTAG_REFERENCEBLACKWHITE, &levels) != 0;
  if (tags.compression == COMPRESSION_JPEG) {
    const std::vector<char> tables = List<uint32_t, char>(tiff, TIFFTAG_JPEGTABLES);
    tags.jpeg_tables.assign(tables.begin(), tables.end());
  }
  return tags;
}

std::string TiffFile::ColorProfile() const {
  const std::vector<char> bytes = List<uint32_t, char>(get(), TIFFTAG_ICCPROFILE);
  return IfForRgb({bytes.data(), bytes.size()});
}

std::vector<Extent> TiffFile::Extents() {
  std::vector<Extent> extents;
  const uint32_t count = TIFFIsTiled(get()) != 0 ? TIFFNumberOfTiles(get()) : TIFFNumberOfStrips(get());
  for (uint32_t i = 0; i < count; ++i) {
    int no_offset = 0;
    int no_count = 0;
    extents.push_back(
        {TIFFGetStrileOffsetWithErr(get(), i, &no_offset), TIFFGetStrileByteCountWithErr(get(), i, &no_count)});
    ThrowIfReadFailed();
    if (no_offset != 0 || no_count != 0) {
      throw SlideError("the TIFF file is truncated or damaged: its list of tiles is unreadable");
    }
  }
  return extents;
}

std::vector<TiffDirectory> ReadPages(TiffFile& tiff, size_t most, std::string& truncation) {
  std::vector<TiffDirectory> pages{tiff.Describe()};
  try {
    while (!tiff.IsLastDirectory() && pages.size() < most) {
      tiff.NextDirectory();
      pages.push_back(tiff.Describe());
    }
  } catch (const ReadError&) {
    throw;
  } catch (const SlideError&) {
    truncation = fmt::format("the file is truncated or damaged after its image number {}", pages.size());
  }
  return pages;
}

std::vector<TiffDirectory> ReadSubDirectories(TiffFile& tiff, const TiffDirectory& page, std::string& truncation) {
  constexpr size_t kMostDirectories = 1024;
  std::vector<TiffDirectory> directories;
  try {
    for (size_t i = 0; i < std::min(page.sub_directories.size(), kMostDirectories); ++i) {
      tiff.GoTo(page.sub_directories[i]);
      directories.push_back(tiff.Describe());
    }
  } catch (const ReadError&) {
    throw;
  } catch (const SlideError&) {
    truncation = "the file is truncated or damaged in its reduced images";
  }
  return directories;
}

void SilenceLibtiff() {
  static std::once_flag once;
  std::call_once(once, [] {
    TIFFSetWarningHandler(nullptr);
    TIFFSetErrorHandler(nullptr);
  });
}

}  // namespace slidemill
