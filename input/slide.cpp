#include "input/slide.h"

#include <bit>
#include "core/error.h"
#include "core/text.h"
#include "core/url.h"
#include "input/chunked_slide.h"
#include "input/formats.h"
#include "input/tiff/tiff_file.h"
#include "input/zarr/zarr_image.h"
#include "kernels/cpu/resample.h"

namespace slidemill {
namespace {

using namespace std::string_view_literals;

// What to say about files that we recognise and cannot read.
[[noreturn]] void RefuseFormat(std::string_view head) {
  if (head.size() >= 132 && head.substr(128, 4) == "DICM") RefuseVendor("DICOM", "part of a whole-slide image");
  if (head.starts_with("ZISRAWFILE")) RefuseVendor("Zeiss CZI", "a brightfield slide");
  if (head.starts_with("version https://git-lfs")) {
    throw SlideError("the file is a Git LFS pointer, not the slide itself");
  }
  if (head.size() < 8) throw SlideError("the file is truncated: it has only {} bytes", head.size());
  throw SlideError("not a slide or an image in a known format (TIFF, PNG, JPEG, or any that OpenSlide reads)");
}

// Goes down in bands that end where chunks do, so that no chunk is decoded twice.
Rgb DecodeInBands(const Slide& slide, int level, int factor, const Rect& area, Damage* damage) {
  const auto [size, chunk] = slide.info().levels[level];
  const Rect source = area.Scaled(factor).Intersection(Rect::Of(size));
  Rgb out(area.size());
  if (factor == 1) {
    slide.Read(level, area, out, {}, damage);
    return out;
  }
  const int band_rows = RowsPerBand(chunk);
  Rgb band({source.width(), std::min(band_rows + factor, source.height())});
  int held = 0;  // rows in the band that are left over from the one before
  for (int y = source.y0; y < source.y1;) {
    const int end = std::min(source.y1, (y / band_rows + 1) * band_rows);
    slide.Read(level, {source.x0, y, source.x1, end}, band, {0, held}, damage);
    const int out_y = (y - held - source.y0) / factor;
    held += end - y;
    y = end;
    const int whole = end == source.y1 ? held : held / factor * factor;
    if (whole == 0) continue;
    for (int c = 0; c < 3; ++c) {
      cpu::Reduce(band.channels[c], {0, 0, source.width(), whole}, factor, out.channels[c], out_y);
    }
    CopyPixels(band, {0, whole, source.width(), held}, band, {});
    held -= whole;
  }
  return out;
}

// OpenSlide cannot look at what is on a server, so the name and the description must tell.
void RefuseIfOnlyForOpenSlide(const Path& url) {
  constexpr std::array kEndings{".ndpi", ".mrxs", ".scn", ".bif", ".vms", ".vmu", ".svslide", ".dcm", ".czi"};
  const std::string shown = WithoutSecrets(url.native());
  const bool is_of_philips = IsTiff(InputFile(url).ReadAt(0, 4)) &&
                             TiffFile(url).Describe().description.find("DPUfsImport") != std::string::npos;
  if (is_of_philips || std::ranges::count(kEndings, Lowercase(Path(shown).extension().string())) > 0) {
    throw SlideError(
        "this format needs a local file, since only TIFF, SVS and OME-Zarr can be read from a server; download {}",
        shown);
  }
}

// A MIRAX slide begins as a JPEG.
std::unique_ptr<Slide> OpenByFormat(const Path& path, std::optional<int> series) {
  if (IsZarr(path)) return OpenZarrAsColors(path, series);
  InputFile file(path);
  if (file.size() == 0) throw SlideError("the file is empty");
  const std::string head = file.ReadAt(0, 132);
  if (head.starts_with("\x89PNG")) return OpenPng(std::move(file));
  if (NeedsOpenSlide(path)) return OpenWithOpenSlide(path);
  if (path.extension() == ".mrxs") throw SlideError("a MIRAX slide needs the folder of the same name beside it");
  if (path.extension() == ".vsi") throw SlideError("Olympus VSI is not supported; export it as OME-TIFF");
  if (IsTiff(head) && head.size() >= 8) return OpenTiff(path, series);
  if (head.starts_with("\xff\xd8\xff")) return OpenJpeg(std::move(file));
  RefuseFormat(head);
}

}  // namespace

bool IsTiff(std::string_view head) {
  return head.starts_with("II*\0"sv) || head.starts_with("MM\0*"sv) || head.starts_with("II+\0"sv) ||
         head.starts_with("MM\0+"sv);
}

bool NeedsOpenSlide(const Path& path) {
  if (IsUrl(path.native())) RefuseIfOnlyForOpenSlide(path);
  const std::string vendor = DetectVendor(path);
  return !vendor.empty() && vendor != "generic-tiff" && vendor != "aperio" && vendor != "huron";
}

std::unique_ptr<Slide> OpenSlideFile(const Path& path, std::optional<int> series) {
  std::unique_ptr<Slide> slide = OpenByFormat(path, series);
  if (series.value_or(0) > 0 && slide->info().series.empty()) {
    slide->info_.warnings.push_back(
        fmt::format("series {} was asked for, but the file holds only one image, which was read", *series));
  }
  return slide;
}

int BitsInUse(unsigned largest_sample) {
  return largest_sample == 0 ? 16 : std::max(8, RoundUp<int>(static_cast<int>(std::bit_width(largest_sample)), 2));
}

Rgb ReadReduced(const Slide& slide, int level, int factor, const Rect& area, Damage* damage) {
  slide.Expect(level, area.Scaled(factor).Intersection(Rect::Of(slide.info().levels[level].size)));
  return DecodeReduced(slide, level, factor, area, damage);
}

int RowsPerBand(Size chunk) {
  constexpr int kLeastRows = 128;
  return chunk.height <= ChunkedSlide::kLargestUncachedSide ? RoundUp(kLeastRows, chunk.height) : kLeastRows;
}

// A wide area of tiles is read in columns, so that the band stays small. Strips would be decoded for each of those.
Rgb DecodeReduced(const Slide& slide, int level, int factor, const Rect& area, Damage* damage) {
  constexpr int kWidestColumn = 16384;  // in the level's pixels
  const int column = kWidestColumn / factor;
  if (factor == 1 || area.width() <= column || slide.info().levels[level].chunk.width > kWidestColumn) {
    return DecodeInBands(slide, level, factor, area, damage);
  }
  Rgb out(area.size());
  for (int x = area.x0; x < area.x1; x += column) {
    const Rgb part = DecodeInBands(slide, level, factor, {x, area.y0, std::min(x + column, area.x1), area.y1}, damage);
    CopyPixels(part, Rect::Of(part.size()), out, {x - area.x0, 0});
  }
  return out;
}

}  // namespace slidemill
