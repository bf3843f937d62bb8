#include "base/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <system_error>
#include <utility>

#include "assay/error.hpp"
#include "base/format.hpp"
#include "base/keeper.hpp"
#include "base/scratch_file.hpp"
#include "base/text.hpp"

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

namespace {
std::function<void()> other_interruption;
}

void throw_if_interrupted() {
  if (noted_signal != 0) throw Interrupted(noted_signal);
  if (other_interruption) other_interruption();
}

void also_interrupt_by(std::function<void()> check) { other_interruption = std::move(check); }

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

Pipe::Pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw MachineError("cannot create a pipe");
  reading = ends[0];
  writing = ends[1];
}

Pipe::~Pipe() {
  close(reading);
  close(writing);
}

std::string path_of_descriptor(int descriptor) {
  return std::filesystem::canonical("/proc/self") / "fd" / std::to_string(descriptor);
}

Process::Process(const std::vector<std::string>& command, const std::map<int, int>& descriptors) {
  if (access(command[0].c_str(), X_OK) != 0)
    throw MachineError(fmt::format("cannot start {}: {}", command[0], std::strerror(errno)));
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  std::vector<std::pair<int, int>> moves(descriptors.begin(), descriptors.end());
  const pid_t parent = getpid();
  Pipe report;
  keeper_ = fork();
  if (keeper_ == 0) {
    fork_under_keeper(parent, report.writing);
    become(arguments, moves);
  }
  close(std::exchange(report.writing, -1));
  pid_ = read_number(report.reading).value_or(-1);
  if (pid_ < 0 && keeper_ > 0) waitpid(keeper_, nullptr, 0);
  if (pid_ < 0) throw MachineError("the system refuses another process, for " + command[0]);
  report_ = std::exchange(report.reading, -1);
}

Process::Process(int report) : pid_(read_number(report).value_or(-1)), report_(report) {
  if (pid_ > 0) return;
  close(report);
  throw MachineError("the system refuses another process");
}

bool Process::wait(double timeout_s) {
  constexpr double kLongestS = 1e6;
  pollfd watched{report_, POLLIN, 0};
  if (!status_ && poll(&watched, 1, static_cast<int>(1e3 * std::min(timeout_s, kLongestS))) > 0) {
    status_ = read_number(report_).value_or(SIGKILL);  // which also ends a child whose keeper dies
    close(report_);
    if (keeper_ > 0) TEMP_FAILURE_RETRY(waitpid(keeper_, nullptr, 0));
  }
  return status_.has_value();
}

void Process::kill() noexcept {
  if (!wait(0)) ::kill(pid_, SIGKILL);
  while (!wait(1)) continue;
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
