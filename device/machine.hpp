// The devices that a worker runs on, and their description for the results.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "device/executor.hpp"
#include "device/gpu_monitor.hpp"
#include "device/gpus.hpp"
#include "results/results.hpp"

namespace assay {

class Machine {
 public:
  // `device` is the value of --device. Throws MachineError if the GPU is absent or unusable.
  explicit Machine(const std::string& device);

  Executors executors() const { return {host_.get(), gpu_executor_.get()}; }
  const GpuMonitor* monitor() const { return monitor_ ? &*monitor_ : nullptr; }

  // Everything in a Context that does not come from the command line.
  Context describe(bool with_ceilings) const;

 private:
  GpuSurvey survey_;
  std::optional<Gpu> gpu_;
  std::optional<GpuMonitor> monitor_;
  std::unique_ptr<Executor> host_;
  std::unique_ptr<Executor> gpu_executor_;
};

}  // namespace assay
