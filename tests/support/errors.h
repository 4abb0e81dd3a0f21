#pragma once

#include <gmock/gmock.h>

#include "core/error.h"

namespace slidemill::test {

// What `action` throws as an E, or a text that no test expects.
template <class E = UsageError, class Action>
std::string MessageOf(const Action& action) {
  try {
    action();
  } catch (const E& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

}  // namespace slidemill::test
