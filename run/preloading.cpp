#include "run/preloading.hpp"

#include <omp.h>

#include <algorithm>
#include <chrono>
#include <future>
#include <list>
#include <mutex>
#include <optional>
#include <utility>

#include "assay/error.hpp"
#include "base/process.hpp"
#include "reports/progress.hpp"
#include "run/resume.hpp"

namespace assay {
namespace {

// A compiler takes longer than any launch, and here it shares the cores.
constexpr double kTimeoutsForLoading = 5;

bool is_same_variant(const CaseResult& a, const CaseResult& b) {
  return a.problem == b.problem && a.variant_id() == b.variant_id();
}

// One case of each that is to run.
std::vector<CaseResult> solutions_in(const Plan& plan) {
  std::vector<CaseResult> found;
  for (const CaseResult& one : cases_of(plan)) {
    if (one.is_solution && one.verdict.status == Status::kPass &&
        std::ranges::none_of(found, std::bind_front(is_same_variant, std::cref(one))))
      found.push_back(one);
  }
  return found;
}

// From the threads that listen to the workers, to the one that has the results.
class FilesRead {
 public:
  void add(const std::string& path) {
    const std::scoped_lock lock(mutex_);
    paths_.push_back(path);
  }
  void move_into(Context& context) {
    const std::scoped_lock lock(mutex_);
    for (const std::string& path : std::exchange(paths_, {})) note_file_read(path, context);
  }

 private:
  std::mutex mutex_;
  std::vector<std::string> paths_;
};

// It passes also where the machine may be to blame, as with so many at once. It is then loaded
// again, alone.
Verdict verdict_of_loading(Child& worker, const Job& job, double timeout_s, FilesRead& files) {
  try {
    CaseResult failed;
    const Listener listener{[&](Message& message) {
      if (const auto* read = std::get_if<FileRead>(&message)) files.add(read->path);
      keeping(failed).hears(message);
    }};
    if (const auto loss = worker.ask(job, listener, timeout_s)) {
      const bool is_its_own = !loss->during.variant.name.empty() && loss->mishap == Mishap::kNone;
      return is_its_own ? loss->verdict : Verdict{};
    }
    return failed.mishap == Mishap::kNone ? failed.verdict : Verdict{};
  } catch (const MachineError&) {
    return {};
  }
}

struct Loading {
  const CaseResult* solution = nullptr;
  std::unique_ptr<Child> worker;
  std::future<Verdict> verdict;  // last, so that its thread ends before the worker goes
};

void pass_sentence(Plan& plan, const CaseResult& solution, const Verdict& verdict) {
  for (PlannedWorkload& planned : plan) {
    for (CaseResult& one : planned.cases) {
      if (!is_same_variant(one, solution) || one.verdict.status != Status::kPass) continue;
      one.verdict = verdict;
      if (verdict.status == Status::kCrashed) one.mishap = Mishap::kDidNotLoad;
    }
  }
}

}  // namespace

void preload_solutions(Plan& plan, Host& host, Job job, double timeout_s, Context& context) {
  constexpr std::chrono::milliseconds kPause{10};
  const std::vector<CaseResult> solutions = solutions_in(plan);
  if (solutions.empty()) return;
  Progress progress(std::vector<double>(solutions.size(), 1));
  job.task = Task::kLoad;
  FilesRead files;
  std::list<Loading> running;
  for (auto next = solutions.begin(); next != solutions.end() || !running.empty();) {
    if (next != solutions.end() && std::ssize(running) < omp_get_num_procs()) {
      progress.step("loading " + next->variant);
      job.problem = next->problem;
      job.variants = {next->variant_id()};
      Loading& one = running.emplace_back(Loading{&*next++, host.new_worker()});
      one.verdict = std::async(std::launch::async, verdict_of_loading, std::ref(*one.worker), job,
                               kTimeoutsForLoading * timeout_s, std::ref(files));
      continue;
    }
    progress.tick();
    running.remove_if([&](Loading& one) {
      if (one.verdict.wait_for(kPause) != std::future_status::ready) return false;
      pass_sentence(plan, *one.solution, one.verdict.get());
      return true;
    });
    files.move_into(context);
    throw_if_interrupted();
  }
  progress.clear();
}

}  // namespace assay
