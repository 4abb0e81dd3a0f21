// For the operations that pick a colour channel by name.
#pragma once

#include "ops/operation.h"

namespace slidemill {

inline Parameter ChannelParameter(std::string name, std::string help) {
  return Choice(std::move(name), std::move(help), {"red", "green", "blue"});
}

inline const Gray8& ChosenChannel(const Call& call, const std::string& parameter) {
  const auto& [red, green, blue] = call.In<Rgb>().channels;
  if (call.args.Is(parameter, "red")) return red;
  return call.args.Is(parameter, "green") ? green : blue;
}

}  // namespace slidemill
