// Opens the results in an output folder, whichever version of slidemill has written them.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/log.h"
#include "core/slide_row.h"
#include "objects/batch.h"

namespace slidemill {

struct ExportOptions {
  std::vector<std::string> write;         // the words of --write
  std::vector<std::string> measurements;  // the columns for the GeoJSON, or the word "all"
  std::optional<int> threads;             // By default it takes all cores.
};

struct ExportCounts {
  int exported = 0;
  int without_results = 0;  // Slides that had failed or not ended.
  int failed = 0;           // Slides with results that cannot be read, or a file of the user's in the way.
};

// The pixels of a slide's level 0: red, green and blue, or the channels of fluorescence. Any thread may read.
struct SlideImage {
  Size size;
  std::vector<std::string> channels;  // none for colours
  bool has_reals = false;
  // By channel and then by row, in the file's own values. The area lies in the image. Throws SlideError.
  std::function<std::vector<float>(const Rect& area)> read;
};

class Results {
 public:
  // Throws UsageError if the folder holds no slide.
  explicit Results(std::string out);

  // The slides of slides.csv come first, in its order. Any that earlier jobs have left follow, by id.
  const std::vector<StoredSlide>& slides() const { return slides_; }

  // The manifest's other columns, whose cells each slide has.
  const std::vector<std::string>& column_names() const { return column_names_; }

  // The slides as CSV, with the columns of slides.csv.
  std::string SlideTable() const;

  // The objects come from the slide's Parquet file, or else from its table and its GeoJSON. Throws UsageError for an
  // unknown id, and SlideError.
  std::unique_ptr<ObjectSource> OpenObjects(const std::string& id, const std::string& set = "") const;

  // Throws UsageError for an unknown id, and SlideError if the slide has moved or changed.
  SlideImage OpenImage(const std::string& id) const;

  // Writes more data files for each slide, with no analysis, and has a message for each, from any thread but one at a
  // time. Throws UsageError before it has changed anything, and OutputError.
  ExportCounts Export(const ExportOptions& options, const log::Sink& on_message = {}) const;

 private:
  std::string out_;
  std::vector<StoredSlide> slides_;
  std::vector<std::string> column_names_;
};

}  // namespace slidemill
