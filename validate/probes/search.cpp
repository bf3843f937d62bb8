#include "validate/probes/search.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/text.hpp"
#include "validate/fence.hpp"
#include "validate/probes/kept_answers.hpp"
#include "validate/probes/probe_file.hpp"
#include "validate/probes/probe_sizes.hpp"
#include "validate/probes/telling.hpp"

namespace assay {
namespace {

constexpr double kLongestProbeS = 20;
constexpr const char* kOnlyApart = "a fault would end this process, so that is left to the command";

std::vector<Probe> memory_probes(const Params& params) {
  const auto fenced = [&](Fence::Side side, const char* text) {
    return Probe{.family = Family::kMemory,
                 .params = params,
                 .fence = {side, "", kTightAlignment},
                 .text = text};
  };
  return {{.family = Family::kMemory,
           .params = params,
           .manner = kGuardedManner,
           .text = "what it allocates is guarded and poisoned"},
          fenced(Fence::Side::kEnd, "each buffer ends at an unmapped page"),
          fenced(Fence::Side::kStart, "each buffer starts at an unmapped page")};
}

bool concerns(const Probe& probe, const RegisteredVariant& variant) {
  return variant.is_python || probe.manner.empty() || probe.family == Family::kSizes ||
         probe.family == Family::kEmpty;
}

bool is_depth_of(Family family, Probing::Depth depth) {
  return depth == Probing::Depth::kAll || family == Family::kMemory || family == Family::kValues;
}

bool takes_other_sizes(const Candidate* candidate) {
  return excuse_for(Family::kSizes, candidate->variant->assumes).empty();
}

FamilyResult& entry_for(Candidate& candidate, Family family) {
  return candidate.result.probes[family_name(family)];
}

}  // namespace

const std::vector<std::string>& Search::axes() {
  const Assignment& assignment = examination_.assignment();
  if (!axes_) {
    examination_.witness().begins(
        in_problem(*examination_.workload().problem, Activity::kProbing, "choosing sizes"));
    axes_ = assignment.input.empty() ? free_sizes(examination_.workload(), assignment.given)
                                     : std::vector<std::string>();
  }
  return *axes_;
}

std::optional<std::vector<Probe>> Search::probes_of(Family family,
                                                    const std::vector<std::string>& axes) {
  const Workload& given = examination_.workload();
  const Prober& prober = attempts_.prober();
  examination_.witness().begins(in_problem(*given.problem, Activity::kProbing, "choosing probes"));
  if (family == Family::kMemory) return memory_probes(given.params);
  if (family == Family::kSizes) return size_probes(given, axes, prober);
  auto probes = prober.list(given, family, axes);
  if (probes && family == Family::kEmpty)
    std::ranges::move(empty_axis_probes(given, axes, prober), std::back_inserter(*probes));
  return probes;
}

// What a probe brings with it, but is not about, must not fail a variant.
Finding Search::tried(Candidate& candidate, Probe& probe) {
  if (!probe.obstacle.empty()) return {Standing::kNotTried, probe.obstacle};
  if (need_alignment_.contains(&candidate)) probe.fence.alignment = kUsualAlignment;
  if (!candidate.variant->is_python) probe.manner.clear();
  if (examination_.assignment().probing.must_survive && probe.fence.side != Fence::Side::kNone) {
    if (probe.family == Family::kMemory) return {Standing::kNotTried, kOnlyApart};
    probe.fence = {};
  }
  // A fault in the values is not one in the sizes too.
  const auto values = candidate.result.probes.find(family_name(Family::kValues));
  if (!probe.axes.empty() && values != candidate.result.probes.end() &&
      values->second.standing == Standing::kFails)
    probe.change.clear();
  Finding finding = attempts_.of(candidate, probe);
  if (finding.standing != Standing::kFails && finding.standing != Standing::kRefuses)
    return finding;
  if (probe.manner == kGuardedManner && finding.status == Status::kCrashed &&
      !finding.ended_worker) {
    probe.manner.clear();  // a guarded array cannot be resized
    return attempts_.of(candidate, probe);
  }
  if (probe.fence.side != Fence::Side::kEnd || probe.fence.alignment == kUsualAlignment)
    return finding;
  Probe open = probe;
  open.fence.is_open = true;
  if (attempts_.of(candidate, open).standing == Standing::kHolds) return finding;
  probe.fence.alignment = kUsualAlignment;
  Finding aligned = attempts_.of(candidate, probe);
  if (aligned.standing == Standing::kHolds) need_alignment_.insert(&candidate);
  return aligned;
}

void Search::record(Candidate& candidate, const Probe& probe, const Finding& finding) {
  FamilyResult& entry = entry_for(candidate, probe.family);
  const std::string note = fmt::format("{}, where {}", headline_of(finding.reason), probe.text);
  if (finding.standing == Standing::kFails) {
    entry = {Standing::kFails, entry.held, entry.refused, note};
    Counterexample& told =
        failures_.try_emplace(&candidate, Counterexample{probe, finding}).first->second;
    // An exception at least tells the caller.
    const bool has_only_raised =
        told.finding.status == Status::kCrashed && !told.finding.ended_worker;
    if (has_only_raised && finding.status == Status::kWrong) told = {probe, finding};
  } else if (finding.standing == Standing::kRefuses) {
    if (entry.refused++ == 0) entry.note = note;
    entry.standing = Standing::kRefuses;
  } else if (finding.standing == Standing::kNotTried) {
    if (entry.note.empty()) entry.note = finding.reason;
  } else if (probe.family != Family::kHuge || probe.growth > 0) {  // and not its rehearsal
    ++entry.held;
    if (entry.standing == Standing::kNotTried) entry.standing = Standing::kHolds;
  }
}

void Search::try_probes(const std::vector<Probe>& probes, std::vector<Candidate*> candidates) {
  std::map<const Candidate*, Finding> last;
  for (const Probe& listed : probes) {
    std::erase_if(candidates, [&](Candidate* candidate) {
      const RegisteredVariant& variant = *candidate->variant;
      const bool resizes = listed.params != examination_.workload().params;
      if (!concerns(listed, variant) || (resizes && !takes_other_sizes(candidate))) return false;
      Finding& finding = last[candidate];
      const bool is_second =
          listed.growth > 0 || (listed.family == Family::kSizes && !listed.change.empty());
      if (is_second && finding.standing != Standing::kHolds) return false;
      Probe probe = listed;
      finding =
          finding.pace_s * probe.growth > kLongestProbeS
              ? Finding{Standing::kNotTried, fmt::format("it would take over {} s", kLongestProbeS)}
              : tried(*candidate, probe);
      record(*candidate, probe, finding);
      return finding.standing == Standing::kFails;
    });
  }
}

void Search::try_family(Family family, std::vector<Candidate*> candidates) {
  std::erase_if(candidates, [&](Candidate* candidate) {
    const std::string_view excuse = excuse_for(family, candidate->variant->assumes);
    if (!excuse.empty())
      entry_for(*candidate, family) = {Standing::kAssumes, 0, 0, std::string(excuse)};
    return !excuse.empty();
  });
  if (candidates.empty() || !is_depth_of(family, examination_.assignment().probing.depth)) return;
  if (family == Family::kSizes && lists_its_sizes(*examination_.workload().problem)) return;
  if (family == Family::kHuge && examination_.assignment().probing.must_survive) {
    for (Candidate* candidate : candidates) entry_for(*candidate, family).note = kOnlyApart;
    return;
  }
  const bool resizes =
      (family == Family::kSizes || family == Family::kEmpty || family == Family::kHuge) &&
      std::ranges::any_of(candidates, takes_other_sizes);
  std::optional<std::vector<Probe>> probes;
  std::string obstacle;
  try {
    probes = probes_of(family, resizes ? axes() : std::vector<std::string>());
  } catch (const OutOfMemory& error) {
    probes.emplace();
    obstacle = fmt::format("out of memory: {}", error.what());
  } catch (const std::runtime_error& error) {
    probes.emplace();
    obstacle = "no probe could be chosen: " + headline_of(error.what());
  }
  if (!probes) return;
  if (family == Family::kHuge && probes->empty() && obstacle.empty())
    obstacle = "no size that may change has slices that are independent";
  for (Candidate* candidate : candidates) {
    if (family == Family::kValues && probes->empty() && obstacle.empty()) {
      entry_for(*candidate, family) = {Standing::kAssumes, 0, 0, "no input may vary"};
    } else if (!obstacle.empty()) {
      entry_for(*candidate, family).note = obstacle;
    }
  }
  try_probes(*probes, candidates);
}

void Search::explain(Candidate& candidate) {
  Counterexample found = with_buffer_named(attempts_, candidate, failures_.at(&candidate));
  if (examination_.assignment().probing.only.empty()) {
    found = shrunk(attempts_, candidate, found,
                   takes_other_sizes(&candidate) ? axes() : std::vector<std::string>());
  }
  tell_failure(attempts_, candidate, found);
}

void Search::probe_and_report(std::span<Candidate> candidates) {
  const Probing& probing = examination_.assignment().probing;
  std::vector<Candidate*> passing;
  for (Candidate& candidate : candidates) {
    if (!candidate.passing() || probing.depth == Probing::Depth::kNone) continue;
    if (candidate.result.timed()) check_for_kept_answers(attempts_, candidate);
    if (candidate.passing() && examination_.answers_for(candidate)) passing.push_back(&candidate);
  }
  if (probing.only.empty()) {
    for (std::size_t i = 0; i < kFamilyNames.size(); ++i)
      try_family(static_cast<Family>(i), passing);
  } else {
    for (Candidate* candidate : passing) {
      Probe probe = probe_from_json(probing.only);  // trying it fits it to the variant
      record(*candidate, probe, tried(*candidate, probe));
    }
  }

  for (Candidate& candidate : candidates) {
    if (!failures_.contains(&candidate)) examination_.report(candidate);
  }
  for (Candidate& candidate : candidates) {
    if (!failures_.contains(&candidate)) continue;
    explain(candidate);
    examination_.report(candidate);
  }
}

}  // namespace assay
