#include <cmath>

#include "tests/ops/oracles.h"

namespace slidemill::test {
namespace {

Oracle PerPixel(const std::function<double(double a, double b, const Signature&)>& value) {
  return [=](const Pictures& in, const Signature& step) {
    return Draw(in[0].size, [&](Point p) { return value(in[0][p], in.back()[p], step); });
  };
}

int IndexOf(const std::string& channel) { return static_cast<int>(std::string("rgb").find(channel[0])); }

double Named(double color, const std::string& channel) { return ChannelOf(color, IndexOf(channel)); }

Picture Blur(const Picture& image, double sigma, int radius) {
  const auto along = [&](const Picture& from, Point axis) {
    return Draw(from.size, [&](Point p) {
      double sum = 0;
      double weights = 0;
      for (int k = -radius; k <= radius; ++k) {
        const double weight = std::exp(-k * k / (2 * sigma * sigma));
        sum += weight * from.Clamped({p.x + k * axis.x, p.y + k * axis.y});
        weights += weight;
      }
      return sum / weights;
    });
  };
  return along(along(image, {1, 0}), {0, 1});
}

Picture Gaussian(const Pictures& in, const Signature& step) {
  const double sigma = step.args.Number("sigma");
  return Blur(in[0], sigma, static_cast<int>(std::lround(4 * sigma)));
}

Picture Unsharp(const Pictures& in, const Signature& step) {
  const Picture blurred = Blur(in[0], step.args.Number("sigma"), step.args.Whole("size") / 2);
  return Draw(in[0].size, [&](Point p) {
    return std::clamp(in[0][p] + step.args.Number("amount") * (in[0][p] - blurred[p]), 0.0, 255.0);
  });
}

// `sign` is 1 to dilate and -1 to erode.
Picture Extreme(const Picture& image, double radius, int sign) {
  const int reach = static_cast<int>(radius);
  return Draw(image.size, [&](Point p) {
    double best = sign * image[p];
    for (int dy = -reach; dy <= reach; ++dy) {
      for (int dx = -reach; dx <= reach; ++dx) {
        const Point q = p + Point{dx, dy};
        if (dx * dx + dy * dy <= radius * radius && image.Contains(q)) best = std::max(best, sign * image[q]);
      }
    }
    return sign * best;
  });
}

Oracle WithDisk(const std::vector<int>& signs) {
  return [=](const Pictures& in, const Signature& step) {
    Picture image = in[0];
    for (const int sign : signs) image = Extreme(image, step.args.Number("radius"), sign);
    return image;
  };
}

using Triple = std::array<double, 3>;

double Determinant(const std::array<Triple, 3>& m) {
  double sum = 0;
  for (int i = 0; i < 3; ++i) {
    sum += m[0][i] * (m[1][(i + 1) % 3] * m[2][(i + 2) % 3] - m[1][(i + 2) % 3] * m[2][(i + 1) % 3]);
  }
  return sum;
}

// Solves optical density = sum of density * stain by Cramer's rule.
double Deconvolve(double color, double /*b*/, const Signature& step) {
  const Arguments& args = step.args;
  std::vector<double> v{0.650, 0.704, 0.286, 0.072, 0.990, 0.105};
  if (args.Is("stains", "hdab")) v = {0.650, 0.704, 0.286, 0.268, 0.570, 0.776};
  if (!args.Is("stains", "he") && !args.Is("stains", "hdab")) v = args.Numbers("stains");
  if (v.size() == 6) {
    v.insert(v.end(), {v[1] * v[5] - v[2] * v[4], v[2] * v[3] - v[0] * v[5], v[0] * v[4] - v[1] * v[3]});
  }
  std::array<Triple, 3> stains{};
  for (size_t i = 0; i < 9; ++i) {
    stains[i / 3][i % 3] = v[i] / std::hypot(v[i / 3 * 3], v[i / 3 * 3 + 1], v[i / 3 * 3 + 2]);
  }
  const std::map<std::string, int> places{{"hematoxylin", 0}, {"eosin", 1}, {"dab", 1}, {"residual", 2}};
  std::array<Triple, 3> replaced = stains;
  for (int c = 0; c < 3; ++c) {
    replaced[args.IsNumber("stain") ? args.Whole("stain") - 1 : places.at(args.Word("stain"))][c] =
        -std::log10(std::max(ChannelOf(color, c), 1.0) / (args.Is("glass", "auto") ? 255 : args.Numbers("glass")[c]));
  }
  return 32768 + 1024 * Determinant(replaced) / Determinant(stains);
}

double Threshold(double stored, double /*b*/, const Signature& step) {
  const double value = step.input_types[0].encoding.Decode(stored);
  return value > step.args.Number("above", -1e9) && value < step.args.Number("below", 1e9);
}

// In hundredths, so that the comparison is exact.
double Ratio(double color, double /*b*/, const Signature& step) {
  return 100 * Named(color, step.args.Word("numerator")) >
         std::round(100 * step.args.Number("above")) * Named(color, step.args.Word("denominator"));
}

double Density(double color, int channel) { return -std::log10(std::max(ChannelOf(color, channel), 1.0) / 255); }

double WeighDensities(double a, double /*b*/, const Signature& step) {
  return 32768 + 1024 * (step.args.Number("red") * Density(a, 0) + step.args.Number("green") * Density(a, 1) +
                         step.args.Number("blue") * Density(a, 2));
}

// For the case whose stains are pure red and green, and whose target's are pure blue and red.
Picture Restain(const Pictures& in, const Signature& step) {
  const int height = in[0].size.height;
  return Draw({in[0].size.width, 3 * height}, [&](Point p) {
    const double color = in[0][{p.x, p.y % height}];
    const std::array densities{Density(color, 1) * step.args.Number("second_level") / 0.448, 0.0,
                               Density(color, 2) + Density(color, 0) * step.args.Number("first_level") / 0.856};
    return 255 * std::pow(10, -densities[p.y / height]);
  });
}

double Mix(double a, double b, const Signature& step) {
  const Kind kind = step.input_types[0].kind;
  const Encoding& encoding = step.input_types[0].encoding;
  const double sum =
      step.args.Number("a") * encoding.Decode(a) + step.args.Number("b") * step.input_types[1].encoding.Decode(b);
  return std::clamp(encoding.Encode(sum), 0.0, kind == Kind::kGray8 ? 255.0 : 65535.0);
}

double Rescale(double a, double /*b*/, const Signature& step) {
  const double contrast =
      std::max(step.args.Number("high") - step.args.Number("low"), step.args.Number("least_contrast"));
  return std::clamp(50 + 100 * (step.input_types[0].encoding.Decode(a) - step.args.Number("low")) / contrast, 0.0,
                    255.0);
}

}  // namespace

Oracle PerChannel(const Oracle& gray) {
  return [=](const Pictures& in, const Signature& step) {
    if (step.input_types[0].kind != Kind::kRgb) return gray(in, step);
    Picture stacked({in[0].size.width, 0});
    for (int c = 0; c < 3; ++c) {
      const Picture channel = gray({Draw(in[0].size, [&](Point p) { return ChannelOf(in[0][p], c); })}, step);
      stacked.pixels.insert(stacked.pixels.end(), channel.pixels.begin(), channel.pixels.end());
      stacked.size.height += channel.size.height;
    }
    return stacked;
  };
}

Picture ReconstructionOracle(const Picture& marker, const Picture& limit, int connectivity, int steps) {
  Picture state = Draw(limit.size, [&](Point p) { return std::min(marker[p], limit[p]); });
  // Only a pixel that the last step raised can raise another.
  std::vector<Point> raised = state.Points();
  for (int step = 0; step != steps && !raised.empty(); ++step) {
    std::vector<std::pair<Point, double>> offers;
    for (const Point p : raised) {
      for (const Point q : Neighbours(state, p, connectivity)) offers.emplace_back(q, std::min(state[p], limit[q]));
    }
    raised.clear();
    for (const auto& [q, level] : offers) {
      if (level <= state[q]) continue;
      state[q] = level;
      raised.push_back(q);
    }
  }
  return state;
}

std::map<std::string, Oracle> PixelOracles() {
  using Step = const Signature&;
  std::map<std::string, Oracle> all{
      {"grayscale", PerPixel([](double a, double, Step) {
         return 0.299 * ChannelOf(a, 0) + 0.587 * ChannelOf(a, 1) + 0.114 * ChannelOf(a, 2);
       })},
      {"channel", PerPixel([](double a, double, Step step) {
         const int index = IndexOf(step.args.Word("channel"));
         return step.input_types[0].kind == Kind::kMaps ? MapIn(a, index) : ChannelOf(a, index);
       })},
      {"channel_ratio", PerPixel(Ratio)},
      {"color_deconvolution", PerPixel(Deconvolve)},
      {"invert", PerChannel(PerPixel([](double a, double, Step step) {
         return (step.input_types[0].kind == Kind::kMask ? 1 : 255) - a;
       }))},
      {"subtract", PerPixel([](double a, double b, Step) { return std::max(a - b, 0.0); })},
      {"optical_density", PerPixel(WeighDensities)},
      {"stain_normalize", Restain},
      {"mix", PerPixel(Mix)},
      {"rescale", PerPixel(Rescale)},
      {"rescale_by", PerPixel(Rescale)},
      {"network", NetworkOracle},
      {"epithelium",
       [](const Pictures& in, const Signature& step) {
         const bool has_map = step.input_types[0].kind == Kind::kMaps;
         return Draw(in[0].size, [&](Point p) { return has_map && MapIn(in[0][p], 4) > step.args.Number("above"); });
       }},
      {"threshold", PerPixel(Threshold)},
      {"and", PerPixel([](double a, double b, Step) { return a != 0 && b != 0; })},
      {"or", PerPixel([](double a, double b, Step) { return a != 0 || b != 0; })},
      {"xor", PerPixel([](double a, double b, Step) { return a != b; })},
      {"gaussian", PerChannel(Gaussian)},
      {"unsharp_mask", PerChannel(Unsharp)},
      {"erode", WithDisk({-1})},
      {"dilate", WithDisk({1})},
      {"open", WithDisk({-1, 1})},
      {"close", WithDisk({1, -1})},
      {"reconstruct",
       [](const Pictures& in, Step step) {
         return ReconstructionOracle(in[0], in[1], static_cast<int>(step.args.connectivity()),
                                     static_cast<int>(step.args.Number("reach", -1)));
       }},
  };
  all.merge(WaveletOracles());
  return all;
}

}  // namespace slidemill::test
