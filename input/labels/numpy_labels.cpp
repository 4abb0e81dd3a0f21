// Label images in NumPy's .npy files: a short header, and then the numbers as they lie in memory.
#include <bit>
#include <cstring>

#include "core/error.h"
#include "core/text.h"
#include "input/labels/label_formats.h"
#include "input/slide.h"

namespace slidemill {
namespace {

// The header reads as "{'descr': '<u2', 'fortran_order': False, 'shape': (768, 1000), }". This gives what stands
// between the first `open` after the key and the `close` after that.
std::string_view ValueOf(std::string_view header, std::string_view key, char open, char close) {
  const size_t at = header.find(key);
  const size_t begin = at == std::string_view::npos ? at : header.find(open, at + key.size());
  if (begin == std::string_view::npos) throw SlideError("its header has no {}", key);
  header.remove_prefix(begin + 1);
  return Trim(header.substr(0, header.find(close)));
}

// Axes of one entry, as a network leaves them, do not count.
Size SizeOfShape(std::string_view shape) {
  std::vector<int> sides;
  for (const std::string_view side : Split(shape, ',')) {
    if (!Trim(side).empty()) sides.push_back(static_cast<int>(std::clamp(ParseNumber(side).value_or(0), 0.0, 1e9)));
  }
  if (sides.size() > 2) std::erase(sides, 1);
  if (sides.size() != 2 || std::ranges::min(sides) < 1 || std::ranges::max(sides) > Slide::kLargestSide) {
    throw SlideError("expected an array of rows and columns, at most {} of each, but its shape is ({:.60})",
                     Slide::kLargestSide, shape);
  }
  return {sides[1], sides[0]};
}

class NumpyLabels final : public LabelFile {
 public:
  NumpyLabels(const Path& path, MemoryLimit memory) : file_(path), memory_(memory) {
    const std::string header = ReadHeader();
    ReadType(ValueOf(header, "'descr'", '\'', '\''));
    is_by_column_ = ValueOf(header, "'fortran_order'", ':', ',') == "True";
    size_ = SizeOfShape(ValueOf(header, "'shape'", '(', ')'));
    if (file_.size() < start_ + size_.Area() * item_bytes_) throw SlideError("the file is truncated");
    memory.Require(BandBytes(), "reading the labels");
  }

  std::vector<Run> Read(const Rect& wanted) const override try {
    const Rect area = wanted.Intersection(Rect::Of(size_));
    std::vector<Run> runs;
    if (area.empty()) return runs;
    const int64_t row_bytes = area.width() * item_bytes_;
    const std::shared_ptr<std::byte> band = BufferPool::Shared().Take(row_bytes * RowsAtOnce());
    auto* const numbers = reinterpret_cast<char*>(band.get());
    for (int top = area.y0; top < area.y1; top += RowsAtOnce()) {
      const Rect rows{area.x0, top, area.x1, std::min(top + RowsAtOnce(), area.y1)};
      Fetch(rows, numbers);
      for (int y = rows.y0; y < rows.y1; ++y) {
        append_(numbers + (y - top) * row_bytes, area.x0, {area.x0, y, area.x1, y + 1}, runs);
        RequireRoomFor(runs, memory_);
      }
    }
    return runs;
  } catch (const SlideError& error) {
    throw SlideError("the labels in {} cannot be read: {}", file_.path().string(), error.what());
  }

  int64_t BytesKept(int64_t /*runs*/) const override { return BandBytes(); }

 private:
  int RowsAtOnce() const { return is_by_column_ ? band_height_ : 1; }
  int64_t BandBytes() const { return item_bytes_ * size_.width * RowsAtOnce(); }

  // After six letters and two bytes of version comes its length: in two bytes for version 1, and otherwise in four.
  std::string ReadHeader() {
    constexpr size_t kLongest = 1 << 16;
    const std::string head = file_.ReadAt(0, 12);
    if (head.size() < 12) throw SlideError("the file is truncated");
    const size_t begin = head[6] == 1 ? 10 : 12;
    size_t length = 0;
    for (size_t i = begin; i-- > 8;) length = length << 8 | static_cast<uint8_t>(head[i]);
    start_ = begin + length;
    return file_.ReadAt(begin, std::min(length, kLongest));
  }

  // A type is the byte order, the kind of number, and its size.
  void ReadType(std::string_view type) {
    if (type == "|O") {
      throw SlideError(R"(it holds Python objects, as Cellpose's _seg.npy does; save their "masks" with numpy.save)");
    }
    if (type.size() == 3) {
      item_bytes_ = type[2] - '0';
      append_ = RowReaderFor(type[1] == 'b' ? 'u' : type[1], static_cast<int>(8 * item_bytes_));
      is_swapped_ = type[0] == (std::endian::native == std::endian::little ? '>' : '<');
    }
    if (append_ == nullptr) throw SlideError("labels need whole numbers, but the array's type is {:.20}", type);
  }

  // `count` numbers from number `first` of the file on.
  void FetchLine(int64_t first, int count, char* to) const {
    const std::span line(to, count * item_bytes_);
    if (file_.ReadAt(start_ + first * item_bytes_, line) < line.size()) throw SlideError("the file is truncated");
    for (int i = 0; is_swapped_ && i < count; ++i) std::ranges::reverse(line.subspan(i * item_bytes_, item_bytes_));
  }

  // Into rows without gaps.
  void Fetch(const Rect& area, char* to) const {
    if (!is_by_column_) return FetchLine(int64_t{area.y0} * size_.width + area.x0, area.width(), to);
    std::string column(area.height() * item_bytes_, '\0');
    for (int x = 0; x < area.width(); ++x) {
      FetchLine(int64_t{area.x0 + x} * size_.height + area.y0, area.height(), column.data());
      for (int64_t y = 0; y < area.height(); ++y) {
        std::memcpy(to + (y * area.width() + x) * item_bytes_, &column[y * item_bytes_], item_bytes_);
      }
    }
  }

  InputFile file_;
  MemoryLimit memory_;
  uint64_t start_ = 0;
  int64_t item_bytes_ = 0;
  RowReader append_ = nullptr;
  bool is_swapped_ = false;
  bool is_by_column_ = false;
};

}  // namespace

std::unique_ptr<LabelFile> OpenNumpyLabels(const Path& path, MemoryLimit memory) {
  return std::make_unique<NumpyLabels>(path, memory);
}

}  // namespace slidemill
