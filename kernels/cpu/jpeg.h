// Decodes the tiles of a slide to the bytes that libjpeg-turbo gives, in about half its time. It gains by tables
// that are too dear to make for one image, and by transforming as many blocks at once as a vector has lanes.
#pragma once

#include <string_view>

#include "core/image.h"
#include "kernels/cpu/huffman.h"

namespace slidemill::cpu {

// Serves all streams that have one header, on any number of threads.
struct JpegDecoder {
  struct Codes {
    HuffmanCodes dc;
    HuffmanCodes ac;
  };

  explicit JpegDecoder(const JpegCoding& of_header);

  // `out` has the coding's size. Returns false for a stream that is damaged or irregular, which is libjpeg's to judge.
  bool Decode(std::string_view stream, Rgb& out) const;

  JpegCoding coding;
  std::array<std::shared_ptr<const Codes>, 3> codes;  // Equal ones are shared, which spares the cache.
};

}  // namespace slidemill::cpu
