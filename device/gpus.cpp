#include "device/gpus.hpp"

#include <algorithm>

#include "assay/error.hpp"
#include "base/format.hpp"
#include "base/text.hpp"

namespace assay {

std::optional<Gpu> choose_gpu(const GpuSurvey& survey, std::string_view device) {
  if (device.starts_with(kLocalRank)) {
    if (survey.gpus.empty()) return std::nullopt;
    return survey
        .gpus[std::stoul(std::string(device.substr(kLocalRank.size()))) % survey.gpus.size()];
  }
  if (device == "cpu" || (device.empty() && survey.gpus.empty())) return std::nullopt;
  if (device.empty()) return *std::ranges::max_element(survey.gpus, {}, &Gpu::capability);
  for (const Gpu& gpu : survey.gpus) {
    if (std::to_string(gpu.index) == device) return gpu;
  }
  throw MachineError(fmt::format(
      "there is no GPU {}: {}", device,
      survey.gpus.empty() ? survey.why_none
                          : counted(std::ssize(survey.gpus), "GPU") + " found, numbered from 0"));
}

}  // namespace assay
