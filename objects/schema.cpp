#include "objects/schema.h"

#include "core/error.h"
#include "core/text.h"

namespace slidemill {

std::optional<size_t> Schema::Find(std::string_view field_name) const {
  const auto found = std::ranges::find(fields, field_name, &Field::name);
  if (found == fields.end()) return std::nullopt;
  return found - fields.begin();
}

size_t Schema::Require(std::string_view field_name) const {
  if (const std::optional<size_t> found = Find(field_name)) return *found;
  std::vector<std::string> names;
  for (const Field& field : fields) names.push_back(field.name);
  throw UsageError("the objects have no column \"{}\"; {}", field_name, Suggest(field_name, names));
}

std::optional<size_t> Schema::FindClass() const {
  const auto found = std::ranges::find(fields, Field::Type::kClass, &Field::type);
  if (found == fields.end()) return std::nullopt;
  return found - fields.begin();
}

}  // namespace slidemill
