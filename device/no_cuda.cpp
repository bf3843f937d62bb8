// A CPU-only build has no GPUs.
#include "assay/error.hpp"
#include "base/build_info.hpp"
#include "device/executor.hpp"
#include "device/gpu_memory.hpp"
#include "device/gpus.hpp"

namespace assay {
namespace {

[[noreturn]] void lack_cuda() { throw MachineError(survey_gpus().why_none); }

}  // namespace

GpuSurvey survey_gpus() {
  if (build_info().is_prebuilt) {
    return {.why_none = "no runtime of CUDA 12 or 13 was found",
            .remedy = "install PyTorch for CUDA, or pip install 'cuda-toolkit[cudart,cupti]'"};
  }
  return {.why_none = "this build has no CUDA support",
          .remedy = "put nvcc (CUDA Toolkit 12 or 13) on the PATH and rebuild with -Dcuda=enabled"};
}

std::unique_ptr<Executor> make_gpu_executor(int /*index*/) { lack_cuda(); }
Block gpu_allocate(std::int64_t /*bytes*/) { lack_cuda(); }
void gpu_copy(void* /*target*/, const void* /*source*/, std::int64_t /*bytes*/) { lack_cuda(); }
std::uint64_t gpu_digest(Region /*region*/) { lack_cuda(); }
std::int64_t gpu_count_filled(Region /*region*/, int /*element_bytes*/, std::uint8_t /*byte*/) {
  lack_cuda();
}

}  // namespace assay
