#include "results/journal/journal.h"

#include <optional>

#include "core/bytes.h"

namespace slidemill {
namespace {

constexpr std::string_view kExtension = ".tiles";
constexpr size_t kReadSize = 64 << 10;

struct RecordHeader {
  struct Section {
    uint64_t size;
    uint64_t checksum;
  };
  static constexpr std::array<char, 8> kMagic{'\x89', 'S', 'M', 'T', 'I', 'L', 'E', '\n'};

  std::array<char, 8> magic = kMagic;
  uint32_t version = kJournalVersion;
  int32_t tile = 0;
  uint64_t stamp = 0;
  std::array<Section, kSections> sections{};
  uint64_t checksum = 0;  // of the header up to here

  uint64_t OwnChecksum() const { return Hash(BytesOf(*this).substr(0, sizeof *this - sizeof checksum)); }
};
static_assert(sizeof(RecordHeader) == 160 && sizeof(EntryHeader) == 12);

std::optional<RecordHeader> ReadHeader(const InputFile& file, uint64_t offset) {
  RecordHeader header;
  const bool whole = file.ReadAt(offset, std::span(reinterpret_cast<char*>(&header), sizeof header)) == sizeof header;
  if (whole && header.magic == RecordHeader::kMagic && header.checksum == header.OwnChecksum()) return header;
  return std::nullopt;
}

// The next place where a record might begin, or the end of the file.
uint64_t FindMagic(const InputFile& file, uint64_t from) {
  const std::string_view magic = BytesOf(RecordHeader::kMagic);
  for (; from < file.size(); from += kReadSize) {
    const size_t found = file.ReadAt(from, kReadSize + magic.size()).find(magic);
    if (found != std::string::npos) return from + found;
  }
  return file.size();
}

bool IsSound(const RecordPlace& record) {
  try {
    const auto file = std::make_shared<InputFile>(record.file);
    for (const SectionPlace& place : record.sections) {
      SectionReader reader(file, place);
      for (uint64_t done = 0; done < place.size; done += kReadSize) {
        reader.Take(std::min<uint64_t>(kReadSize, place.size - done));
      }
    }
    return true;
  } catch (const SlideError&) {
    return false;
  }
}

void FindRecords(const Path& path, uint64_t stamp, std::map<int, std::vector<RecordPlace>>& found) {
  const InputFile file(path);
  uint64_t last_start = 0;  // a record that lost bytes hides the next header within its own length
  for (uint64_t offset = 0; offset < file.size();) {
    const std::optional<RecordHeader> header = ReadHeader(file, offset);
    if (!header) {
      offset = last_start = FindMagic(file, last_start + 1);
      continue;
    }
    last_start = offset;
    offset += sizeof(RecordHeader);
    RecordPlace record{path};
    for (size_t i = 0; i < kSections; ++i) {
      record.sections[i] = {offset, header->sections[i].size, header->sections[i].checksum};
      offset += std::min(header->sections[i].size, file.size());
    }
    if (offset > file.size()) {
      offset = last_start = FindMagic(file, last_start + 1);
    } else if (header->version == kJournalVersion && header->stamp == stamp) {
      found[header->tile].push_back(std::move(record));
    }
  }
}

}  // namespace

void Journal::Append(const TileRecord& record) const {
  RecordHeader header{.tile = record.tile, .stamp = stamp_};
  std::vector<std::string_view> pieces{BytesOf(header)};
  for (size_t i = 0; i < kSections; ++i) {
    Hasher hasher;
    for (const std::string& piece : record.sections[i]) {
      hasher.Add(piece);
      header.sections[i].size += piece.size();
      pieces.push_back(piece);
    }
    header.sections[i].checksum = hasher.Value();
  }
  header.checksum = header.OwnChecksum();
  thread_local const std::string kFileName = UniqueName().append(kExtension);
  AppendToFile(folder_ / kFileName, pieces);
}

std::map<int, RecordPlace> Journal::Index(Check check) const {
  std::map<int, std::vector<RecordPlace>> found;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(folder_, absent)) {
    if (entry.path().extension() == kExtension) FindRecords(entry.path(), stamp_, found);
  }
  std::map<int, RecordPlace> index;
  for (const auto& [tile, records] : found) {
    const auto sound =
        check == Check::kHeaders && records.size() == 1 ? records.begin() : std::ranges::find_if(records, IsSound);
    if (sound != records.end()) index.emplace(tile, *sound);
  }
  return index;
}

std::string_view SectionReader::TakeEntry(EntryHeader& header) {
  std::string_view bytes = Take(sizeof header);
  TakeBytes(bytes, header);
  return Take(header.size);
}

void SectionReader::Refill(size_t count) {
  buffer_.erase(0, std::exchange(taken_, 0));
  const size_t kept = buffer_.size();
  const size_t wanted = std::min<uint64_t>(std::max(count, kReadSize), unread_.size);
  buffer_.resize(kept + wanted);
  const size_t got = file_->ReadAt(unread_.offset, std::span(buffer_).subspan(kept));
  hasher_.Add(std::string_view(buffer_).substr(kept));
  unread_.offset += wanted;
  unread_.size -= wanted;
  if (got < wanted || buffer_.size() < count || (unread_.size == 0 && hasher_.Value() != unread_.checksum)) {
    FailOnCorruptRecord();
  }
}

}  // namespace slidemill
