#include "run/supervisor.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <thread>
#include <utility>

#include "core/error.hpp"
#include "core/format.hpp"
#include "core/results/results_file.hpp"
#include "core/stopwatch.hpp"
#include "worker/process.hpp"

namespace assay {
namespace {

constexpr double kPollS = 0.1;
// While samples are taken the parent reads in batches, or waking for each message would take a core
// from a CPU variant just as its clock starts.
constexpr std::chrono::milliseconds kSamplingNap{20};

struct Pipe {
  Pipe() {
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw MachineError("cannot create a pipe to a worker");
  }
  std::array<int, 2> ends{};
};

void throw_if_error(const Message& message) {
  if (message.kind == Say::kInputError) throw InputError(message.text);
  if (message.kind == Say::kMachineError) throw MachineError(message.text);
}

// No mistake in a program raises these signals.
bool was_told_to_end(const Process& process) {
  constexpr int kSignalled = 128;
  constexpr std::array kSignals{SIGKILL, SIGTERM, SIGINT,  SIGHUP,
                                SIGQUIT, SIGXCPU, SIGUSR1, SIGUSR2};
  return std::ranges::count(kSignals, process.exit_code() - kSignalled) > 0;
}

}  // namespace

struct Supervisor::Worker {
  Worker(const std::vector<std::string>& command, int log_descriptor, Pipe down = {}, Pipe up = {})
      : channel(up.ends[0], down.ends[1]),
        process(command, {{STDOUT_FILENO, log_descriptor},
                          {kWorkerReads, down.ends[0]},
                          {kWorkerWrites, up.ends[1]}}) {
    close(down.ends[0]);
    close(up.ends[1]);
  }

  Channel channel;
  Process process;
};

struct Supervisor::Loss {
  Message during;  // the last thing that the worker began
  Status status;
  std::string cause;
};

Supervisor::Supervisor(std::vector<std::string> command, double timeout_s, int log_descriptor)
    : command_(std::move(command)), timeout_s_(timeout_s), log_descriptor_(log_descriptor) {}

Supervisor::~Supervisor() = default;

std::unique_ptr<Supervisor::Loss> Supervisor::loss_in_silence(Worker& worker, const Message& during,
                                                              double silent_s) const {
  if (worker.channel.ended()) {
    const bool from_outside = worker.process.wait(timeout_s_) && was_told_to_end(worker.process);
    worker.process.kill();
    return std::make_unique<Loss>(
        Loss{during, Status::kCrashed,
             fmt::format("{}the worker {}", from_outside ? kStoppedFromOutside : "",
                         worker.process.how_it_ended())});
  }
  if (during.kind == Say::kWorking || silent_s <= timeout_s_) return nullptr;
  return std::make_unique<Loss>(Loss{
      during, Status::kTimeout, fmt::format("no answer within the time-out of {} s", timeout_s_)});
}

std::unique_ptr<Supervisor::Loss> Supervisor::attempt(
    const Job& job, const std::function<void(const Message&)>& handle,
    const std::function<void()>& idle) {
  // Held here, so that an exception kills it.
  auto worker = worker_ ? std::move(worker_) : std::make_unique<Worker>(command_, log_descriptor_);
  worker->channel.send(Say::kJob, "", encode_job(job));
  Message during{Say::kWorking, "", "starting"};
  for (Stopwatch since_message;;) {
    throw_if_interrupted();
    const bool sampling = during.kind == Say::kSampling;
    const auto message = worker->channel.receive(sampling ? 0 : kPollS);
    if (!message) {
      if (auto loss = loss_in_silence(*worker, during, since_message.seconds())) return loss;
      if (idle) idle();
      if (sampling) std::this_thread::sleep_for(kSamplingNap);
      continue;
    }
    if (message->kind == Say::kFileRead) {
      if (on_file_read) on_file_read(message->text);
      continue;
    }
    since_message = {};
    throw_if_error(*message);
    if (message->kind == Say::kDone) break;
    if (message->kind == Say::kFailed) {
      during.subject.clear();
      return std::make_unique<Loss>(
          Loss{during, Status::kUnjudged, "'" + message->text + "' was thrown"});
    }
    if (message->kind >= Say::kRunning && message->kind <= Say::kWorking) during = *message;
    handle(*message);
  }
  worker_ = std::move(worker);
  return nullptr;
}

Context Supervisor::describe(const Job& job) {
  Context context;
  const auto handle = [&](const Message& message) {
    if (message.kind == Say::kResults)
      context = results_from_json(message.text, "a worker").context;
  };
  if (const auto loss = attempt(job, handle, nullptr)) {
    throw MachineError(fmt::format("{} while {}", loss->cause, loss->during.text));
  }
  return context;
}

void Supervisor::run(Job job, const JobObserver& observer) {
  const auto handle = [&](const Message& message) {
    if (message.kind == Say::kResults) {
      std::erase(job.variants, message.subject);
      observer.on_case(message.subject, results_from_json(message.text, "a worker").cases.at(0));
    } else if (observer.on_message) {
      observer.on_message(message);
    }
  };
  while (!job.variants.empty()) {
    const auto loss = attempt(job, handle, observer.on_idle);
    if (!loss) return;
    const std::string& blamed = loss->during.subject;
    const std::string reason = fmt::format("{} while {}", loss->cause, loss->during.text);
    if (blamed.empty()) {
      for (const std::string& variant : std::exchange(job.variants, {})) {
        observer.on_loss(
            variant,
            {loss->status == Status::kTimeout ? Status::kTimeout : Status::kUnjudged, reason});
      }
    } else if (std::erase(job.variants, blamed) > 0) {
      // Otherwise the worker has reported the variant itself, and left a context that it had
      // ruined.
      observer.on_loss(blamed, {loss->status, reason});
    }
  }
}

bool Supervisor::finish() {
  if (!worker_) return true;
  const auto worker = std::move(worker_);
  worker->channel.send(Say::kDone);
  while (!worker->process.wait(kPollS)) throw_if_interrupted();
  return worker->process.succeeded();
}

}  // namespace assay
