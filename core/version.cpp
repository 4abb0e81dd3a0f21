#include "core/version.h"

namespace slidemill {

const char* Version() { return SLIDEMILL_VERSION; }

}  // namespace slidemill
