// Doing the parent's jobs.
#pragma once

#include <optional>

#include "base/host_memory.hpp"
#include "device/machine.hpp"
#include "worker/channel.hpp"

namespace assay {

class Worker {
 public:
  explicit Worker(const Channel& channel);

  // Sends the job's answers, but not the Done that follows them.
  void perform(const Job& job);

 private:
  void perform_on_device(const Job& job);
  void check(const Job& job) const;
  void load_solution(const Job& job, Executors executors) const;
  void launch_for_profiler(const Job& job, Executors executors) const;

  MemoryReuse reuse_;  // from one workload to the next
  const Channel& channel_;
  Witness witness_;
  std::optional<Machine> machine_;  // from the first job that needs one
};

}  // namespace assay
