// Inside a worker: takes the variants of one workload through the checks, and reports each verdict.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "validate/answer_key.hpp"
#include "validate/assignment.hpp"
#include "validate/blame.hpp"
#include "validate/decoy.hpp"
#include "validate/diagnosis.hpp"
#include "validate/old_reference.hpp"
#include "validate/trial.hpp"

namespace assay {

// What the worker is about to do, so that its parent knows whom to blame for a crash or a hang.
enum class Activity : std::uint8_t {
  kRunning,   // a variant's own code, which the time-out limits
  kSampling,  // the same, while it is being timed
  kWorking,   // the harness's code, or the problem's
};

inline Activity activity_of(const Problem& problem) {
  return problem.solve_can_time_out ? Activity::kRunning : Activity::kWorking;
}

struct Witness {
  // `variant` is empty for what concerns the whole workload.
  std::function<void(Activity, std::string_view variant, std::string_view doing)> begins;
  std::function<void(const CaseResult&)> concludes;
  // Why a wrong GPU variant is wrong, if that is work on another stream. Optional.
  std::function<std::string(Trial&)> finds_stray_work;
};

struct Candidate {
  const RegisteredVariant* variant = nullptr;
  CaseResult result;
  std::unique_ptr<Trial> trial;
  double launch_wall_s = 0;  // of the last, with the harness's work around it
  double warm_up_wall_s = 0;
  Sample first;
  // Whether an output that passed holds the poison, and so may be one that the variant never bound.
  bool passed_with_poison = false;
  std::vector<JudgedLaunch> launches;     // on the real input
  std::set<std::uint64_t> right_digests;  // of outputs that passed
  bool out_of_memory = false;

  AnswerKey* key = nullptr;
  AnswerKey* decoy_key = nullptr;  // null if its launches on the decoy cannot be judged
  int decoy_launches = 0;
  std::set<std::uint64_t> right_decoy_digests;
  // A wrong launch on the decoy, until it is clear that the variant is to blame for it.
  struct Lapse {
    Verdict verdict;
    Arrays outputs;
    int launch = 0;
    bool kept = false;  // the outputs are right for the real input
  };
  std::optional<Lapse> lapse;

  bool passing() const { return result.verdict.status == Status::kPass; }
};

// Enough launches in a row to meet a fault that strikes every tenth.
constexpr int kRechecks = 10;

class Examination {
 public:
  // Makes the input and the decoy, and solves the reference on both. Throws OutOfMemory, before it
  // allocates anything large, if the workload does not fit the host.
  Examination(const Assignment& assignment, Executors executors, Witness witness);

  // Prepares, warms up on the decoy, and judges a first launch on the real input.
  Candidate admit(const std::string& variant, const LaunchOptions& first = {});
  // A launch on the decoy, checked too, after which an answer that was kept is worth nothing.
  void distract(Candidate& candidate, Activity activity, std::string_view doing);
  // A launch on the real input under the next poison, checked: by its digest if that is a passed
  // output's, and otherwise on the host. The last is judged on the host too if the poison could
  // hide anything from the digest.
  Sample check(Candidate& candidate, Activity activity, std::string_view doing,
               LaunchOptions options, bool is_last = false);
  // Up to `count` such launches back to back, untimed: until each poison has had one, and then for
  // as long as `budget_s` lasts.
  void recheck(Candidate& candidate, int count, double budget_s);
  // Frees the candidate's memory and sends its result.
  void report(Candidate& candidate) const;

  const Workload& workload() const { return workspace_->workload; }

 private:
  // Runs `action` for a candidate that is still passing, telling the parent whom to blame. An
  // exception becomes the verdict. If it has ruined the GPU's context, the worker ends here.
  void attempt(Candidate& candidate, Activity activity, std::string_view doing,
               const std::function<void()>& action);
  void assign_keys(Candidate& candidate);
  void judge(Candidate& candidate, const Sample& sample);
  void judge_on_decoy(Candidate& candidate, const Sample& sample);
  void settle_lapse(Candidate& candidate) const;
  void save(Candidate& candidate, AnswerKey& key, const Arrays& outputs) const;
  std::string likely_cause(Candidate& candidate, const Arrays& outputs);

  const Assignment& assignment_;
  Executors executors_;
  Witness witness_;
  std::unique_ptr<AnswerKey> key_;
  OldReference old_;
  Decoy decoy_;
  std::vector<std::string> cautions_;
  std::unique_ptr<Workspace> workspace_;
};

// Why the GPU cannot hold one case of the workload; empty if it can.
std::string too_large_for_gpu(const Problem& problem, const Params& params, const Executor& gpu);

}  // namespace assay
