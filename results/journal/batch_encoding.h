// Objects as the journal holds them. docs/programmers/journal.md gives the layout. Reading throws SlideError.
#pragma once

#include <string>

#include "objects/batch.h"
#include "results/journal/journal.h"

namespace slidemill {

// A run, relative to its object's anchor.
struct PackedRun {
  int16_t dy;
  int16_t dx;
  int16_t length;
};

// A run that need not be near an anchor. Its label is left out.
inline constexpr size_t kBytesOfPlainRun = 12;
void AppendPlainRun(const Run& run, std::string& bytes);
Run TakePlainRun(std::string_view& bytes);

// The values must have been rounded.
void AppendColumn(const Field& field, std::span<const double> values, std::string& bytes);
// With a null `values`, it steps over them.
void TakeColumn(const Field& field, size_t rows, std::string_view& bytes, std::vector<double>* values);

// A tile's objects are stored in chunks of this many, since a merge holds one chunk of each tile in a row of tiles.
inline constexpr size_t kRowsPerChunk = 128;

// A chunk has the shapes, and all columns but the id.
std::string EncodeChunk(const Schema& schema, const Batch& batch, size_t first_row, size_t rows);
// Replaces what the batch holds. It always gives the anchors.
void TakeChunk(SectionReader& section, const Schema& schema, const Selection& selection, Batch& batch);

}  // namespace slidemill
