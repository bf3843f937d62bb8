// Child processes that never outlive this one, nor do their own; and Ctrl-C.
#pragma once

#include <sys/types.h>

#include <exception>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace assay {

// SIGINT, SIGTERM or SIGHUP arrived.
struct Interrupted : std::exception {
  explicit Interrupted(int number) : signal(number) {}
  const char* what() const noexcept override { return "interrupted"; }
  int signal;
};

// From now on those signals are noted instead of ending the process, and a closed pipe or a
// limit on file sizes fails the write.
void catch_interrupts();
void throw_if_interrupted();
// throw_if_interrupted() calls this too, which may throw for a cause of its own. Null for none.
void also_interrupt_by(std::function<void()> check);

// The absolute path of an executable on the PATH or in one of `folders`, or of a name with a slash.
std::optional<std::string> find_program(const std::string& name,
                                        const std::vector<std::string>& folders = {});

// The two ends, which it closes unless they have been taken.
struct Pipe {
  Pipe();  // throws MachineError
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;
  ~Pipe();

  int reading = -1;
  int writing = -1;
};

// By which another process can open one of this one's descriptors.
std::string path_of_descriptor(int descriptor);

class Process {
 public:
  // `command[0]` is a path. `descriptors` maps the child's numbers to this process's. The child
  // gets a process group of its own, so that a Ctrl-C reaches the parent alone.
  Process(const std::vector<std::string>& command, const std::map<int, int>& descriptors);
  // One that another process has forked under a keeper. It takes over that keeper's `report`.
  explicit Process(int report);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() { kill(); }

  // Whether it has ended, after waiting up to `timeout_s` for that.
  bool wait(double timeout_s);
  // Ends it, and all that it has started, now.
  void kill() noexcept;

  pid_t id() const { return pid_; }

  // Once it has ended.
  int exit_code() const;  // as a shell reports it
  bool succeeded() const { return status_ == 0; }
  std::string how_it_ended() const;  // "was killed by SIGSEGV (Segmentation fault)"

 private:
  pid_t pid_ = -1;
  pid_t keeper_ = -1;  // if that is a child of this process
  int report_ = -1;    // the keeper's
  std::optional<int> status_;
};

struct Finished {
  bool succeeded = false;
  std::string printed;  // on both streams
};

// Runs a program to its end. Throws Interrupted.
Finished run_program(const std::vector<std::string>& command);

}  // namespace assay
