#include "worker/channel.hpp"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

namespace assay {

Channel::~Channel() {
  close(read_from_);
  close(write_to_);
}

// Each is preceded by its length.
void Channel::send(const Message& message) const {
  std::string bytes = encode(message);
  const std::uint64_t length = bytes.size();
  bytes.insert(0, reinterpret_cast<const char*>(&length), sizeof length);
  const std::scoped_lock lock(sending_);
  for (std::string_view rest = bytes; !rest.empty();) {
    const ssize_t written = write(write_to_, rest.data(), rest.size());
    if (written < 0 && errno != EINTR) return;
    if (written > 0) rest.remove_prefix(written);
  }
}

std::optional<Message> Channel::take_buffered() {
  std::uint64_t length = 0;
  if (buffered_.size() < sizeof length) return std::nullopt;
  std::memcpy(&length, buffered_.data(), sizeof length);
  if (buffered_.size() < sizeof length + length) return std::nullopt;
  Message message = decode(std::string_view(buffered_).substr(sizeof length, length));
  buffered_.erase(0, sizeof length + length);
  return message;
}

std::optional<Message> Channel::receive(double timeout_s) {
  while (true) {
    if (auto message = take_buffered()) return message;
    pollfd watched{read_from_, POLLIN, 0};
    if (ended_ || poll(&watched, 1, timeout_s < 0 ? -1 : static_cast<int>(timeout_s * 1e3)) <= 0) {
      return std::nullopt;
    }
    std::array<char, 4096> chunk{};
    const ssize_t count = read(read_from_, chunk.data(), chunk.size());
    ended_ = count == 0 || (count < 0 && errno != EINTR);
    if (count > 0) buffered_.append(chunk.data(), count);
  }
}

}  // namespace assay
