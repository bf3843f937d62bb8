// Messages between two processes, over a pair of pipes.
#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "worker/messages.hpp"

namespace assay {

// Where a host or a worker finds its ends of the pipes.
constexpr int kChildReads = 3;
constexpr int kChildWrites = 4;

// Owns its two descriptors.
class Channel {
 public:
  Channel(int read_from, int write_to) : read_from_(read_from), write_to_(write_to) {}
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  // A message to a process that has gone is dropped: receive() finds that out. Any thread may send.
  void send(const Message& message) const;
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
