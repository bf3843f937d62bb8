// fmt::format and fmt::print, from the lightest header that has them in the installed version.
#pragma once

#include <fmt/core.h>  // IWYU pragma: export

#if FMT_VERSION >= 110000
#include <fmt/format.h>  // IWYU pragma: export
#endif
