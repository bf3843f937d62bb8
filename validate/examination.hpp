// Takes the variants of one workload through the checks, and reports each verdict.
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
#include "validate/witness.hpp"

namespace assay {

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

struct Conduct {
  bool timed = false;          // so an answer that was kept must not pass
  bool share_buffers = false;  // between the variants, wherever their sizes agree
  // Why a wrong GPU variant is wrong, if that is work on another stream.
  std::string (*find_stray_work)(Trial&) = nullptr;
};

class Examination {
 public:
  // Makes the input and the decoy, and solves the reference on both. Throws OutOfMemory, before it
  // allocates anything large, if the workload does not fit the host.
  Examination(const Assignment& assignment, Executors executors, Witness witness, Conduct conduct);

  // Prepares, warms up on the decoy, and judges a first launch on the real input.
  Candidate admit(const VariantId& variant, const LaunchOptions& first = {});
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
  void report(Candidate& candidate);

  const Workload& workload() const { return workspace_->workload; }
  Workspace& workspace() const { return *workspace_; }
  const Assignment& assignment() const { return assignment_; }
  const Executors& executors() const { return executors_; }
  const Witness& witness() const { return witness_; }
  // Not the old version of a problem that has changed.
  bool answers_for(const Candidate& candidate) const {
    return candidate.key == key_.get() || old_.is_alike;
  }

 private:
  // Runs `action` for a candidate that is still passing, telling the witness first. An
  // exception becomes the verdict.
  void attempt(Candidate& candidate, Activity activity, std::string_view doing,
               const std::function<void()>& action);
  void announce(const Candidate& candidate, Activity activity, std::string_view doing) const;
  void assign_keys(Candidate& candidate);
  void judge(Candidate& candidate, const Sample& sample);
  void judge_on_decoy(Candidate& candidate, const Sample& sample);
  void settle_lapse(Candidate& candidate) const;
  void save(Candidate& candidate, AnswerKey& key, const Arrays& outputs) const;
  std::string likely_cause(Candidate& candidate, const Arrays& outputs);

  const Assignment& assignment_;
  Executors executors_;
  Witness witness_;
  Conduct conduct_;
  std::unique_ptr<AnswerKey> key_;
  OldReference old_;
  Decoy decoy_;
  std::vector<std::string> cautions_;
  std::unique_ptr<Workspace> workspace_;
};

}  // namespace assay
