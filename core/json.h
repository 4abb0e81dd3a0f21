// For the source files that read and write JSON. It is slow to compile, so few headers include it.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include <cmath>
#include "core/named.h"
#include "core/numbers.h"
#include "core/text.h"

template <class T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(ordered_json& json, const std::optional<T>& value) {
    json = value ? ordered_json(*value) : nullptr;
  }
  static void from_json(const ordered_json& json, std::optional<T>& value) {
    value = json.is_null() ? std::nullopt : std::optional(json.get<T>());
  }
};

template <class T>
struct nlohmann::adl_serializer<slidemill::Named<T>> {
  static void to_json(ordered_json& json, const slidemill::Named<T>& values) {
    json = ordered_json::object();
    for (const auto& [name, value] : values) json[name] = value;
  }
  static void from_json(const ordered_json& json, slidemill::Named<T>& values) {
    for (const auto& [name, value] : json.items()) values.emplace_back(name, value.template get<T>());
  }
};

namespace slidemill {

using Json = nlohmann::ordered_json;

// Bytes that are not UTF-8, as a file's name may hold, become replacement characters.
inline std::string Dump(const Json& json, int indent = 2) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + "\n";
}

// The text, with the same replacements.
inline std::string AsUtf8(const std::string& text) { return Json::parse(Dump(text)); }

// Throws for anything but a whole number, where get<T>() would cast a huge real with undefined behaviour.
template <class T>
T Count(const Json& json) {
  return static_cast<T>(json.get_ref<const Json::number_unsigned_t&>());
}

// To six significant digits, or null for NaN.
inline Json Significant(double value) { return ParseNumber(FormatSignificant(value)); }

}  // namespace slidemill
