// A host or a worker, as the parent sees it: it answers a request, or is lost over it.
#pragma once

#include <unistd.h>

#include <cmath>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/process.hpp"
#include "worker/channel.hpp"

namespace assay {

struct Loss {
  Doing during;
  Verdict verdict;
  std::string cause;  // the reason, without what was being done
  Mishap mishap = Mishap::kNone;
};

// Both are optional.
struct Listener {
  std::function<void(Message&)> hears;
  std::function<void()> idles;  // several times a second
};

template <class Answer>
Listener keeping(Answer& answer) {
  return {[&answer](Message& message) {
    if (auto* given = std::get_if<Answer>(&message)) answer = std::move(*given);
  }};
}

// It is killed when this goes.
class Child {
 public:
  // Its standard output goes to `log`.
  explicit Child(const std::vector<std::string>& command, int log = STDERR_FILENO);
  // Null if this one, a host, is lost.
  std::unique_ptr<Child> fork();

  // Throws its InputError or MachineError, and Interrupted.
  std::optional<Loss> ask(const Message& request, const Listener& listener = {},
                          double timeout_s = HUGE_VAL);
  // Lets it end by itself, so that it can tidy up and a tool around it can write its report.
  // Returns whether it ended well.
  bool finish(double timeout_s = HUGE_VAL);

 private:
  Child();
  void let_go_of_its_ends();
  std::optional<Loss> loss_in_silence(const Doing& during, double silent_s, double timeout_s);

  Pipe down_;
  Pipe up_;
  Channel channel_;
  std::unique_ptr<Process> process_;
};

// Of a Child or a Supervisor. Throws MachineError if the process is lost.
template <class Answer>
Answer answer_to(const Job& job, auto&& asked) {
  Answer answer;
  if (const auto loss = asked.ask(job, keeping(answer))) throw MachineError(loss->verdict.reason);
  return answer;
}

}  // namespace assay
