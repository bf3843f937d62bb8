#include "worker/process.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <system_error>
#include <thread>

#include "core/error.hpp"
#include "core/format.hpp"
#include "core/stopwatch.hpp"
#include "core/text.hpp"
#include "worker/keeper.hpp"
#include "worker/scratch_file.hpp"

namespace assay {
namespace {

constexpr int kCannotExecute = 127;

volatile std::sig_atomic_t noted_signal = 0;

void note_signal(int number) { noted_signal = number; }

// Between fork and exec: nothing here may allocate.
[[noreturn]] void become(const std::vector<char*>& arguments,
                         std::vector<std::pair<int, int>>& descriptors) {
  // Its group is in the background, and a terminal may stop those when they write.
  signal(SIGTTOU, SIG_IGN);
  // First out of the way, since one's source may be another's target.
  constexpr int kClear = 100;
  for (auto& [target, source] : descriptors) source = fcntl(source, F_DUPFD_CLOEXEC, kClear);
  for (const auto& [target, source] : descriptors) dup2(source, target);
  execv(arguments[0], arguments.data());
  _exit(kCannotExecute);
}

std::optional<int> read_number(int descriptor) {
  int number = 0;
  if (TEMP_FAILURE_RETRY(read(descriptor, &number, sizeof number)) <= 0) return std::nullopt;
  return number;
}

}  // namespace

void catch_interrupts() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    if (signal(number, note_signal) == SIG_IGN && number == SIGHUP)
      signal(number, SIG_IGN);  // nohup
  }
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);
}

void throw_if_interrupted() {
  if (noted_signal != 0) throw Interrupted(noted_signal);
}

std::optional<std::string> find_program(const std::string& name,
                                        const std::vector<std::string>& folders) {
  const char* path = std::getenv("PATH");
  std::vector<std::string> places = split(path != nullptr ? path : "", ':');
  places.insert(places.end(), folders.begin(), folders.end());
  if (name.find('/') != std::string::npos) places = {"."};
  for (const std::string& place : places) {
    const std::filesystem::path candidate = std::filesystem::path(place) / name;
    std::error_code ignored;
    if (!place.empty() && is_regular_file(candidate, ignored) &&
        access(candidate.c_str(), X_OK) == 0) {
      return absolute(candidate);
    }
  }
  return std::nullopt;
}

Process::Process(const std::vector<std::string>& command, const std::map<int, int>& descriptors) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  std::vector<std::pair<int, int>> moves(descriptors.begin(), descriptors.end());
  const pid_t parent = getpid();
  std::array<int, 2> report{-1, -1};
  if (pipe2(report.data(), O_CLOEXEC) == 0) keeper_ = fork();
  if (keeper_ == 0) {
    fork_under_keeper(parent, report[1]);
    become(arguments, moves);
  }
  const int cause = keeper_ < 0 ? errno : EAGAIN;
  close(report[1]);
  report_ = report[0];
  pid_ = read_number(report_).value_or(-1);
  if (pid_ > 0) return;
  close(report_);
  if (keeper_ > 0) waitpid(keeper_, nullptr, 0);
  throw MachineError(
      fmt::format("cannot start {}: {}", command[0], std::generic_category().message(cause)));
}

void Process::collect(int options) noexcept {
  int keepers = 0;
  if (TEMP_FAILURE_RETRY(waitpid(keeper_, &keepers, options)) == 0) return;
  status_ = read_number(report_).value_or(keepers);
  close(report_);
}

bool Process::wait(double timeout_s) {
  for (const Stopwatch clock; !status_; std::this_thread::sleep_for(std::chrono::milliseconds(2))) {
    collect(WNOHANG);
    if (status_ || clock.seconds() >= timeout_s) break;
  }
  return status_.has_value();
}

void Process::kill() noexcept {
  if (status_) return;
  ::kill(keeper_, kStopKeeping);
  collect(0);
}

int Process::exit_code() const {
  constexpr int kSignalled = 128;
  const int status = status_.value_or(0);
  return WIFSIGNALED(status) ? kSignalled + WTERMSIG(status) : WEXITSTATUS(status);
}

std::string Process::how_it_ended() const {
  const int status = status_.value_or(0);
  if (!WIFSIGNALED(status)) return fmt::format("exited with code {}", WEXITSTATUS(status));
  const int number = WTERMSIG(status);
  static const std::map<int, const char*> names{{SIGABRT, "SIGABRT"}, {SIGBUS, "SIGBUS"},
                                                {SIGFPE, "SIGFPE"},   {SIGILL, "SIGILL"},
                                                {SIGKILL, "SIGKILL"}, {SIGSEGV, "SIGSEGV"}};
  return fmt::format("was killed by {} ({}){}",
                     names.contains(number) ? names.at(number) : fmt::format("signal {}", number),
                     strsignal(number), number == SIGKILL ? ", perhaps for want of memory" : "");
}

Finished run_program(const std::vector<std::string>& command) {
  const ScratchFile log;
  Process process(command, {{STDOUT_FILENO, log.descriptor()}, {STDERR_FILENO, log.descriptor()}});
  while (!process.wait(0.1)) throw_if_interrupted();
  return {process.succeeded(), log.text()};
}

}  // namespace assay
