#include "pipeline/settings.h"

#include <cmath>

#include "core/text.h"
#include "pipeline/plan.h"

namespace slidemill {
namespace {

using enum Parameter::Form;

std::string DescribeForm(Parameter::Form form) {
  switch (form) {
    case kNumber:
      return "a number";
    case kInteger:
      return "a whole number";
    case kLength:
      return "a length in um or px";
    case kArea:
      return "an area in um2 or px2";
    case kLevel:
      return "a value of the image";
    case kNumbers:
      return "a list of numbers";
    case kFile:
      return "a file";
    case kModel:
      return "a model";
    case kColumn:
      return "a column's name";
    case kCondition:
      return "a condition on the objects' columns";
    case kRules:
      return "a map from classes to conditions";
    case kLengths:
      return "a rising list of lengths in um or px";
    case kText:
      return "a name";
    case kNames:
      return "a list of names";
    case kWord:
      break;
  }
  return {};
}

bool InRange(double value, const Parameter& parameter) { return parameter.least <= value && value <= parameter.most; }

bool FitsForm(const Quantity& quantity, Parameter::Form form, const Type& input) {
  const bool is_bare = quantity.unit == Unit::kNone;
  switch (form) {
    case kNumber:
      return is_bare;
    case kInteger:
      return is_bare && quantity.value == std::floor(quantity.value);
    case kLength:
      return is_bare || quantity.IsLength();
    case kArea:
      return is_bare || quantity.IsArea();
    case kLevel:
      return is_bare || (quantity.IsLength() && input.encoding.meaning == Meaning::kDistance);
    default:
      return false;
  }
}

// A length may be as in "3um or 6px", whose pixels are for a slide without a scale.
std::optional<Quantity> ParseForParameter(std::string_view text, const Parameter& parameter) {
  constexpr std::string_view kOr = " or ";
  const size_t place = text.find(kOr);
  if (place == std::string_view::npos) return ParseQuantity(text);
  const Quantity microns = ParseQuantity(text.substr(0, place)).value_or(Quantity{});
  const Quantity pixels = ParseQuantity(text.substr(place + kOr.size())).value_or(Quantity{});
  if (microns.unit != Unit::kMicrons || pixels.unit != Unit::kPixels || !InRange(pixels.value, parameter))
    return std::nullopt;
  return Quantity{microns.value, Unit::kMicrons, pixels.value};
}

[[noreturn]] void Refuse(const Node& node, const Parameter& parameter) {
  if (parameter.form == kWord) {
    node.Fail("{} cannot be \"{}\"; {}", parameter.name, node.scalar, Suggest(node.scalar, parameter.words));
  }
  node.Fail("{} cannot be \"{}\"; it takes {}", parameter.name, node.scalar, DescribeValues(parameter));
}

void Flatten(const Node& node, const Parameter& parameter, std::vector<double>& numbers) {
  if (node.shape == Node::Shape::kList) {
    for (const Node& item : node.children) Flatten(item, parameter, numbers);
    return;
  }
  const std::optional<double> number = ParseNumber(node.Scalar(parameter.name));
  if (!number || !InRange(*number, parameter)) Refuse(node, parameter);
  numbers.push_back(*number);
}

std::string ReadNames(const Node& node, const Parameter& parameter) {
  if (node.shape != Node::Shape::kList) return node.Scalar(parameter.name);
  std::vector<std::string> names;
  for (const Node& item : node.Items(parameter.name)) names.push_back(item.Scalar("a name"));
  return Join(names, ",");
}

Rules ReadRules(const Node& node, const Parameter& parameter) {
  constexpr size_t kMostRules = 256;
  node.ExpectMap(parameter.name);
  if (node.children.empty() || node.children.size() > kMostRules)
    node.Fail("{} needs from 1 to {} classes", parameter.name, kMostRules);
  Rules rules;
  for (const Node& rule : node.children) {
    if (Trim(rule.key).empty()) rule.Fail("a class needs a name");
    rules.emplace_back(rule.key, rule.Scalar("a condition"));
  }
  return rules;
}

std::vector<Quantity> ReadLengths(const Node& node, const Parameter& parameter) {
  constexpr size_t kMostLengths = 256;
  std::vector<Quantity> lengths;
  for (const Node& item : node.Items(parameter.name)) {
    std::optional<Quantity> length = ParseQuantity(Lowercase(item.Scalar(parameter.name)));
    if (!length || length->IsArea() || std::abs(length->value) > 1e9 || lengths.size() == kMostLengths)
      Refuse(item, parameter);
    lengths.push_back(*length);
  }
  // Zero is the same in any unit.
  const bool has_microns = std::ranges::any_of(lengths, &Quantity::NeedsScale);
  for (size_t i = 0; i < lengths.size(); ++i) {
    if (lengths[i].NeedsScale() != has_microns && lengths[i].value != 0)
      node.Fail("give all of {} in one unit", parameter.name);
    if (i > 0 && lengths[i].value <= lengths[i - 1].value) Refuse(node.children[i], parameter);
    lengths[i].unit = has_microns ? Unit::kMicrons : Unit::kPixels;
  }
  return lengths;
}

}  // namespace

std::vector<Parameter> TopLevelParameters() {
  return {
      Choice("resampling", "Whether to reach the resolution exactly, or to reduce by the nearest whole factor",
             {"blocks", "exact"})
          .Default("exact"),
      Length("tile_size", "The side of a tile, which changes no result")
          .Between(Pipeline::kSmallestTile, Pipeline::kLargestTile)
          .Default("4096"),
      Length("max_object_size", "Wider or taller objects are left out. With `any`, objects are joined across tiles")
          .Between(1, Plan::kLargestHalo)
          .Or({"any"})
          .Default("96px"),
      Choice("tissue", "Whether to look for tissue, or to take all of the slide", {"auto", "all"}).Default("auto"),
      Choice("exclude_marks", "Whether pen marks are left out of the tissue", {"true", "false"}).Default("true"),
      Choice("exclude_blur", "Whether blurred tissue is left out", {"true", "false"}).Default("false"),
      NamesOfChannels("channel_names", "Names for the slide's channels, in their order").Optional(),
      Integer("z_plane", "Which plane of a z-stack of channels, from 0").Between(0, 1e6).Optional(),
      Integer("time_point",
              "Which frame of a time series of channels, from 0. `all` takes the frames as cycles of one staining")
          .Between(0, 1e6)
          .Or({"all"})
          .Optional(),
      Choice("outlines", "Which of the two outlines of QuPath's cells are imported", {"nuclei", "cells"})
          .Default("nuclei"),
  };
}

std::vector<Parameter> PlacementParameters() {
  return {Choice("device", "The only kind of device that may run the step", {"cpu", "opencl", "cuda"}),
          Number("speedup", "How many cores a GPU is worth for the step").Between(0.001, 10000)};
}

Parameter ParameterNamed(std::string_view name) {
  std::vector<Parameter> all = TopLevelParameters();
  std::ranges::copy(PlacementParameters(), std::back_inserter(all));
  return *std::ranges::find(all, name, &Parameter::name);
}

std::string DescribeValues(const Parameter& parameter) {
  std::string form = DescribeForm(parameter.form);
  const bool is_quantity = parameter.IsQuantity() || parameter.form == kNumbers;
  const char* unit = parameter.form == kLength ? "px" : "";
  if (std::isfinite(parameter.most)) {
    form += fmt::format(", from {} to {}{}", parameter.least, parameter.most, unit);
  } else if (std::isfinite(parameter.least) && is_quantity) {
    form += fmt::format(", at least {}", parameter.least);
  }
  if (parameter.words.empty()) return form;
  return form + (form.empty() ? "" : "; or ") + Join(parameter.words, ", ");
}

Located<Setting> ReadSetting(const Node& node, const Parameter& parameter, const Type& input) {
  if (parameter.form == kNumbers && node.shape == Node::Shape::kList) {
    std::vector<double> numbers;
    Flatten(node, parameter, numbers);
    return {numbers, node.place};
  }
  if (parameter.form == kNames) return {ReadNames(node, parameter), node.place};
  if (parameter.form == kRules) return {ReadRules(node, parameter), node.place};
  if (parameter.form == kLengths) return {ReadLengths(node, parameter), node.place};
  const std::string word = Lowercase(node.Scalar(parameter.name));
  if (std::ranges::count(parameter.words, word) > 0) return {word, node.place};

  if (parameter.form == kColumn || parameter.form == kCondition || parameter.form == kText)
    return {node.scalar, node.place};
  if (parameter.form == kFile || parameter.form == kModel) return {Attachment{node.scalar}, node.place};
  std::optional<Quantity> quantity = ParseForParameter(word, parameter);
  if (!quantity || !FitsForm(*quantity, parameter.form, input)) Refuse(node, parameter);
  if (quantity->IsInMicrons() ? quantity->value < std::min(parameter.least, 0.0)
                              : !InRange(quantity->value, parameter)) {
    Refuse(node, parameter);
  }
  if (quantity->unit == Unit::kNone) {
    if (FitsForm({0, Unit::kPixels}, parameter.form, input)) quantity->unit = Unit::kPixels;
    if (parameter.form == kArea) quantity->unit = Unit::kSquarePixels;
  }
  return {*quantity, node.place};
}

Arguments::Argument ToArgument(const Located<Setting>& setting, const Parameter& parameter, const Scale& scale) {
  if (const auto* word = std::get_if<std::string>(&setting.value)) return *word;
  if (const auto* numbers = std::get_if<std::vector<double>>(&setting.value)) return *numbers;
  if (const auto* file = std::get_if<Attachment>(&setting.value)) return *file;
  if (const auto* rules = std::get_if<Rules>(&setting.value)) return *rules;
  if (const auto* lengths = std::get_if<std::vector<Quantity>>(&setting.value)) {
    std::vector<double> in_pixels;
    for (const Quantity& length : *lengths) in_pixels.push_back(scale.ToPixels(length));
    return in_pixels;
  }
  const auto& quantity = std::get<Quantity>(setting.value);
  const double pixels = scale.ToPixels(quantity);
  if (!InRange(pixels, parameter)) {
    throw UsageError("{}: {} of {} is {:.4g}px at {:.4g} um per pixel, but it takes {}", setting.place, parameter.name,
                     ToString(quantity), pixels, scale.PixelSide(), DescribeValues(parameter));
  }
  return pixels;
}

}  // namespace slidemill
