// Connected regions, found and changed as runs: the cost follows their outlines, not the image's area.
#pragma once

#include <vector>

#include "core/labels.h"
#include "core/mask.h"

namespace slidemill::cpu {

// Per label, whether it is chosen.
using Selection = std::vector<uint8_t>;

// The mask's runs in raster order, with label 0.
std::vector<Run> FindRuns(const Mask& mask);

// Gives runs in raster order the label of their connected region, and returns the number of regions.
uint32_t LabelRuns(std::span<Run> runs, Connectivity connectivity);

Labels LabelRegions(const Mask& mask, Connectivity connectivity);

// Numbers the labels that occur in the order of their anchors. They were all below `labels.count`.
void Renumber(Labels& labels);

// The 8-connected regions of masks that do not overlap. A label's source is the index of its mask.
Labels LabelClasses(std::span<const Mask> masks);

std::vector<int> Areas(const Labels& labels);
std::vector<Rect> Boxes(const Labels& labels);

Mask Paint(const Labels& labels, const Selection& chosen);
Labels Keep(const Labels& labels, const Selection& chosen);
Objects Gather(const Labels& labels, const Selection& chosen);

// Fills the 4-connected pieces of background that miss the edge and are no wider or taller than `largest`.
Mask FillHoles(const Mask& mask, int largest);

}  // namespace slidemill::cpu
