#include "run/shard.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <map>
#include <numeric>

#include "assay/error.hpp"
#include "base/digest.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "run/turns.hpp"

namespace assay {
namespace {

constexpr int kMaxShards = 100'000;

struct Launcher {
  const char* rank;
  const char* size;
  const char* local_rank;
};

// MPI's come first: inside a Slurm allocation, its ranks inherit one and the same SLURM_PROCID.
constexpr Launcher kLaunchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_LOCAL_RANK"},
    {"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID"},
    {"SLURM_PROCID", "SLURM_NTASKS", "SLURM_LOCALID"}};

std::optional<int> whole_number(std::string_view text) {
  int value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool valid = error == std::errc{} && end == text.data() + text.size() && value >= 0;
  return valid ? std::optional(value) : std::nullopt;
}

Shard checked_shard(std::string_view index, std::string_view count, std::string_view source) {
  const Shard shard{whole_number(index).value_or(-1), whole_number(count).value_or(0)};
  if (shard.index >= 0 && shard.index < shard.count && shard.count <= kMaxShards) return shard;
  throw InputError(fmt::format("{} must be I/N with I from 0 to N-1 and N at most {}, not '{}/{}'",
                               source, kMaxShards, excerpt(index), excerpt(count)));
}

Shard shard_from_launcher() {
  for (const Launcher& launcher : kLaunchers) {
    const char* rank = std::getenv(launcher.rank);
    const char* size = std::getenv(launcher.size);
    if (rank == nullptr || size == nullptr) continue;
    Shard shard = checked_shard(rank, size, fmt::format("{}/{}", launcher.rank, launcher.size));
    for (const char* name : {launcher.local_rank, "SLURM_LOCALID"}) {
      if (const char* local = std::getenv(name); local != nullptr && !shard.local_rank) {
        shard.local_rank = whole_number(local);
      }
    }
    return shard;
  }
  throw InputError(
      "--shard auto found no rank in the environment. Start assay with srun or mpirun, or pass "
      "--shard I/N");
}

// A problem with a solution for each shard is split by those, so that each is compiled only once.
// All time the baseline, whose cases then count as repeats. Takes such problems out of `plan`.
Plan take_share_of_solutions(Plan& plan, const Shard& shard) {
  std::map<std::string, std::map<std::string, int>> owners;  // by problem and solution
  for (const CaseResult& one : cases_of(plan)) {
    if (!runs_apart(one)) continue;
    auto& known = owners[one.problem];
    known.try_emplace(one.variant, std::ssize(known) % shard.count);
  }
  std::erase_if(owners, [&](const auto& one) { return std::ssize(one.second) < shard.count; });
  Plan share = plan;
  std::erase_if(plan, [&](const PlannedWorkload& one) { return owners.contains(one.problem); });
  drop_cases(share, [&](const CaseResult& one) {
    if (!owners.contains(one.problem)) return true;
    if (one.variant == one.baseline) return false;
    return shard.index != (runs_apart(one) ? owners[one.problem][one.variant] : 0);
  });
  return share;
}

}  // namespace

Shard parse_shard(std::string_view text) {
  if (text == "auto") return shard_from_launcher();
  const std::size_t slash = std::min(text.find('/'), text.size());
  return checked_shard(text.substr(0, slash), text.substr(std::min(slash + 1, text.size())),
                       "--shard");
}

std::string plan_digest(const Plan& plan, std::uint64_t seed) {
  Digest digest;
  digest.add(std::to_string(seed));
  for (const CaseResult& one : cases_of(plan)) digest.add(one.input_digest).add(one.id);
  return digest.hex();
}

// The costliest workload that is left goes to the shard that has least.
Plan share_of(Plan plan, const Shard& shard) {
  if (shard.count == 0) return plan;
  Plan share = take_share_of_solutions(plan, shard);
  std::vector<double> costs(plan.size());
  std::ranges::transform(plan, costs.begin(), cost_of);
  std::vector<std::size_t> order(plan.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t i) { return std::pair(-costs[i], i); });
  std::vector<double> loads(std::min<std::size_t>(shard.count, plan.size()));
  std::vector<bool> ours(plan.size());
  for (const std::size_t i : order) {
    const auto lightest = std::ranges::min_element(loads);
    *lightest += costs[i];
    ours[i] = lightest - loads.begin() == shard.index;
  }
  for (std::size_t i = 0; i < plan.size(); ++i) {
    if (ours[i]) share.push_back(plan[i]);
  }
  return share;
}

}  // namespace assay
