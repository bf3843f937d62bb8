#include "validate/probes/shrinking.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "validate/probes/probe_sizes.hpp"

namespace assay {
namespace {

// A new size may compile the variant again, and a crash costs a new worker.
constexpr int kMostSizes = 24;
constexpr int kMostCrashes = 2;

class Shrinker {
 public:
  Shrinker(Attempts& attempts, Candidate& candidate, Counterexample found)
      : attempts_(attempts), candidate_(candidate), found_(std::move(found)) {}

  void shrink_sizes(std::vector<std::string> axes) {
    const bool is_about_sizes = !found_.probe.axes.empty();
    // One axis that it is about is at its smallest already.
    if (found_.probe.axes.size() == 1) std::erase(axes, found_.probe.axes[0]);
    const auto take = [&](const std::vector<std::string>& cut, std::int64_t most) {
      Probe probe = found_.probe;
      for (const std::string& axis : cut)
        probe.params[axis] = std::min(probe.params.integer(axis), most);
      if (probe.params == found_.probe.params || ++sizes_ > kMostSizes) return false;
      if (is_about_sizes) probe.text = sizes_text(probe.params, probe.axes);
      // The variant must be right at this size, or it would be blamed for the wrong thing.
      const Probe control{.params = probe.params, .text = sizes_text(probe.params, axes)};
      return (is_about_sizes || is_held(control)) && adopt(probe);
    };
    for (const std::int64_t most : {2, 8, 64}) {
      if (take(axes, most)) break;
    }
    for (const std::string& axis : axes) {
      for (const std::int64_t most : {1, 2, 4, 16, 128, 1024}) {
        if (take({axis}, most)) break;
      }
    }
  }

  // A few elements can then show what took one in a million.
  void sharpen() {
    if (const auto probe = attempts_.prober().harsher(found_.probe)) adopt(*probe);
  }

  void soften() {
    for (bool softer = true; softer;) {
      const std::vector<Probe> probes = attempts_.prober().milder(found_.probe);
      softer = std::ranges::any_of(probes, [&](const Probe& probe) { return adopt(probe); });
    }
  }

  const Counterexample& found() const { return found_; }

 private:
  Finding attempt(const Probe& probe) {
    if (crashes_ >= kMostCrashes) return {};
    Finding finding = attempts_.of(candidate_, probe);
    crashes_ += finding.ended_worker ? 1 : 0;
    return finding;
  }

  bool is_held(const Probe& probe) { return attempt(probe).standing == Standing::kHolds; }

  bool adopt(const Probe& probe) {
    Finding finding = attempt(probe);
    if (finding.standing != Standing::kFails || finding.ended_worker != found_.finding.ended_worker)
      return false;
    if (!probe.fence.only.empty()) finding = found_.finding;
    found_ = {probe, finding};
    return true;
  }

  Attempts& attempts_;
  Candidate& candidate_;
  Counterexample found_;
  int sizes_ = 0;
  int crashes_ = 0;
};

}  // namespace

Counterexample with_buffer_named(Attempts& attempts, Candidate& candidate, Counterexample found) {
  const Fence& fence = found.probe.fence;
  if (fence.side == Fence::Side::kNone || !found.finding.ended_worker ||
      found.finding.status == Status::kTimeout)
    return found;
  const bool at_end = fence.side == Fence::Side::kEnd;
  const auto fault_in = [&](const std::string& name) {
    return Finding{
        Standing::kFails,
        fmt::format("reads or writes {} of {}", at_end ? "past the end" : "before the start", name),
        Status::kWrong, true};
  };
  if (!fence.only.empty()) return {found.probe, fault_in(fence.only)};
  // With a fence that is no buffer's, to see that it takes one at all.
  Probe probe = found.probe;
  probe.fence.only = " ";
  if (attempts.of(candidate, probe).ended_worker) return found;
  for (const std::string& name : candidate.trial->memory().buffer_names()) {
    probe.fence.only = name;
    if (probe.family == Family::kMemory)
      probe.text = fmt::format("{} {} at an unmapped page", name, at_end ? "ends" : "starts");
    if (attempts.of(candidate, probe).ended_worker) return {probe, fault_in(name)};
  }
  return found;
}

Counterexample shrunk(Attempts& attempts, Candidate& candidate, Counterexample found,
                      const std::vector<std::string>& axes) {
  if (found.probe.family == Family::kHuge || found.finding.status == Status::kTimeout) return found;
  Shrinker shrinker(attempts, candidate, std::move(found));
  if (!axes.empty()) {
    shrinker.sharpen();
    shrinker.shrink_sizes(axes);
  }
  shrinker.soften();
  return shrinker.found();
}

}  // namespace assay
