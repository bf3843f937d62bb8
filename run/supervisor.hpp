// Runs jobs in a worker process, and carries on without a variant that crashes it or hangs.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "worker/channel.hpp"
#include "worker/job.hpp"

namespace assay {

// How a reason starts if a user, a scheduler or the system ended the worker, and no fault of its
// own.
constexpr std::string_view kStoppedFromOutside = "stopped from outside: ";

struct JobObserver {
  std::function<void(const Message&)> on_message;  // optional: progress, output, kTooLarge
  std::function<void()> on_idle;                   // optional: several times a second
  std::function<void(const std::string& variant, CaseResult)> on_case;
  // The worker died or was stopped. If no variant was to blame, all that were left are unjudged.
  std::function<void(const std::string& variant, Verdict)> on_loss;
};

class Supervisor {
 public:
  // `command` starts a worker. `timeout_s` limits one preparation or launch of a variant.
  // The worker's standard output goes to `log_descriptor`.
  Supervisor(std::vector<std::string> command, double timeout_s, int log_descriptor = 2);
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;
  ~Supervisor();

  // For kDescribe and kMeasure.
  Context describe(const Job& job);
  // Every variant of the job ends in on_case or on_loss. Throws the worker's InputError or
  // MachineError, and Interrupted.
  void run(Job job, const JobObserver& observer);
  // Lets the worker end by itself, so that a tool around it can write its report. Returns whether
  // it ended well.
  bool finish();

  // Optional. Gets each file that a worker's Python code reads, at once.
  std::function<void(const std::string& path)> on_file_read;

 private:
  struct Worker;
  struct Loss;

  // Null while the worker lives and has time left.
  std::unique_ptr<Loss> loss_in_silence(Worker& worker, const Message& during,
                                        double silent_s) const;
  std::unique_ptr<Loss> attempt(const Job& job, const std::function<void(const Message&)>& handle,
                                const std::function<void()>& idle);

  std::vector<std::string> command_;
  double timeout_s_;
  int log_descriptor_;
  std::unique_ptr<Worker> worker_;
};

}  // namespace assay
