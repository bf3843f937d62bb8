#include "core/prober.hpp"

#include "base/format.hpp"

namespace assay {

std::string scaling_by(int power) {
  return fmt::format(R"({{"name":"scaled","power":{}}})", power);
}

std::string heavy_end_at(std::int64_t extent) {
  return fmt::format(R"({{"name":"heavy end","extent":{}}})", extent);
}

}  // namespace assay
