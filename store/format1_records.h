// A record of journal format 1 holds its objects as pieces of the files that the job was to write.
#pragma once

#include "objects/merge.h"
#include "store/records.h"
#include "store/text_parsers.h"

namespace slidemill {

// It gives what those same files need, and leaves all else undefined. Its arguments must outlive it.
class Format1Reader {
 public:
  Format1Reader(const Schema& schema, const Selection& selection)
      : schema_(schema), selection_(selection), rows_(schema), features_(schema) {}

  // The result uses this reader, and throws SlideError.
  NextBatch BatchesOf(const OpenRecord& record);

 private:
  struct Sections;

  void TakeObject(Sections& sections, Batch& batch);
  void FillFromFeature(const ParsedFeature& feature, Batch& batch) const;

  const Schema& schema_;
  const Selection& selection_;
  RowParser rows_;
  FeatureParser features_;
};

}  // namespace slidemill
