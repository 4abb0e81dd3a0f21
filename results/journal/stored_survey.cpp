#include "results/journal/stored_survey.h"

#include "core/bytes.h"
#include "core/error.h"
#include "results/journal/raw_image.h"
#include "results/json.h"

namespace slidemill {

#define SLIDEMILL_STORES(Type, ...)                                                                                   \
  static void to_json(Json& json, const Type& value) {                                                                \
    const auto& [__VA_ARGS__] = value;                                                                                \
    json = std::tie(__VA_ARGS__);                                                                                     \
  }                                                                                                                   \
  static void from_json(const Json& json, std::type_identity_t<Type>& value) {                                        \
    auto& [__VA_ARGS__] = value;                                                                                      \
    std::apply([&, i = 0](auto&... members) mutable { (json.at(i++).get_to(members), ...); }, std::tie(__VA_ARGS__)); \
  }

// Each as the list of its members.
SLIDEMILL_STORES(Point, x, y)
SLIDEMILL_STORES(Rect, x0, y0, x1, y1)
SLIDEMILL_STORES(PixelSums, area, twice_x, twice_y)
SLIDEMILL_STORES(LargeLabel, id, anchor, box, sums)
SLIDEMILL_STORES(LabelChanges, is_split, offset)
SLIDEMILL_STORES(SurveyedRegion, name, class_name, pixels, tissue_pixels)

namespace {

// Stores the size, and then its three planes.
void StoreThumbnail(const Rgb& thumbnail, const SlideFolder& folder) {
  std::string bytes(BytesOf(thumbnail.size()));
  AppendRawImage(thumbnail, bytes);
  PublishFile(ThumbnailFile(folder), bytes, DraftFile::Safety::kAtomic);
}

Json ToJson(const Survey& survey) {
  return {{"origin", slidemill::ToJson(survey.origin)},
          {"outputs", survey.outputs},
          {"skip_damaged", survey.skip_damaged},
          {"width", survey.scale.level0.width},
          {"height", survey.scale.level0.height},
          {"factor", survey.scale.factor},
          {"mpp", survey.scale.level0_mpp},
          {"mpp_source", survey.mpp_source},
          {"bounds_x", survey.bounds_origin.x},
          {"bounds_y", survey.bounds_origin.y},
          {"tile_size", survey.tile_size},
          {"tissue_pixels", survey.tissue_pixels},
          {"mark_pixels", survey.mark_pixels},
          {"canvas", survey.canvas ? slidemill::ToJson(*survey.canvas) : Json()},
          {"estimates", survey.estimates},
          {"warnings", survey.warnings},
          {"truncated", survey.truncated},
          {"tissue", slidemill::ToJson(survey.tissue)},
          {"regions", survey.regions},
          {"cores", survey.cores},
          {"large_labels", survey.large_labels},
          {"label_changes", survey.label_changes},
          {"crops", survey.crops},
          {"stain", survey.stain},
          {"blurred_share", survey.blurred_share},
          {"channels", survey.channels},
          {"joins", survey.joins}};
}

// Format 1 has numbers in place of the words.
std::vector<std::string> OutputsFrom(const Json& json) {
  const Json words_by_number{"table", "geojson", "labels", "image"};
  std::vector<std::string> words;
  for (const Json& output : json)
    words.push_back(output.is_string() ? output : words_by_number.at(Count<size_t>(output)));
  return words;
}

// What is read with a fallback may be absent.
Survey SurveyFrom(const Json& json) {
  return {
      .origin = OriginFrom(json.at("origin")),
      .outputs = OutputsFrom(json.at("outputs")),
      .skip_damaged = json.at("skip_damaged"),
      .joins = json.value("joins", false),
      .scale = {{json.at("width"), json.at("height")}, json.at("factor"), json.at("mpp").get<std::optional<double>>()},
      .mpp_source = json.at("mpp_source"),
      .bounds_origin = {json.at("bounds_x"), json.at("bounds_y")},
      .tile_size = json.at("tile_size"),
      .tissue = TissueFrom(json.at("tissue")),
      .tissue_pixels = json.at("tissue_pixels"),
      .mark_pixels = json.at("mark_pixels"),
      .canvas = json.value("canvas", Json()).is_null() ? std::nullopt : std::optional(TissueFrom(json.at("canvas"))),
      .estimates = json.at("estimates"),
      .warnings = json.at("warnings"),
      .truncated = json.at("truncated"),
      .regions = json.value("regions", std::vector<SurveyedRegion>()),
      .cores = json.value("cores", decltype(Survey::cores)()),
      .large_labels = json.value("large_labels", std::vector<LargeLabel>()),
      .label_changes = json.value("label_changes", LabelChanges()),
      .crops = json.value("crops", std::vector<Rect>()),
      .stain = json.value("stain", ""),
      .blurred_share = json.value("blurred_share", std::optional<double>()),
      .channels = json.value("channels", std::vector<std::string>())};
}

}  // namespace

Path SurveyFile(const SlideFolder& folder) { return folder.Journal() / "survey.json"; }

Path ThumbnailFile(const SlideFolder& folder) { return folder.Journal() / "thumbnail"; }

// The survey's hash is both its checksum and the stamp on its tiles' records. Losing it costs only time,
// so it need not wait for the disk.
StoredSurvey StoreSurvey(Survey survey, const SlideFolder& folder) {
  const Json body = ToJson(survey);
  const uint64_t stamp = Hash(Dump(body, -1));
  MakeFolder(folder.Journal());
  if (survey.thumbnail.size().Area() > 0) StoreThumbnail(std::exchange(survey.thumbnail, {}), folder);
  PublishFile(SurveyFile(folder), Dump({{"version", kJournalVersion}, {"stamp", stamp}, {"survey", body}}, -1),
              DraftFile::Safety::kAtomic);
  return {std::move(survey), {folder.Journal(), stamp}};
}

std::optional<StoredSurvey> LoadSurvey(const SlideFolder& folder) {
  const std::optional<std::string> text = ReadIfPresent(SurveyFile(folder));
  if (!text) return std::nullopt;
  try {
    const Json json = Json::parse(*text);
    if (json.at("version") > kJournalVersion) {
      throw SlideError("{} was written by a later version of slidemill; go on with that one",
                       SurveyFile(folder).string());
    }
    const auto stamp = Count<uint64_t>(json.at("stamp"));
    if (Hash(Dump(json.at("survey"), -1)) != stamp) return std::nullopt;
    return StoredSurvey{SurveyFrom(json.at("survey")), {folder.Journal(), stamp}};
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

std::optional<Rgb> LoadThumbnail(const SlideFolder& folder) {
  const std::string file = ReadIfPresent(ThumbnailFile(folder)).value_or("");
  std::string_view bytes = file;
  Size size;
  if (bytes.size() > sizeof size) TakeBytes(bytes, size);
  if (size.width < 1 || size.height < 1 || size.Area() != std::ssize(bytes) / 3) return std::nullopt;
  return RawImageFrom(bytes, size);
}

}  // namespace slidemill
