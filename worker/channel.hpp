// Messages between the parent and a worker, over a pair of pipes.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

namespace assay {

// Where a worker finds its ends of the pipes.
constexpr int kWorkerReads = 3;
constexpr int kWorkerWrites = 4;

enum class Say : std::uint8_t {
  kJob,         // from the parent
  kRunning,     // a variant's own code, which the time-out limits: `subject` doing `text`
  kSampling,    // the same, while it is being timed
  kWorking,     // the harness's code, for the variant `subject` if there is one
  kStep,        // the next step of a simulation
  kResults,     // results.json with a finished case, or with the context
  kOutput,      // text for standard output
  kFileRead,    // `text` is the path of a file that the user's code depends on
  kTooLarge,    // the workload does not fit in memory, and its cases were skipped
  kInputError,  // these four end the job
  kMachineError,
  kFailed,  // the problem's code, or the harness's, threw
  kDone,    // from the parent, it ends the worker
};

struct Message {
  Say kind = Say::kDone;
  std::string subject;
  std::string text;
};

// Owns its two descriptors.
class Channel {
 public:
  Channel(int read_from, int write_to) : read_from_(read_from), write_to_(write_to) {}
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  // A message to a process that has gone is dropped: receive() finds that out. Any thread may send.
  void send(Say kind, std::string_view subject = "", std::string_view text = "") const;
  // Waits up to `timeout_s`, or for ever if it is negative. Empty on a time-out, a signal or the
  // end.
  std::optional<Message> receive(double timeout_s = -1);
  bool ended() const { return ended_; }

 private:
  std::optional<Message> take_buffered();

  int read_from_;
  int write_to_;
  std::string buffered_;
  mutable std::mutex sending_;
  bool ended_ = false;
};

}  // namespace assay
