// Measures the slide's channels one after the other, so that memory does not grow with their number.
#include <bit>
#include <cmath>
#include <numeric>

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

template <class T>
std::span<const T> ValuesUnder(const Run& run, const Plane<T>& values, Point corner) {
  return {values.Row(run.y - corner.y) + run.x0 - corner.x, static_cast<size_t>(run.length())};
}

// Calls use(plane) with the channel's own values in an area.
template <class Use>
void WithChannel(const Frame& frame, int channel, double factor, const Rect& area, const Use& use) {
  frame.read_reals ? use(frame.read_reals(channel, factor, area)) : use(frame.read_channel(channel, factor, area));
}

// The value that has `rank` others below it, found by halving. Counting has no branches, and so is faster than sorting.
template <class T>
T ValueOfRank(std::span<const T> samples, uint32_t rank, T least, T most) {
  while (least < most) {
    const T middle = std::midpoint(least, most);
    uint32_t at_most = 0;
    for (const T sample : samples) at_most += sample <= middle ? 1 : 0;
    least = at_most > rank ? least : middle + 1;
    most = at_most > rank ? middle : most;
  }
  return least;
}

// Whole numbers that are in the order of the reals whose bits they are made from. This is its own inverse.
int32_t InOrder(int32_t bits) { return bits ^ (bits >> 31 & INT32_MAX); }

