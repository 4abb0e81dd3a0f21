// Writes data files. All of it throws what a format does.
#pragma once

#include "results/journal/journal_objects.h"
#include "results/writers/format.h"

namespace slidemill {

// Gives all of its bytes, piece by piece.
void CopyFile(const Path& path, const std::function<void(std::string_view)>& sink);

// A text file uses the spare cores, if there are any.
void WriteDataFile(const Format& format, const ExportSource& source, DraftFile& file);

// Cuts a slide's rows of tiles with tissue into at most this many bands, whose text several ranks can make at once.
inline constexpr int kMostBands = 64;
std::vector<Band> BandsOf(const Survey& survey);

// Gives all objects for the default band.
using ObjectsInBand = std::function<std::shared_ptr<const ObjectSource>(Band)>;

// Leaves the text of one band in the journal. The format must be one of text.
void FormatBand(const Format& format, const ObjectsInBand& objects, Band band, const SlideFolder& folder);
// Writes a file of text from those, and formats the bands that are not there.
void JoinBands(const Format& format, const ObjectsInBand& objects, const std::vector<Band>& bands,
               const SlideFolder& folder, DraftFile& file);

}  // namespace slidemill
