// Reads a journal once all its tiles are done, one row of tiles at a time. So memory follows the slide's width, not its
// area. All of it throws SlideError if a record is missing or corrupt.
#pragma once

#include <functional>

#include "results/journal/distributions.h"
#include "results/journal/stored_survey.h"
#include "results/journal/totals.h"

namespace slidemill {

struct OpenRecord {
  SectionReader Read(Section section) const { return {file, place.sections[section]}; }
  Totals ReadTotals() const { return Totals::Decode(Read(kTotalsSection).TakeRest()); }

  std::shared_ptr<const InputFile> file;
  RecordPlace place;
};

class Records {
 public:
  // The survey must outlive it.
  explicit Records(const StoredSurvey& stored);

  const Survey& survey() const { return survey_; }
  // The rows of tiles that have tissue, in order.
  std::vector<int> Rows() const;
  // The records of the row's tiles, from the left.
  std::vector<OpenRecord> OpenRow(int row) const;
  // The records of joined objects, of which there is one for each row of tiles. There are none unless the survey joins.
  std::vector<OpenRecord> OpenJoined() const;
  OpenRecord OpenSlidePass(int index) const;

  // Gives the entries of all tiles in the order of their anchors, and counts them from 0.
  void ForEachEntry(Section section,
                    const std::function<void(int64_t index, Point anchor, std::string_view bytes)>& visit) const;

  int64_t CountObjectsIn(int row) const;
  Totals AddUpTotals() const;
  Distributions AddUpDistributions() const;

 private:
  const RecordPlace& PlaceOf(int record) const;
  std::vector<OpenRecord> Open(const std::vector<int>& numbers) const;
  void ForEachRecord(const std::function<void(const OpenRecord&)>& visit) const;

  const Survey& survey_;
  std::map<int, RecordPlace> index_;
  std::map<int, std::vector<int>> tiles_by_row_;
};

}  // namespace slidemill
