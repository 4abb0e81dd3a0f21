#include "results/transform_file.h"

#include "results/json.h"

namespace slidemill {
namespace {

constexpr const char* kTransformKey = "slidemill_transform";
constexpr int kTransformVersion = 1;

}  // namespace

std::string EncodeTransform(const StoredTransform& transform) {
  Json json{{kTransformKey, kTransformVersion},
            {"reference", transform.reference},
            {"error_um", Significant(transform.error_um)},
            {"message", transform.message},
            {"inputs", transform.inputs}};
  json.update(ToJson(transform.map));
  return Dump(json, -1);
}

StoredTransform LoadTransform(const Path& path) try {
  const std::optional<std::string> text = ReadIfPresent(path);
  if (!text)
    throw SlideError("{} is missing; if `register` could not align the slide, registration.csv tells why",
                     path.string());
  const Json json = Json::parse(*text);
  if (json.at(kTransformKey) > kTransformVersion)
    throw SlideError("{} was written by a later version of slidemill; read it with that one", path.string());
  return {TransformFrom(json), json.at("reference"), json.at("error_um"), json.at("message"), json.at("inputs")};
} catch (const Json::exception&) {
  throw SlideError("{} is damaged; remove it, and run `slidemill register` again", path.string());
}

}  // namespace slidemill