// What is no finite number is left out. An object's pixels have one order in any tile, and so its sums are the same.
void WriteChannelStatistics(std::vector<float>& samples, double* cells) {
  std::erase_if(samples, [](float sample) { return !std::isfinite(sample); });
  if (samples.empty()) return;
  const auto count = static_cast<uint32_t>(samples.size());
  const double mean =
      std::reduce(samples.begin(), samples.end(), 0.0, [](double a, double b) { return a + b; }) / count;
  const double squares = std::transform_reduce(samples.begin(), samples.end(), 0.0, std::plus(),
                                               [mean](double sample) { return (sample - mean) * (sample - mean); });
  thread_local std::vector<int32_t> keys;
  keys.resize(count);
  std::ranges::transform(samples, keys.begin(), [](float sample) { return InOrder(std::bit_cast<int32_t>(sample)); });
  int32_t least = INT32_MAX;
  int32_t most = INT32_MIN;
  for (const int32_t key : keys) {
    least = std::min(least, key);
    most = std::max(most, key);
  }
  const auto upper = ValueOfRank<int32_t>(keys, count / 2, least, most);
  uint32_t below = 0;
  int32_t next_lower = least;
  for (const int32_t key : keys) {
    below += key < upper ? 1 : 0;
    next_lower = std::max(next_lower, key < upper ? key : least);
  }
  const auto real = [](int32_t key) -> double { return std::bit_cast<float>(InOrder(key)); };
  const double median = (real(below > (count - 1) / 2 ? next_lower : upper) + real(upper)) / 2;
  std::ranges::copy(std::array{mean, median, real(least), real(most), std::sqrt(squares / count)}, cells);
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
  const auto upper = ValueOfRank(samples, count / 2, least, most);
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
  const std::vector<int> channels = ChosenChannels(call);
  Features features = UndefinedFeatures(objects, kChannelStatistics * channels.size());
  if (objects.list.empty()) return features;
  Rect area = objects.list[0].box;
  for (const Object& object : objects.list) area = area.Union(object.box);
  for (size_t place = 0; place < channels.size(); ++place) {
    const auto measure = [&]<class T>(const Plane<T>& values) {
      ParallelFor(static_cast<int>(objects.list.size()), 256, [&](int first, int last) {
        std::vector<T> samples;
        for (int i = first; i < last; ++i) {
          samples.resize(objects.list[i].area);
          auto next = samples.begin();
          for (const Run& run : objects.list[i].runs)
            next = std::ranges::copy(ValuesUnder(run, values, area.origin()), next).out;
          WriteChannelStatistics(samples, RowOf(features, objects, i) + kChannelStatistics * place);
        }
      });
    };
    WithChannel(call.frame, channels[place], call.frame.scale.factor, area.Moved(call.frame.window.origin()), measure);
  }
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

// The pixels of level 0 whose centres lie in an object. Where there are none, as in an enlarged image, the nearest to
// its first pixel stands for them.
void AddRunsAtLevel0(const Object& object, uint32_t label, const Frame& frame, std::vector<Run>& runs) {
  const Scale& scale = frame.scale;
  const auto first_from = [&](int edge) { return static_cast<int>(std::ceil(edge * scale.factor - 0.5)); };
  const size_t before = runs.size();
  for (const Run& run : object.runs) {
    const Rect own = run.box().Moved(frame.window.origin());
    const Rect area = Rect{first_from(own.x0), first_from(own.y0), first_from(own.x1), first_from(own.y1)}.Intersection(
        Rect::Of(scale.level0));
    for (int y = area.y0; y < area.y1 && !area.empty(); ++y) runs.push_back({y, area.x0, area.x1, label});
  }
  if (runs.size() > before) return;
  const Point anchor = object.anchor() + frame.window.origin();
  const int x = std::min(static_cast<int>((anchor.x + 0.5) * scale.factor), scale.level0.width - 1);
  runs.push_back(
      {std::min(static_cast<int>((anchor.y + 0.5) * scale.factor), scale.level0.height - 1), x, x + 1, label});
}

// Of the finite numbers. The sum of whole ones is exact.
struct Mean {
  void Add(std::span<const uint16_t> values) {
    sum += static_cast<double>(std::accumulate(values.begin(), values.end(), int64_t{0}));
    count += static_cast<double>(values.size());
  }
  void Add(std::span<const float> values) {
    for (const float value : values) {
      sum += std::isfinite(value) ? value : 0;
      count += std::isfinite(value) ? 1 : 0;
    }
  }

  double sum = 0;
  double count = 0;
};

// Level 0 is read in bands of rows, since it may be much finer than the analysis.
Value MeanOfChannels(const Call& call) {
  constexpr int kRowsOfBand = 1024;
  const std::vector<int> channels = ChosenChannels(call);
  const size_t objects = call.In<Objects>().list.size();
  std::map<int, std::vector<Run>> bands;  // A run's label is twice its row in the table, plus one in a ring.
  std::vector<Run> runs;
  for (uint32_t port = 0; port < 2; ++port) {
    const auto& parts = call.In<Objects>(port);
    for (uint32_t i = 0; i < parts.list.size(); ++i, runs.clear()) {
      AddRunsAtLevel0(parts.list[i], 2 * (parts.owners ? parts.list[i].runs[0].label : i) + port, call.frame, runs);
      for (const Run& run : runs) bands[run.y / kRowsOfBand].push_back(run);
    }
  }
  std::vector<Mean> means(2 * objects * channels.size());
  for (const auto& [number, band] : bands) {
    Rect area = band[0].box();
    for (const Run& run : band) area = area.Union(run.box());
    for (size_t place = 0; place < channels.size(); ++place) {
      WithChannel(call.frame, channels[place], 1, area, [&, &runs = band](const auto& values) {
        for (const Run& run : runs)
          means[run.label * channels.size() + place].Add(ValuesUnder(run, values, area.origin()));
      });
    }
  }
  Features features = UndefinedFeatures(call.In<Objects>(), 2 * channels.size());
  for (size_t cell = 0; cell < means.size(); ++cell) {
    if (means[cell].count > 0) features.cells[cell] = means[cell].sum / means[cell].count;
  }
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
    .summary = "The mean of the slide's channels in each object and in its ring, over the file's own pixels",
    .inputs = {{"objects", Kind::kObjects}, {"ring", Kind::kObjects}},
    .parameters = {ChannelsParameter()},
    .version = 2,
    .output = CheckedMeans,
    .columns = ColumnsOfChannelMeans,
    .on_cpu = MeanOfChannels,
    .reads_channels = [](const auto& /*has*/) { return true; },
};

}  // namespace slidemill
