// A slide's JPEG tiles as they are stored, on their way from the file to an accelerator that decodes them.
#pragma once

#include <array>
#include <functional>
#include <span>
#include <vector>

#include "core/color.h"
#include "core/geometry.h"

namespace slidemill {

// The header of a baseline JPEG with three components in one scan.
struct JpegCoding {
  struct Huffman {
    std::array<uint8_t, 17> counts;  // of the codes, by length
    std::array<uint8_t, 256> symbols;
  };
  struct Component {
    std::array<uint16_t, 64> quantizers;  // row by row
    Huffman dc;
    Huffman ac;
  };

  Size size;
  Size subsampling;  // of the second and third component: 1 x 1, 2 x 1 or 2 x 2
  bool is_ycbcr = false;
  std::array<Component, 3> components;
  size_t header_bytes = 0;  // before the coded data
};

// Neighbouring tiles of one level.
struct JpegTiles {
  JpegCoding coding;
  Rect cells;  // their columns and rows in the level
  Color background;
  std::vector<uint32_t> lengths;  // of their streams, in raster order; 0 for a tile that is all background
  // Puts the streams one after the other. Returns whether all were whole, and had the header that `coding` tells.
  std::function<bool(std::span<char>)> read;
};

}  // namespace slidemill
