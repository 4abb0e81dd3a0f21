#include "results/journal/piece_records.h"

#include "core/bytes.h"
#include "results/journal/batch_encoding.h"

namespace slidemill {
namespace {

uint32_t TakeCount(std::string_view& bytes) {
  uint32_t count = 0;
  TakeBytes(bytes, count);
  if (count > bytes.size()) FailOnCorruptRecord();
  return count;
}

}  // namespace

std::string EncodePieces(const Plan& plan, const Frame& frame, const std::vector<Value>& values) {
  const auto& pieces = std::get<Objects>(values[plan.objects]);
  std::string bytes;
  const auto append_count = [&bytes](size_t count) { AppendBytes(bytes, static_cast<uint32_t>(count)); };
  const auto append_run = [&, origin = frame.window.origin()](const Run& run) {
    AppendPlainRun({run.y + origin.y, run.x0 + origin.x, run.x1 + origin.x}, bytes);
  };
  AppendBytes(bytes, frame.core);
  append_count(pieces.list.size());
  for (size_t i = 0; i < pieces.list.size(); ++i) {
    AppendBytes(bytes, pieces.list[i].source_id);
    append_count(pieces.list[i].runs.size());
    std::ranges::for_each(pieces.list[i].runs, append_run);
    for (const int step : plan.features) {
      const cpu::ValueCounts& counts = std::get<PieceSamples>(values[step]).by_piece[i];
      append_count(counts.size());
      for (const cpu::ValueCount& entry : counts)
        AppendBytes(bytes, static_cast<uint16_t>(entry.value), static_cast<uint32_t>(entry.count));
    }
  }
  for (const Run& link : pieces.links) {
    append_run(link);
    AppendBytes(bytes, link.label);
  }
  return bytes;
}

TilePieces DecodePieces(const Plan& plan, std::string_view bytes) {
  TilePieces tile;
  TakeBytes(bytes, tile.core);
  tile.pieces.resize(TakeCount(bytes));
  for (Piece& piece : tile.pieces) {
    TakeBytes(bytes, piece.class_index);
    piece.runs.resize(TakeCount(bytes));
    for (Run& run : piece.runs) run = TakePlainRun(bytes);
    piece.samples.resize(plan.features.size());
    for (cpu::ValueCounts& counts : piece.samples) {
      counts.resize(TakeCount(bytes));
      for (cpu::ValueCount& entry : counts) {
        uint16_t value = 0;
        uint32_t count = 0;
        TakeBytes(bytes, value, count);
        entry = {value, count};
      }
    }
  }
  while (!bytes.empty()) TakeBytes(bytes, tile.links.emplace_back(TakePlainRun(bytes)).label);
  return tile;
}

}  // namespace slidemill
