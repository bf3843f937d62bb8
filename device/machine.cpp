#include "device/machine.hpp"

#include <omp.h>

#include <array>
#include <ctime>
#include <fstream>

#include "base/build_info.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "device/ceilings.hpp"
#include "device/nvtx.hpp"

namespace assay {
namespace {

std::string cpu_name() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("model name")) return std::string(trim(line.substr(line.find(':') + 1)));
  }
  return "CPU";
}

std::string utc_now() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%FT%TZ", gmtime_r(&now, &parts));
  return text.data();
}

Context describe_build() {
  const BuildInfo& build = build_info();
  Context context{.date = utc_now(),
                  .version = std::string(build.version),
                  .commit = std::string(build.commit),
                  .build_type = std::string(build.build_type),
                  .details = {{"cpp_compiler", std::string(build.cpp_compiler)}}};
  if (!build.cuda_compiler.empty()) {
    context.details["cuda_compiler"] = build.cuda_compiler;
    context.details["cuda_flags"] = build.cuda_flags;
    context.details["gpu_targets"] = build.gpu_targets;
  }
  if (!build.optimised) context.warnings.emplace_back("debug build: the times mean little");
  if (under_tool()) context.warnings.emplace_back("run under a profiler: the times mean little");
  return context;
}

void describe_gpu(const Gpu& gpu, const GpuMonitor& monitor, Context& context) {
  context.device = gpu.name;
  context.details["compute_capability"] =
      fmt::format("{}.{}", gpu.capability / 10, gpu.capability % 10);
  context.details["multiprocessors"] = std::to_string(gpu.multiprocessors);
  context.details["gpu_memory"] = format_bytes(gpu.memory_bytes);
  context.details["gpu_clock"] = fmt::format("{:.0f} MHz", gpu.clock_hz / 1e6);
  context.details["memory_clock"] = fmt::format("{:.0f} MHz", gpu.memory_clock_hz / 1e6);
  if (monitor.available()) context.details["driver"] = monitor.driver_version();
  for (std::string& warning : monitor.warnings()) context.warnings.push_back(std::move(warning));
  if (gpu.watchdog) context.warnings.emplace_back("a display watchdog may stop long kernels");
}

}  // namespace

Machine::Machine(const std::string& device)
    : survey_(device == "cpu" ? GpuSurvey{.why_none = "--device cpu was given"} : survey_gpus()),
      gpu_(choose_gpu(survey_, device)),
      host_(make_host_executor()) {
  if (!gpu_) return;
  gpu_executor_ = make_gpu_executor(gpu_->index);
  monitor_.emplace(gpu_->uuid);
}

Context Machine::describe(bool with_ceilings) const {
  Context context = describe_build();
  context.device = context.cpu = cpu_name();
  context.cpu_threads = omp_get_max_threads();
  if (with_ceilings) context.cpu_ceilings = measure_cpu_ceilings(*host_);
  if (!gpu_ || !monitor_) {
    context.no_gpu_reason = survey_.why_none;
    return context;
  }
  describe_gpu(*gpu_, *monitor_, context);
  context.details["cuda_driver"] = survey_.driver_version;
  context.details["cuda_runtime"] = survey_.runtime_version;
  if (!with_ceilings) return context;
  context.gpu_ceilings = measure_gpu_ceilings(*gpu_executor_);
  constexpr double kSpinS = 10e-6;
  context.details["timer_check"] = fmt::format(
      "a kernel that spins for 10 µs reads the floor plus {:.2f} µs",
      (time_gpu_spin(*gpu_executor_, kSpinS) - context.gpu_ceilings.timer_floor_s) * 1e6);
  return context;
}

}  // namespace assay
