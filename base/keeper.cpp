// The parent may have had other threads when it forked, so nothing here may allocate.
#include "base/keeper.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <csignal>
#include <string_view>

namespace assay {
namespace {

constexpr int kStopKeeping = SIGTERM;  // which it gets when its parent dies

int number_at(std::string_view text) {
  int number = -1;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

// Calls visit(the folder's descriptor, name, number) for each entry whose name is a number.
template <class Visit>
void for_each_numbered(const char* path, Visit visit) {
  const int folder = open(path, O_RDONLY | O_DIRECTORY);
  alignas(dirent64) std::array<char, 8192> entries{};
  for (long bytes = 0;
       (bytes = syscall(SYS_getdents64, folder, entries.data(), entries.size() / 2)) > 0;) {
    for (long at = 0; at < bytes;) {
      const auto* entry = reinterpret_cast<const dirent64*>(entries.data() + at);
      if (const int number = number_at(entry->d_name); number >= 0)
        visit(folder, entry->d_name, number);
      at += entry->d_reclen;
    }
  }
  close(folder);
}

// A process's stat begins "ID (NAME) STATE PARENT".
pid_t parent_of(int processes, const char* id) {
  const int folder = openat(processes, id, O_RDONLY | O_DIRECTORY);
  const int file = openat(folder, "stat", O_RDONLY);
  std::array<char, 128> start{};
  const ssize_t bytes = read(file, start.data(), start.size());
  close(file);
  close(folder);
  const std::string_view text(start.data(), bytes > 0 ? bytes : 0);
  const std::size_t at = text.rfind(')') + std::string_view(") S ").size();
  return at < text.size() ? number_at(text.substr(at)) : -1;
}

// Orphans become the keeper's children, so each round reaches one level further down.
void end_descendants() {
  for (bool found = true; found && waitpid(-1, nullptr, WNOHANG) >= 0;) {
    found = false;
    for_each_numbered("/proc", [&](int processes, const char* name, pid_t id) {
      if (parent_of(processes, name) != getpid() || kill(id, SIGKILL) != 0) return;
      waitpid(id, nullptr, 0);
      found = true;
    });
  }
}

int await_end_of(pid_t child) {
  sigset_t awaited{};
  sigemptyset(&awaited);
  sigaddset(&awaited, SIGCHLD);
  sigaddset(&awaited, kStopKeeping);
  while (true) {
    if (sigwaitinfo(&awaited, nullptr) == kStopKeeping) kill(child, SIGKILL);
    int status = 0;
    for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (ended == child) return status;
    }
  }
}

void tell(int report, int number) {
  [[maybe_unused]] const ssize_t written = write(report, &number, sizeof number);
}

}  // namespace

void fork_under_keeper(pid_t parent, int report) {
  sigset_t all{};
  sigset_t before{};
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, &before);
  // Its own group and name, so that what kills the parent by those does not reach it.
  setpgid(0, 0);
  prctl(PR_SET_NAME, "keeper");
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  prctl(PR_SET_PDEATHSIG, kStopKeeping);
  const pid_t keeper = getpid();
  const pid_t child = getppid() == parent ? fork() : -1;
  if (child < 0) _exit(1);
  if (child == 0) {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != keeper) _exit(1);
    sigprocmask(SIG_SETMASK, &before, nullptr);
    return;
  }
  // Otherwise no pipe of the parent's would end, and no lock be freed, while it lives.
  for_each_numbered("/proc/self/fd", [report](int folder, const char*, int descriptor) {
    if (descriptor != folder && descriptor != report) close(descriptor);
  });
  tell(report, child);
  const int status = await_end_of(child);
  kill(-child, SIGKILL);
  if (status != 0) end_descendants();
  tell(report, status);
  _exit(0);
}

}  // namespace assay
