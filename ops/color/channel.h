// For the operations that pick a colour channel by name.
#pragma once

#include "ops/operation.h"

namespace slidemill {

inline Parameter ChannelParameter(std::string name, std::string help) {
  return Choice(std::move(name), std::move(help), {"red", "green", "blue"});
}

inline int ChannelIndex(const Call& call, const std::string& parameter) {
  if (call.args.Is(parameter, "red")) return 0;
  return call.args.Is(parameter, "green") ? 1 : 2;
}

inline const Gray8& ChosenChannel(const Call& call, const std::string& parameter) {
  return call.In<Rgb>().channels[ChannelIndex(call, parameter)];
}

}  // namespace slidemill
