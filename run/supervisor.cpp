#include "run/supervisor.hpp"

#include <algorithm>
#include <utility>

namespace assay {

Job job_for(const PlannedWorkload& planned, Job job) {
  job.problem = planned.problem;
  job.params = planned.params;
  job.given = planned.given;
  if (!planned.is_searched)
    job.probing.depth = std::min(job.probing.depth, Probing::Depth::kOrdinary);
  return job;
}

ProblemInfo Supervisor::declared(const std::string& problem) {
  ProblemInfo info = catalog().named(problem);
  if (!info.arrays.empty()) return info;
  if (const auto loss = ask(Job{{problem}, Task::kDeclare}, keeping(info)))
    throw InputError(problem + ": " + loss->verdict.reason);
  return info;
}

std::optional<Loss> Supervisor::ask(const Job& job, const Listener& listener) {
  std::unique_ptr<Child> worker = std::move(worker_);
  if (!worker) worker = tool_.empty() ? host_.new_worker() : host_.new_worker_under(tool_, log_);
  std::optional<Loss> loss = worker->ask(job, listener, timeout_s_);
  if (!loss) worker_ = std::move(worker);
  // With no variant to blame, none has been judged.
  if (loss && loss->during.variant.name.empty() && loss->verdict.status == Status::kCrashed)
    loss->verdict.status = Status::kUnjudged;
  return loss;
}

void Supervisor::run(const PlannedWorkload& planned, Job job, std::vector<CaseResult>& done,
                     const Listener& listener) {
  const auto place_of = [&](const VariantId& id) {
    return std::ranges::find(planned.cases, id, &CaseResult::variant_id);
  };
  const auto rank = [&](const CaseResult& result) { return place_of(result.variant_id()); };
  const auto conclude = [&](CaseResult result) {
    const CaseResult& expected = *rank(result);
    result.baseline = expected.baseline;
    result.seed = expected.seed;
    result.input = expected.input;
    result.input_digest = expected.input_digest;
    std::erase(job.variants, result.variant_id());
    const auto place = std::ranges::upper_bound(done, rank(result), {}, rank);
    done.insert(place, std::move(result));
  };
  const auto hears = [&](Message& message) {
    if (listener.hears) listener.hears(message);
    if (auto* result = std::get_if<CaseResult>(&message)) conclude(std::move(*result));
    if (auto* noted = std::get_if<Noted>(&message))
      job.probing.journal[noted->attempt] = std::move(noted->finding);
  };

  job = job_for(planned, std::move(job));
  for (const CaseResult& one : planned.cases) {
    job.variants.push_back(one.variant_id());
    if (one.verdict.status != Status::kPass) conclude(one);
  }
  while (!job.variants.empty()) {
    const std::optional<Loss> loss = ask(job, {hears, listener.idles});
    if (!loss) return;
    if (!loss->during.attempt.empty() && loss->mishap != Mishap::kStoppedFromOutside) {
      job.probing.journal.try_emplace(
          loss->during.attempt, Finding{Standing::kFails, loss->cause, loss->verdict.status, true});
      continue;
    }
    // The one to blame is gone already if the worker has reported it, and left a ruined context.
    for (const VariantId& id : std::vector(job.variants)) {
      if (!loss->during.variant.name.empty() && id != loss->during.variant) continue;
      CaseResult result = *place_of(id);
      result.verdict = loss->verdict;
      result.mishap = loss->mishap;
      conclude(std::move(result));
    }
  }
}

bool Supervisor::finish() {
  const std::unique_ptr<Child> worker = std::move(worker_);
  return !worker || worker->finish();
}

void Supervisor::dismiss() {
  constexpr double kPatienceS = 5;
  if (const std::unique_ptr<Child> worker = std::move(worker_)) worker->finish(kPatienceS);
}

}  // namespace assay
