// Measures the slide's channels one after the other, so that memory does not grow with their number.
#include <cmath>

#include "core/channel_names.h"
#include "core/error.h"
#include "ops/features/per_object.h"
#include "ops/operation.h"

namespace slidemill {
namespace {

constexpr size_t kChannelStatistics = 5;

Parameter ChannelsParameter() { return NamesOfChannels("channels", "Which ones. By default it takes all").Optional(); }

std::vector<int> ChosenChannels(const Signature& step) {
  std::vector<int> chosen;
  if (step.channels.empty()) return chosen;
  for (const std::string& name : step.args.Has("channels") ? SplitNames(step.args.Word("channels")) : step.channels) {
    chosen.push_back(FindChannel(step.channels, name));
  }
  return chosen;
}

// Before a slide is open, one name stands for them all.
std::vector<std::string> NamesOfChosen(const Signature& step) {
  if (step.channels.empty()) return {"CHANNEL"};
  std::vector<std::string> names;
  for (const int channel : ChosenChannels(step)) names.push_back(step.channels[channel]);
  return names;
}

Column ColumnOfChannel(std::string name, const char* definition) {
  return {.name = std::move(name), .definition = definition, .unit = "the file's values"};
}

// Calls measure(place among the chosen, values, corner), where `corner` is that of the values in the window.
template <class Measure>
void ForEachChosenChannel(const Call& call, const Measure& measure) {
  std::optional<Rect> area;
  for (const Value* input : call.inputs) {
    for (const Object& object : std::get<Objects>(*input).list) area = area.value_or(object.box).Union(object.box);
  }
  const std::vector<int> channels = ChosenChannels(call);
  for (size_t i = 0; area && i < channels.size(); ++i) {
    measure(i, call.frame.read_channel(channels[i], area->Moved(call.frame.window.origin())), area->origin());
  }
}

std::span<const uint16_t> ValuesUnder(const Run& run, const Gray16& values, Point corner) {
  return {values.Row(run.y - corner.y) + run.x0 - corner.x, static_cast<size_t>(run.length())};
}

// The value that has `rank` others below it, found bit by bit. Counting has no branches, and so is faster than sorting.
int ValueOfRank(std::span<const uint16_t> samples, uint32_t rank, int least, int most) {
  while (least < most) {
    const auto middle = static_cast<uint16_t>((least + most) / 2);
    uint32_t at_most = 0;
    for (const uint16_t sample : samples) at_most += sample <= middle ? 1 : 0;
    least = at_most > rank ? least : middle + 1;
    most = at_most > rank ? middle : most;
  }
  return least;
}

// The sums are exact, and are taken about the least value.
void WriteChannelStatistics(std::span<const uint16_t> samples, double* cells) {
  uint16_t least = UINT16_MAX;
  uint16_t most = 0;
  for (const uint16_t sample : samples) {
    least = std::min(least, sample);
    most = std::max(most, sample);
  }
  const auto count = static_cast<uint32_t>(samples.size());
  const auto upper = static_cast<uint16_t>(ValueOfRank(samples, count / 2, least, most));
  uint64_t sum = 0;
  uint64_t squares = 0;
  uint32_t below = 0;
  uint16_t next_lower = least;
  for (const uint16_t sample : samples) {
    const uint32_t excess = sample - least;
    sum += excess;
    squares += uint64_t{excess} * excess;
    below += sample < upper ? 1 : 0;
    next_lower = std::max<uint16_t>(next_lower, sample < upper ? sample : 0);
  }
  const int lower = below > (count - 1) / 2 ? next_lower : upper;
  const auto spread =
      static_cast<double>(static_cast<__uint128_t>(squares) * count - static_cast<__uint128_t>(sum) * sum);
  const double mean = static_cast<double>(sum + uint64_t{least} * count) / count;
  std::ranges::copy(std::array<double, kChannelStatistics>{mean, (lower + upper) / 2.0, 1.0 * least, 1.0 * most,
                                                           std::sqrt(spread) / count},
                    cells);
}

Value MeasureChannels(const Call& call) {
  const auto& objects = call.In<Objects>();
  Features features = UndefinedFeatures(objects, kChannelStatistics * ChosenChannels(call).size());
  ForEachChosenChannel(call, [&](size_t place, const Gray16& values, Point corner) {
    ParallelFor(static_cast<int>(objects.list.size()), 256, [&](int first, int last) {
      std::vector<uint16_t> samples;
      for (int i = first; i < last; ++i) {
        samples.resize(objects.list[i].area);
        auto next = samples.begin();
        for (const Run& run : objects.list[i].runs)
          next = std::ranges::copy(ValuesUnder(run, values, corner), next).out;
        WriteChannelStatistics(samples, RowOf(features, objects, i) + kChannelStatistics * place);
      }
    });
  });
  return features;
}

std::vector<Column> ColumnsOfChannelStatistics(const Signature& step) {
  std::vector<Column> columns;
  for (const std::string& name : NamesOfChosen(step)) {
    columns.insert(
        columns.end(),
        {ColumnOfChannel(name + "_mean", "The mean"),
         ColumnOfChannel(name + "_median", "The middle value, or the mean of the two in the middle"),
         ColumnOfChannel(name + "_min", "The lowest value"), ColumnOfChannel(name + "_max", "The highest value"),
         ColumnOfChannel(name + "_std", "The standard deviation of the population")});
  }
  return columns;
}

Value MeanOfChannels(const Call& call) {
  const size_t count = ChosenChannels(call).size();
  Features features = UndefinedFeatures(call.In<Objects>(), 2 * count);
  ForEachChosenChannel(call, [&](size_t place, const Gray16& values, Point corner) {
    for (size_t port = 0; port < 2; ++port) {
      const auto& objects = call.In<Objects>(port);
      for (size_t i = 0; i < objects.list.size(); ++i) {
        int64_t sum = 0;
        for (const Run& run : objects.list[i].runs) {
          for (const uint16_t value : ValuesUnder(run, values, corner)) sum += value;
        }
        RowOf(features, objects, i)[port * count + place] = static_cast<double>(sum) / objects.list[i].area;
      }
    }
  });
  return features;
}

std::vector<Column> ColumnsOfChannelMeans(const Signature& step) {
  std::vector<Column> columns;
  for (const std::string& name : NamesOfChosen(step))
    columns.push_back(ColumnOfChannel(name + "_mean", "The mean in the object"));
  for (const std::string& name : NamesOfChosen(step))
    columns.push_back(ColumnOfChannel(step.input_names[1] + "_" + name + "_mean", "The mean in its ring"));
  return columns;
}

Type CheckedMeans(const Signature& step) {
  if (step.input_types[0].kind != Kind::kLabels || step.input_types[1].kind != Kind::kObjects)
    throw UsageError("it takes the objects, and then their ring");
  return {Kind::kFeatures};
}

}  // namespace

extern const Operation kChannelStats{
    .name = "channel_stats",
    .summary = "Statistics of the slide's channels under each object",
    .inputs = {{"objects", Kind::kObjects}},
    .parameters = {ChannelsParameter()},
    .output = Always(Kind::kFeatures),
    .columns = ColumnsOfChannelStatistics,
    .on_cpu = MeasureChannels,
    .reads_channels = [](const auto& /*has*/) { return true; },
};

extern const Operation kChannelMeans{
    .name = "channel_means",
    .summary = "The mean of the slide's channels in each object and in its ring, from one reading of them",
    .inputs = {{"objects", Kind::kObjects}, {"ring", Kind::kObjects}},
    .parameters = {ChannelsParameter()},
    .output = CheckedMeans,
    .columns = ColumnsOfChannelMeans,
    .on_cpu = MeanOfChannels,
    .reads_channels = [](const auto& /*has*/) { return true; },
};

}  // namespace slidemill
