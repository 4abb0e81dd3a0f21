// Scanner formats through OpenSlide.
#include <openslide.h>

#include <charconv>
#include <cmath>
#include <cstring>

#include "core/error.h"
#include "core/text.h"
#include "core/url.h"
#include "input/chunked_slide.h"
#include "input/formats.h"
#include "input/handle_pool.h"
#include "input/tiff/tiff_file.h"
#include "input/trial_open.h"

namespace slidemill {
namespace {

// An error is permanent for its handle, and a failed read gives zeros. So every call is followed by Check.
// While it opens a file, though, OpenSlide passes over tags and levels that it fails to read.
class Handle {
 public:
  explicit Handle(const Path& path) : slide_(openslide_open(path.c_str()), openslide_close) {
    if (!slide_) throw SlideError("OpenSlide cannot open the file");
    Check();
  }

  openslide_t* get() const { return slide_.get(); }

  void Check() const {
    if (const char* error = openslide_get_error(get())) throw SlideError("OpenSlide: {}", error);
  }

  std::string Text(const std::string& property) const {
    const char* value = openslide_get_property_value(get(), property.c_str());
    return value != nullptr ? value : "";
  }

  double Number(const std::string& property) const { return ParseLocalNumber(Text(property)).value_or(0); }

  // The properties include the levels' sizes.
  std::string AllProperties() const {
    std::string all;
    for (const char* const* name = openslide_get_property_names(get()); *name != nullptr; ++name) {
      all += fmt::format("{}={}\n", *name, Text(*name));
    }
    return all;
  }

 private:
  std::unique_ptr<openslide_t, void (*)(openslide_t*)> slide_;
};

constexpr int64_t kCacheOfHandle = 32 << 20;
constexpr const char* kHowToUpgrade = "build slidemill with 4.0.1 or later, which scripts/build.sh fetches";

bool IsOutdated() { return strverscmp(openslide_get_version(), "4.0.1") < 0; }

int Clamped(double value) { return static_cast<int>(std::clamp(value, -2e9, 2e9)); }

// Reading always the same windows also makes the pixels of a level with a fractional downsample repeatable.
class OpenSlideSlide final : public ChunkedSlide {
 public:
  explicit OpenSlideSlide(const Path& path)
      : properties_(Handle(path).AllProperties()), handles_([this, path] { return OpenAgain(path); }) {
    handles_.With([this](const Handle& handle) { Describe(handle); });
    info_.codec = "unknown";
    info_.cache_per_reader = std::min(kCacheOfHandle, 4 * info_.size().Area());
  }

 private:
  std::unique_ptr<Handle> OpenAgain(const Path& path) const {
    auto handle = std::make_unique<Handle>(path);
    if (handle->AllProperties() != properties_) {
      throw ReadError("cannot read {}: it gave different headers when it was opened twice", path.string());
    }
    return handle;
  }

  void Describe(const Handle& handle) {
    info_.format = handle.Text(OPENSLIDE_PROPERTY_NAME_VENDOR);
    if (IsOutdated() && handle.Text("dicom.PhotometricInterpretation") == "RGB") {
      throw SlideError("OpenSlide {} gives wrong colours for DICOM in RGB; {}", openslide_get_version(), kHowToUpgrade);
    }
    for (int level = 0; level < openslide_get_level_count(handle.get()); ++level) {
      int64_t width = 0;
      int64_t height = 0;
      openslide_get_level_dimensions(handle.get(), level, &width, &height);
      const auto tile_side = [&](const char* side) {
        const int stored = Clamped(handle.Number(fmt::format("openslide.level[{}].tile-{}", level, side)));
        return stored >= 64 && stored <= kLargestUncachedSide ? stored : 512;
      };
      AddLevel({Clamped(static_cast<double>(width)), Clamped(static_cast<double>(height))},
               {tile_side("width"), tile_side("height")});
    }
    handle.Check();
    const double mpp_x = handle.Number(OPENSLIDE_PROPERTY_NAME_MPP_X);
    const double mpp_y = handle.Number(OPENSLIDE_PROPERTY_NAME_MPP_Y);
    if (mpp_x > 0 && mpp_y > 0) info_.scale = {mpp_x, mpp_y, "OpenSlide"};
    info_.bounds_origin = {Clamped(handle.Number(OPENSLIDE_PROPERTY_NAME_BOUNDS_X)),
                           Clamped(handle.Number(OPENSLIDE_PROPERTY_NAME_BOUNDS_Y))};
    info_.bounds_size = {Clamped(handle.Number(OPENSLIDE_PROPERTY_NAME_BOUNDS_WIDTH)),
                         Clamped(handle.Number(OPENSLIDE_PROPERTY_NAME_BOUNDS_HEIGHT))};
    if (!handle.Text("hamamatsu.XOffsetFromSlideCentre").empty()) {
      info_.centre_nm = {handle.Number("hamamatsu.XOffsetFromSlideCentre"),
                         handle.Number("hamamatsu.YOffsetFromSlideCentre")};
    }
    const std::string color = handle.Text(OPENSLIDE_PROPERTY_NAME_BACKGROUND_COLOR);
    for (size_t c = 0; c < 3 && color.size() == 6; ++c) {
      std::from_chars(&color[2 * c], &color[2 * c + 2], info_.background[c], 16);
    }
  }

  void ReadRegion(int level, const Rect& area, std::vector<uint32_t>& argb) const {
    handles_.With([&](const Handle& handle) {
      const double downsample = openslide_get_level_downsample(handle.get(), level);
      openslide_read_region(handle.get(), argb.data(), std::llround(area.x0 * downsample),
                            std::llround(area.y0 * downsample), level, area.width(), area.height());
      handle.Check();
    });
  }

  void Decode(int level, const Rect& area, Rgb& out) const override {
    std::vector<uint32_t> argb(area.size().Area());
    try {
      ReadRegion(level, area, argb);
    } catch (const SlideError&) {
      ReadRegion(level, area, argb);  // OpenSlide does not tell a failed read from damage, but only damage lasts
    }
    for (int c = 0; c < 3; ++c) {
      const unsigned background = info_.background[c];
      for (int y = 0; y < area.height(); ++y) {
        const uint32_t* row = argb.data() + ptrdiff_t{y} * area.width();
        std::transform(row, row + area.width(), out.channels[c].Row(y), [=](uint32_t pixel) {
          return OverBackground(pixel >> (16 - 8 * c) & 0xff, pixel >> 24, true, background);
        });
      }
    }
  }

  std::string properties_;
  HandlePool<Handle> handles_;
};

}  // namespace

// A failed read makes a scanner's file look like any TIFF, or like nothing, so such an answer is asked for twice.
std::string DetectVendor(const Path& path) {
  if (IsUrl(path.native())) return {};
  SilenceLibtiff();
  const char* vendor = openslide_detect_vendor(path.c_str());
  if (vendor == nullptr || std::string_view(vendor) == "generic-tiff") vendor = openslide_detect_vendor(path.c_str());
  return vendor != nullptr ? vendor : "";
}

void RefuseVendor(std::string_view format, std::string_view wanted) {
  if (IsOutdated()) throw SlideError("OpenSlide {} cannot read {}; {}", openslide_get_version(), format, kHowToUpgrade);
  throw SlideError("OpenSlide does not take this {} file for {}; export it as OME-TIFF", format, wanted);
}

std::unique_ptr<Slide> OpenWithOpenSlide(const Path& path) {
  CheckOpensWithoutCrash(path);
  return std::make_unique<OpenSlideSlide>(path);
}

}  // namespace slidemill
