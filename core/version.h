#pragma once

namespace slidemill {

// Such as "0.1.0".
const char* Version();

}  // namespace slidemill
