// A kind of data file is a declaration. --write, its help and `slidemill export` all follow from it.
#pragma once

#include <functional>
#include <span>

#include "core/file.h"
#include "objects/batch.h"
#include "results/writers/text_buffer.h"

namespace slidemill {

class Records;

// What a file is made from.
struct ExportSource {
  const ObjectSource* objects = nullptr;
  std::vector<std::string> measurements;  // the columns that the GeoJSON gets beside the area, or the word "all"
  // The records and the profile are for the image, and only a run has them.
  const Records* records = nullptr;
  std::string_view color_profile;
};

// A file that has some text for each object. Any number of threads, on any ranks, may each make some of that.
struct TextLayout {
  Selection reads;
  std::string head;
  // Appends the text of `count` rows.
  std::function<void(const Batch& batch, size_t first_row, size_t count, TextBuffer& text)> append_rows;
  // The text of each row begins with this, and the file leaves it out before the first.
  std::string separator;
  std::string tail;
};

struct Format {
  std::string word;  // for --write
  std::string file_name;
  bool is_of_objects = true;  // or else of the pipeline's image

  // Throws UsageError, before any work, if this installation cannot write the format.
  std::function<void()> check = [] {};
  // A format has one of the next two, which throw SlideError or OutputError, and UsageError for a column that does not
  // exist.
  std::function<TextLayout(const ExportSource&)> text;
  std::function<void(const ExportSource&, DraftFile&)> write;
};

std::span<const Format* const> AllFormats();
std::vector<std::string> FormatWords();
// Throws UsageError.
const Format& FormatNamed(std::string_view word);
// The same for several. Each comes once, in the order of AllFormats.
std::vector<const Format*> FormatsNamed(const std::vector<std::string>& words);

}  // namespace slidemill
