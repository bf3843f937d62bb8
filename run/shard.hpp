// --shard: one process's share of a plan.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "run/plan.hpp"

namespace assay {

struct Shard {
  int index = 0;
  int count = 0;                  // 0 if the run is not sharded
  std::optional<int> local_rank;  // among the processes on this machine, where a launcher says
};

// "I/N", or "auto" for what MPI or Slurm put into the environment. Throws InputError.
Shard parse_shard(std::string_view text);

// The same in every shard of one run.
std::string plan_digest(const Plan& plan, std::uint64_t seed);

// Whole workloads, or whole solutions with the baseline. The shares depend on the plan alone, and
// have like costs.
Plan share_of(Plan plan, const Shard& shard);

}  // namespace assay
