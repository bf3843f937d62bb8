#include "validate/probes/kept_answers.hpp"

#include <utility>

#include "base/format.hpp"
#include "base/text.hpp"

namespace assay {
namespace {

// Noise does not slow the same one of two launches on all but one of so many.
constexpr int kNewInputs = 12;
constexpr double kGateTimeoutS = 0.05;

bool is_much_slower(double first_s, double again_s, const CaseResult& result) {
  return result.on_gpu && result.gated ? first_s > 1.25 * again_s + 2e-6
                                       : first_s > 1.5 * again_s + 30e-6;
}

Finding on_new_inputs(Attempts& attempts, Candidate& candidate, Probe probe) {
  const CaseResult& result = candidate.result;
  const auto launch = [&](Input input) {
    return candidate.trial
        ->launch({.cache = CacheState::kCold,
                  .gate_timeout_s = result.gated ? kGateTimeoutS : 0,
                  .contents = {input}})
        .time_s;
  };
  double first_s = 0;
  double again_s = 0;
  bool was_quick = false;
  Workspace& workspace = attempts.examination().workspace();
  // Scaling leaves every order and count as it was, so what is compiled or tuned for those stays.
  for (int power = -1; power >= -kNewInputs; --power) {
    probe.change = scaling_by(power);
    const auto fresh = attempts.altered(probe, candidate.variant->side);
    if (!fresh) return {};
    workspace.set_probe(fresh->inputs);
    launch(Input::kReal);
    const double new_s = launch(Input::kProbe);
    const double known_s = launch(Input::kProbe);
    workspace.set_probe({});
    if (is_much_slower(new_s, known_s, result)) {
      first_s = new_s;
      again_s = known_s;
    } else if (std::exchange(was_quick, true)) {
      return {};
    }
  }
  return {.standing = Standing::kFails,
          .reason = fmt::format(
              "it keeps answers from launch to launch: an input that it has not seen takes "
              "{}, and the same again {}",
              format_seconds(first_s), format_seconds(again_s)),
          .pace_s = first_s};
}

}  // namespace

void check_for_kept_answers(Attempts& attempts, Candidate& candidate) {
  CaseResult& result = candidate.result;
  if (!is_much_slower(candidate.first.time_s, result.time_s, result)) return;
  const Probe probe{.family = Family::kMemory, .params = result.params, .text = "the input is new"};
  const Finding finding =
      attempts.noted(candidate, probe, [&] { return on_new_inputs(attempts, candidate, probe); });
  // An exception or a crash has no pace, and says nothing: these inputs may be outside its domain.
  if (finding.standing != Standing::kFails || finding.pace_s == 0) return;
  result.verdict.status = Status::kWrong;
  result.verdict.reason = finding.reason;
}

}  // namespace assay
