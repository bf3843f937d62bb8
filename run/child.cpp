#include "run/child.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <thread>
#include <utility>

#include "base/format.hpp"
#include "base/stopwatch.hpp"

namespace assay {
namespace {

constexpr double kPollS = 0.1;
// While samples are taken the parent reads in batches, or waking for each message would take a core
// from a CPU variant just as its clock starts.
constexpr std::chrono::milliseconds kSamplingNap{20};

// No mistake in a program raises these signals.
bool was_told_to_end(const Process& process) {
  constexpr int kSignalled = 128;
  constexpr std::array kSignals{SIGKILL, SIGTERM, SIGINT,  SIGHUP,
                                SIGQUIT, SIGXCPU, SIGUSR1, SIGUSR2};
  return std::ranges::count(kSignals, process.exit_code() - kSignalled) > 0;
}

Loss lost(const Doing& during, Status status, const std::string& cause) {
  return {during, {status, fmt::format("{} while {}", cause, during.text)}, cause};
}

// A fork is soon made, and one that is left unanswered would confuse the next request.
void give_way_to_interrupts(const Message& request, double silent_s) {
  if (!std::holds_alternative<Fork>(request) || silent_s > 1) throw_if_interrupted();
}

Loss thrown(const Failure& failure, Doing during) {
  if (failure.kind == Failure::Kind::kInput) throw InputError(failure.text);
  if (failure.kind == Failure::Kind::kMachine) throw MachineError(failure.text);
  during.variant = {};
  during.attempt.clear();
  return lost(during, Status::kUnjudged, "'" + failure.text + "' was thrown");
}

}  // namespace

Child::Child() : channel_(std::exchange(up_.reading, -1), std::exchange(down_.writing, -1)) {}

Child::Child(const std::vector<std::string>& command, int log) : Child() {
  process_ = std::make_unique<Process>(command, std::map<int, int>{{STDOUT_FILENO, log},
                                                                   {kChildReads, down_.reading},
                                                                   {kChildWrites, up_.writing}});
  let_go_of_its_ends();
}

std::unique_ptr<Child> Child::fork() {
  std::unique_ptr<Child> worker(new Child);
  Pipe report;
  if (ask(Fork{path_of_descriptor(worker->down_.reading), path_of_descriptor(worker->up_.writing),
               path_of_descriptor(report.writing)}))
    return nullptr;
  close(std::exchange(report.writing, -1));
  worker->process_ = std::make_unique<Process>(std::exchange(report.reading, -1));
  worker->let_go_of_its_ends();
  return worker;
}

void Child::let_go_of_its_ends() {
  close(std::exchange(down_.reading, -1));
  close(std::exchange(up_.writing, -1));
}

std::optional<Loss> Child::loss_in_silence(const Doing& during, double silent_s, double timeout_s) {
  if (!channel_.ended()) {
    if (!during.can_time_out || silent_s <= timeout_s) return std::nullopt;
    return lost(during, Status::kTimeout,
                fmt::format("no answer within the time-out of {} s", timeout_s));
  }
  const bool from_outside = process_->wait(timeout_s) && was_told_to_end(*process_);
  process_->kill();
  Loss loss = lost(during, Status::kCrashed,
                   fmt::format("{}the worker {}", from_outside ? "stopped from outside: " : "",
                               process_->how_it_ended()));
  if (from_outside) loss.mishap = Mishap::kStoppedFromOutside;
  return loss;
}

std::optional<Loss> Child::ask(const Message& request, const Listener& listener, double timeout_s) {
  channel_.send(request);
  Doing during{Activity::kStarting, "starting"};
  for (Stopwatch silence;;) {
    give_way_to_interrupts(request, silence.seconds());
    const bool sampling = during.activity == Activity::kSampling;
    std::optional<Message> message = channel_.receive(sampling ? 0 : kPollS);
    if (!message) {
      if (auto loss = loss_in_silence(during, silence.seconds(), timeout_s)) return loss;
      if (listener.idles) listener.idles();
      if (sampling) std::this_thread::sleep_for(kSamplingNap);
      continue;
    }
    if (std::holds_alternative<Done>(*message)) return std::nullopt;
    if (const auto* failure = std::get_if<Failure>(&*message)) return thrown(*failure, during);
    if (const auto* doing = std::get_if<Doing>(&*message)) during = *doing;
    if (!std::holds_alternative<FileRead>(*message)) silence = {};
    if (listener.hears) listener.hears(*message);
  }
}

bool Child::finish(double timeout_s) {
  channel_.send(Done{});
  for (const Stopwatch clock; !process_->wait(kPollS) && clock.seconds() < timeout_s;)
    throw_if_interrupted();
  return process_->succeeded();
}

}  // namespace assay
