#include "tests/ops/cases.h"

#include <libdeflate.h>

#include "ops/catalog.h"
#include "pipeline/settings.h"

namespace slidemill::test {

using enum Kind;

namespace {

// Random weights, in layers that pool, repeat and join their sources.
std::string SmallModel(int version) {
  const int classes = version > 1 ? 2 : 0;
  const int maps = classes + (version > 2 ? 5 : 3);
  std::string bytes = "SMILLNET";
  const auto append = [&](auto... values) {
    (bytes.append(reinterpret_cast<const char*>(&values), sizeof values), ...);
  };
  std::minstd_rand random;
  append(version, 3);
  for (const auto& [level, first, second, channels, inputs] :
       {std::array{1, 0, -1, 4, 12}, {2, 1, -1, 8, 4}, {1, 2, 1, 4 * maps, 12}}) {
    append(level, first, second, channels);
    for (int i = 0; i < channels; ++i) append(static_cast<int>(random() % 100000));
    for (int i = 0; i < channels; ++i) append(9 + i % 3);
    for (int i = 0; i < channels * inputs * 9; ++i) append(static_cast<int8_t>(random()));
  }
  if (classes > 0) append(classes);
  for (int i = 0; i < classes; ++i) bytes += {'\0', '\0', '\0', '\1', static_cast<char>('a' + i)};
  if (version > 2) append(0, 1);
  append(libdeflate_crc32(0, bytes.data(), bytes.size()));
  return bytes;
}

// As a tile's objects are only some of the labels that it sees.
Picture EverySecondLabel(const Picture& labels) {
  return Draw(labels.size, [&](Point p) { return static_cast<int>(labels[p]) % 2 == 1 ? (labels[p] + 1) / 2 : 0; });
}

}  // namespace

std::vector<Case> Cases() {
  std::vector<Case> cases{
      {"grayscale", {kRgb}, {"{}"}, 0.51},
      {"channel", {kRgb}, {"{channel: red}", "{channel: green}", "{channel: blue}"}},
      {"channel_ratio",
       {kRgb},
       {"{numerator: red, denominator: green, above: 4}", "{numerator: blue, denominator: red, above: 1.2}",
        "{numerator: green, denominator: blue, above: 0.37}", "{numerator: red, denominator: blue, above: 0}"}},
      {"color_deconvolution",
       {kRgb},
       {"{stain: hematoxylin}", "{stain: eosin}", "{stain: residual}", "{stain: dab, stains: hdab}",
        "{stain: dab, stains: hdab, glass: [220, 231, 200]}", "{stain: 3, stains: [[6, 7, 3], [1, 9, 1], [3, 5, 8]]}"},
       0.51},
      {"invert", {kRgb}},
      {"invert", {kGray8}},
      {"invert", {kMask}},
      {"threshold",
       {kGray8},
       {"{above: 128}", "{below: 128}", "{above: 9.5, below: 200.5}", "{above: 255}", "{below: 0}", "{above: -3}"}},
      {"threshold", {kGray16}, {"{above: 20}", "{above: 1, below: 3000.03}", "{below: 5000}"}},
      {"and", {kMask, kMask}},
      {"or", {kMask, kMask}},
      {"xor", {kMask, kMask}},
      {"gaussian", {kGray8}, {"{sigma: 0.1}", "{sigma: 1}", "{sigma: 2.7}", "{sigma: 20}"}, 0.52},
      {"gaussian", {kGray16}, {"{sigma: 1.5}"}, 3},  // of 65535, at a full-range edge
      {"gaussian", {kRgb}, {"{sigma: 1}"}, 0.52},
      {"unsharp_mask",
       {kGray8},
       {"{}", "{sigma: 30, amount: 16}", "{sigma: 0.4, amount: 1.3}", "{amount: 0.5}", "{size: 1}",
        "{size: 9, sigma: 2, amount: 0.7}", "{size: 31, sigma: 10, amount: 16}"},
       0.8},
      {"unsharp_mask", {kRgb}, {"{}"}, 0.52},
      {"optical_density", {kRgb}, {"{red: 1}", "{red: -4, green: 0.3, blue: 4}"}, 0.51},
      {"stain_normalize",
       {kRgb},
       {"{stains: [1, 0, 0, 0, 1, 0], target: [0, 0, 1, 1, 0, 0], first_level: 0.5, second_level: 0.9}"},
       0.8},
      {"mix", {kGray8, kGray8}, {"{a: 1.5, b: -0.25}"}, 0.5},
      {"mix", {kGray8, kGray16}, {"{a: -1, b: 0.125}"}, 0.5},
      {"mix", {kGray16, kGray8}, {"{b: -0.5}"}, 0.5},
      {"mix", {kGray16, kGray16}, {"{a: 15, b: 15}", "{a: 0.5, b: -15}"}, 0.5},
      {"rescale", {kGray8}, {"{low: 90, high: 120}", "{low: 0, high: 1, least_contrast: 300}"}, 0.5001},
      {"rescale_by", {kGray8, kMask}, {"{low: 90, high: 120}"}, 0.5001},
      {"rescale", {kGray16}, {"{low: 20, high: 900}"}, 0.5001},
      // Two take db3, since db2 has rational products, whose magnitudes tie where floats and doubles round apart.
      {"wavelet_denoise",
       {kGray8},
       {"{wavelet: db3, levels: 2, block: 16, noise: 20}", "{wavelet: haar, threshold: 30.01, mode: hard, block: 16}"},
       0.6},
      {"wavelet_denoise", {kRgb}, {"{wavelet: haar, levels: 1, threshold: 9, block: 32}"}, 0.51},
      {"wavelet_compress",
       {kGray8},
       {"{wavelet: db3, levels: 2, block: 32, energy: 0.97, keep: coefficients}",
        "{wavelet: db2, levels: 2, block: 16, energy: 0.9}"},
       0.51},
      {"wavelet_detail", {kGray8}, {"{wavelet: coif1, levels: 1}", "{wavelet: haar, finest: 2}"}, 0.51},
      {"network", {kRgb}, {"{model: format1}", "{model: format2}", "{model: format3}"}},
      {"classify", {kObjects, kGray8}, {"{weak: 50, moderate: 128, strong: 255}", "{positive: 128}"}},
      {"cell_type", {kObjects, kMaps}, {"{}"}, 1e-12},
      {"split_nuclei", {kMaps, kMask}, {"{votes: 8}", "{votes: 1}", "{}", "{by: peaks}"}},
      {"split_nuclei", {kRgb, kMask}, {"{}", "{h: 40}"}},
      {"epithelium", {kMaps}, {"{}", "{above: 0}", "{above: 254}"}},
      {"epithelium", {kRgb}},
      {"compartment", {kObjects, kMask}},
      {"compartments", {kMask}},
      {"channel", {kMaps}, {"{channel: red}", "{channel: blue}"}},
      {"ring", {kObjects, kLabels}, {"{}", "{width: 0}", "{width: 1.5}"}},
      {"fill_holes", {kMask}},
      {"label", {kMask}, {"{}", "{connectivity: 4}"}},
      {"area_threshold", {kMask}, {"{min: 2}", "{min: 3, max: 60, connectivity: 4}", "{max: 1}"}},
      {"area_threshold", {kLabels}, {"{min: 2, max: 100}"}},
      {"distance_transform", {kMask}},
      {"h_maxima", {kGray8}, {"{h: 0}", "{h: 1}", "{h: 40}", "{h: 255}"}},
      {"h_maxima", {kGray16}, {"{h: 10}", "{h: 1000}"}},
      {"shape_features", {kObjects}, {"{}"}, 1e-6},
  };
  for (const Kind kind : {kGray8, kGray16, kMask}) {
    cases.push_back({"subtract", {kind, kind}});
    for (const char* name : {"erode", "dilate"}) {
      cases.push_back({name, {kind}, {"{radius: 0}", "{radius: 1}", "{radius: 1.5}", "{radius: 4.3}", "{radius: 9}"}});
    }
    for (const char* name : {"open", "close"}) cases.push_back({name, {kind}, {"{radius: 2}"}});
    cases.push_back({"reconstruct",
                     {kind, kind},
                     {"{}", "{connectivity: 4}", "{reach: 0}", "{reach: 1}", "{reach: 7, connectivity: 4}",
                      "{reach: 37}", "{reach: 64}"}});
    if (kind == kMask) continue;
    cases.push_back({"watershed", {kind, kLabels, kMask}, {"{}", "{from: valleys, connectivity: 4}"}});
    cases.push_back({"pixel_stats", {kObjects, kind}, {"{}"}, 1e-9});
    cases.push_back(
        {"texture_features", {kObjects, kind}, {"{}", "{levels: 5, low: 20, high: 3000, distance: 3}"}, 1e-6});
    cases.push_back({"wavelet_energy", {kObjects, kind}, {kind == kGray8 ? "{levels: 2}" : "{levels: 4}"}, 1e-9});
  }
  cases.push_back({"gradient_stats", {kObjects, kGray8}, {"{}"}, 1e-9});
  cases.push_back({"edge_stats", {kObjects, kGray8}, {"{}", "{above: 0}"}, 1e-9});
  return cases;
}

Signature SignatureOf(const Case& test, const std::string& arguments) {
  Signature signature;
  for (const Kind given : test.inputs) {
    const Kind kind = given == kObjects ? kLabels : given;  // as a pipeline names them
    signature.input_types.push_back(kind == kGray16 ? FindOperation("distance_transform")->output({}) : Type{kind});
    Type& type = signature.input_types.back();
    if (kind == kMaps) type = {kMaps, {}, {{"a"}, {"b"}, {"c"}}, {}, MapLayout{true, true}};
    if (kind == kRgb) type.layout.emplace();  // as the maps of format 1 are
    if (kind == kMask) type.classes = {{"inside"}, {"outside"}};
    signature.input_names.emplace_back("image");
  }
  const Node given = ParseYaml(arguments, "case");
  for (const Parameter& parameter : FindOperation(test.operation)->parameters) {
    const Node* node = given.Find(parameter.name);
    if (node == nullptr && parameter.fallback.empty()) continue;
    signature.args.Set(parameter.name,
                       ToArgument(ReadSetting(node != nullptr ? *node : Node{.scalar = parameter.fallback}, parameter),
                                  parameter, {}));
  }
  if (signature.args.Has("model"))
    signature.args.Set("model",
                       Attachment{"small", std::make_shared<std::string>(SmallModel(arguments.end()[-2] - '0'))});
  return signature;
}

// Each pattern is tried in the last input. The others are like it, and then sparse, as markers are.
std::vector<Pictures> InputsFor(const Case& test, Size size, std::mt19937& random) {
  std::vector<Pictures> sets;
  for (const Pattern pattern : kPatterns) {
    for (const Pattern other : {pattern, Pattern::kSpecks, Pattern::kNoise}) {
      Pictures& inputs = sets.emplace_back();
      for (const Kind& kind : test.inputs) {
        inputs.push_back(MakePicture(&kind == &test.inputs.back() ? pattern : other, size, kind, random));
      }
      if (test.operation == "ring") inputs[0] = EverySecondLabel(inputs[1]);
      if (test.inputs.size() == 1 || test.operation == "ring") break;
    }
  }
  return sets;
}

std::vector<Variation> VariationsOf(const Case& test, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<Variation> variations;
  for (const Size size : kSizes) {
    const std::vector<Pictures> sets = InputsFor(test, size, random);
    for (int set = 0; set < std::ssize(sets); ++set) {
      for (const std::string& arguments : test.arguments) variations.push_back({size, arguments, sets[set], set});
    }
  }
  return variations;
}

Attempt::Attempt(const Case& test, const Signature& signature, const Pictures& inputs)
    : frame{Rect::Of(inputs[0].size), Rect::Of(inputs[0].size), {inputs[0].size}, kMaxObjectSize},
      call{signature, frame} {
  for (size_t i = 0; i < inputs.size(); ++i) values.push_back(ToValue(inputs[i], test.inputs[i]));
  for (const Value& value : values) call.inputs.push_back(&value);
}

}  // namespace slidemill::test
