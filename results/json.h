// What several stored files share, as JSON. Reading throws Json::exception.
#pragma once

#include "core/json.h"
#include "objects/schema.h"
#include "objects/transform.h"
#include "ops/figure.h"
#include "pipeline/survey/survey.h"

// A number that is undefined is null.
template <>
struct nlohmann::adl_serializer<slidemill::Figure> {
  static void to_json(ordered_json& json, const slidemill::Figure& figure);
  static void from_json(const ordered_json& json, slidemill::Figure& figure);
};

namespace slidemill {

Json ToJson(const TissueMask& tissue);
// Throws SlideError too.
TissueMask TissueFrom(const Json& json);

Json ToJson(const Transform& transform);
Transform TransformFrom(const Json& json);

Json ToJson(const Origin& origin);
Origin OriginFrom(const Json& json);

Json ToJson(const Schema& schema);
// Gives nothing for a schema that slidemill cannot have made.
std::optional<Schema> SchemaFrom(const Json& json);

}  // namespace slidemill
