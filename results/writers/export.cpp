#include "results/writers/export.h"

#include "core/parallel.h"
#include "results/journal/text_parts.h"

namespace slidemill {
namespace {

using TextSink = std::function<void(std::string_view)>;

void FormatRows(const TextLayout& layout, const ObjectSource& objects, const TextSink& sink) {
  constexpr size_t kRowsPerPiece = 256;
  std::vector<TextBuffer> pieces;
  objects.ForEachBatch(layout.reads, [&](const Batch& batch) {
    pieces.resize(std::max(pieces.size(), CeilDiv(batch.size(), kRowsPerPiece)));
    ForEachPiece(batch.size(), kRowsPerPiece, [&](size_t piece, size_t first_row, size_t count) {
      layout.append_rows(batch, first_row, count, pieces[piece]);
    });
    for (TextBuffer& piece : pieces) {
      sink(piece.view());
      piece.Clear();
    }
  });
}

// `give_rows` puts the text of all rows into the sink that it is given.
void WriteTextFile(const TextLayout& layout, const std::function<void(const TextSink&)>& give_rows, DraftFile& file) {
  file.Append(layout.head);
  size_t to_leave_out = layout.separator.size();
  give_rows([&](std::string_view text) {
    if (!text.empty()) file.Append(text.substr(std::exchange(to_leave_out, 0)));
  });
  file.Append(layout.tail);
}

}  // namespace

void CopyFile(const Path& path, const std::function<void(std::string_view)>& sink) {
  const InputFile part(path);
  std::string piece(256 << 10, '\0');
  for (uint64_t offset = 0; offset < part.size(); offset += piece.size()) {
    sink({piece.data(), part.ReadAt(offset, std::span(piece))});
  }
}

void WriteDataFile(const Format& format, const ExportSource& source, DraftFile& file) {
  if (!format.text) return format.write(source, file);
  const TextLayout layout = format.text(source);
  WriteTextFile(
      layout, [&](const TextSink& sink) { FormatRows(layout, *source.objects, sink); }, file);
}

std::vector<Band> BandsOf(const Survey& survey) {
  const std::vector<int> rows = survey.RowsWithTissue();
  const size_t count = std::min<size_t>(rows.size(), kMostBands);
  std::vector<Band> bands;
  for (size_t i = 0; i < count; ++i) {
    bands.push_back({rows[i * rows.size() / count], rows[(i + 1) * rows.size() / count - 1] + 1});
  }
  return bands;
}

void FormatBand(const Format& format, const ObjectsInBand& objects, Band band, const SlideFolder& folder) {
  DraftFile part(TextPart(folder, format.file_name, band));
  const std::shared_ptr<const ObjectSource> in_band = objects(band);
  FormatRows(format.text({in_band.get()}), *in_band, [&part](std::string_view text) { part.Append(text); });
  part.Publish(DraftFile::Safety::kAtomic);
}

void JoinBands(const Format& format, const ObjectsInBand& objects, const std::vector<Band>& bands,
               const SlideFolder& folder, DraftFile& file) {
  const auto part_of = [&](Band band) { return TextPart(folder, format.file_name, band); };
  const auto is_formatted = [&](Band band) { return std::filesystem::exists(part_of(band)); };
  const std::shared_ptr<const ObjectSource> all = objects({});
  if (std::ranges::none_of(bands, is_formatted)) return WriteDataFile(format, {all.get()}, file);
  const TextLayout layout = format.text({all.get()});
  const auto give_rows = [&](const TextSink& sink) {
    for (const Band band : bands) {
      if (is_formatted(band)) {
        CopyFile(part_of(band), sink);
      } else {
        FormatRows(layout, *objects(band), sink);
      }
    }
  };
  WriteTextFile(layout, give_rows, file);
}

}  // namespace slidemill
