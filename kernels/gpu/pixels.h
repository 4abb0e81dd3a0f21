// Launches the kernels that work on a pixel and its neighbourhood. Each gives the bytes of its namesake in kernels/cpu.
#pragma once

#include "kernels/cpu/gaussian.h"
#include "kernels/cpu/morphology.h"
#include "kernels/cpu/pointwise.h"
#include "kernels/cpu/stains.h"
#include "kernels/gpu/image.h"

namespace slidemill::gpu {

Image Grayscale(Stream& stream, const Image& rgb);
Image Channel(Stream& stream, const Image& rgb, int channel);
Image Invert(Stream& stream, const Image& image);
// max(image - by, 0)
Image Lower(Stream& stream, const Image& image, int by);
// kRuleGreater gives a mask.
Image Combine(Stream& stream, const Image& a, const Image& b, Rule rule);
Image InRange(Stream& stream, const Image& image, int lowest, int highest);
Image Outweighs(Stream& stream, const Image& rgb, int a, int a_weight, int b, int b_weight);
Image StainDensity(Stream& stream, const Image& rgb, const cpu::Vector3& weights, double of_glass = 0);

Image Mix(Stream& stream, const Image& a, const Image& b, const cpu::Mixture& mixture);
// Into one plane of `out`.
void LookUp(Stream& stream, const Image& image, const std::vector<uint8_t>& table, Image& out, int plane);

Image Erode(Stream& stream, const Image& image, const cpu::Disk& disk);
Image Dilate(Stream& stream, const Image& image, const cpu::Disk& disk);
Image Gaussian(Stream& stream, const Image& image, const cpu::GaussianWeights& weights);
Image UnsharpMask(Stream& stream, const Image& image, const cpu::GaussianWeights& weights, double amount);
Image DistanceTransform(Stream& stream, const Image& mask);

}  // namespace slidemill::gpu
