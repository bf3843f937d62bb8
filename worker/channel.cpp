#include "worker/channel.hpp"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

namespace assay {
namespace {

struct Header {
  std::uint64_t kind;
  std::uint64_t subject_bytes;
  std::uint64_t text_bytes;
};

}  // namespace

Channel::~Channel() {
  close(read_from_);
  close(write_to_);
}

void Channel::send(Say kind, std::string_view subject, std::string_view text) const {
  const Header header{static_cast<std::uint64_t>(kind), subject.size(), text.size()};
  std::string bytes(reinterpret_cast<const char*>(&header), sizeof header);
  bytes.append(subject).append(text);
  const std::scoped_lock lock(sending_);
  for (std::string_view rest = bytes; !rest.empty();) {
    const ssize_t written = write(write_to_, rest.data(), rest.size());
    if (written < 0 && errno != EINTR) return;
    if (written > 0) rest.remove_prefix(written);
  }
}

std::optional<Message> Channel::take_buffered() {
  Header header{};
  if (buffered_.size() < sizeof header) return std::nullopt;
  std::memcpy(&header, buffered_.data(), sizeof header);
  const std::size_t text_at = sizeof header + header.subject_bytes;
  if (buffered_.size() < text_at + header.text_bytes) return std::nullopt;
  Message message{static_cast<Say>(header.kind),
                  buffered_.substr(sizeof header, header.subject_bytes),
                  buffered_.substr(text_at, header.text_bytes)};
  buffered_.erase(0, text_at + header.text_bytes);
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
