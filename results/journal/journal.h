// The records of a slide's finished tiles. docs/programmers/journal.md gives the layout.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/file.h"
#include "core/geometry.h"
#include "core/hash.h"
#include "results/folders.h"

namespace slidemill {

inline constexpr uint32_t kJournalVersion = 2;

// The parts of a record, any of which may be empty. The numbers are stored.
enum Section : uint8_t {
  kTotalsSection = 0,
  kEpitheliumSection = 1,
  kImageSection = 4,
  kObjectsSection = 5,
  kDistributionsSection = 6,
  kReductionSection = 7,  // The upper levels of image.tif are made from it.
};
inline constexpr size_t kSections = 8;

// The sections of the image are sequences of these, by anchor. Each is followed by its bytes.
struct EntryHeader {
  int32_t anchor_y;
  int32_t anchor_x;
  uint32_t size;
};

// The records of the slide pass have these numbers, in place of a tile's.
inline int RecordOfSlidePass(int index) { return -1 - index; }
// So have those of the joined objects that end in a row of tiles.
inline int RecordOfJoined(int row) { return -(1 << 30) - row; }

struct TileRecord {
  int tile = 0;
  std::array<std::vector<std::string>, kSections> sections;  // each in pieces, as the threads made them
};

// Where a record's section lies.
struct SectionPlace {
  uint64_t offset = 0;
  uint64_t size = 0;
  uint64_t checksum = 0;
};

struct RecordPlace {
  Path file;
  std::array<SectionPlace, kSections> sections;
};

// One slide's journal: a folder with a file for each thread that has worked on the slide.
class Journal {
 public:
  // Records that were written under another `stamp`, and so for another survey, do not count.
  Journal(Path folder, uint64_t stamp) : folder_(std::move(folder)), stamp_(stamp) {}

  uint64_t stamp() const { return stamp_; }

  // When this returns, the record outlives the process and other hosts can read it. Throws OutputError.
  void Append(const TileRecord& record) const;

  // kHeaders trusts a tile's only record, which its reader will check anyway.
  enum class Check { kHeaders, kEverything };
  // A sound record for each tile that has one. Torn and corrupt records are stepped over.
  std::map<int, RecordPlace> Index(Check check) const;

 private:
  Path folder_;
  uint64_t stamp_;
};

// Reads one section piece by piece. Throws SlideError if it turns out to be corrupt, at the latest with its last bytes.
class SectionReader {
 public:
  SectionReader(std::shared_ptr<const InputFile> file, const SectionPlace& place)
      : file_(std::move(file)), unread_(place) {}

  bool AtEnd() const { return taken_ == buffer_.size() && unread_.size == 0; }

  // The next `count` bytes, which stay valid until the next call.
  std::string_view Take(size_t count) {
    if (buffer_.size() - taken_ < count) Refill(count);
    taken_ += count;
    return {buffer_.data() + taken_ - count, count};
  }
  // The same for the next entry, whose header it fills in.
  std::string_view TakeEntry(EntryHeader& header);
  std::string_view TakeRest() { return Take(buffer_.size() - taken_ + unread_.size); }

 private:
  void Refill(size_t count);

  std::shared_ptr<const InputFile> file_;
  SectionPlace unread_;
  Hasher hasher_;
  std::string buffer_;
  size_t taken_ = 0;
};

}  // namespace slidemill
