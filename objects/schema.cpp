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

size_t Schema::Put(Field field) {
  const size_t index = Find(field.name).value_or(fields.size());
  fields.resize(std::max(fields.size(), index + 1));
  fields[index] = std::move(field);
  return index;
}

std::optional<size_t> Schema::FindClass() const {
  if (const std::optional<size_t> shown = Find(shown_class); shown && fields[*shown].type == Field::Type::kClass)
    return shown;
  const auto found = std::ranges::find(fields, Field::Type::kClass, &Field::type);
  if (found == fields.end()) return std::nullopt;
  return found - fields.begin();
}

}  // namespace slidemill
