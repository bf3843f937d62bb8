// A CPU-only build has no GPUs.
#include "assay/error.hpp"
#include "device/executor.hpp"
#include "device/gpus.hpp"

namespace assay {

GpuSurvey survey_gpus() {
  return {.why_none = "this build has no CUDA support",
          .remedy = "put nvcc (CUDA Toolkit 12 or 13) on the PATH and rebuild with -Dcuda=enabled"};
}

std::unique_ptr<Executor> make_gpu_executor(int /*index*/) {
  throw MachineError(survey_gpus().why_none);
}

}  // namespace assay
