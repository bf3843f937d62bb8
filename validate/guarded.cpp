#include "validate/guarded.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/format.hpp"
#include "base/text.hpp"

namespace assay {
namespace {

// Signalling NaNs. A stray read spreads NaN into the output, and any arithmetic changes their bits,
// so `x[n] += 1` shows. The payload differs by buffer, so `out[n] = in[n]` shows too.
std::vector<std::byte> signalling_nans(std::int64_t bytes, int element_bytes, bool floating,
                                       int serial) {
  const auto payload = static_cast<std::uint64_t>(serial % 62 + 1);
  std::uint64_t word = 0x7FA5A500'7FA5A500ULL + payload * 0x00000001'00000001ULL;
  if (element_bytes == 2) word = 0x7F807F80'7F807F80ULL + payload * 0x00010001'00010001ULL;
  if (element_bytes == 1 && floating) word = serial % 2 == 0 ? 0x7F7F7F7F'7F7F7F7FULL : ~0ULL;
  if (element_bytes == 8) word = 0x7FF5A5A5'7FA5A500ULL + payload;
  std::vector<std::byte> pattern(bytes);
  for (std::size_t at = 0; at < pattern.size(); at += sizeof word) {
    std::memcpy(&pattern[at], &word, sizeof word);
  }
  return pattern;
}

}  // namespace

GuardedBuffer::GuardedBuffer(Executor& executor, Block block, std::string name, std::int64_t bytes,
                             int element_bytes, bool floating, int serial, std::int64_t guard_bytes)
    : executor_(&executor),
      name_(std::move(name)),
      bytes_(bytes),
      element_bytes_(element_bytes),
      floating_(floating),
      serial_(serial),
      pattern_(guard_bytes),
      block_(std::move(block)) {
  set_guards(Poison::kOnes);
}

void GuardedBuffer::set_guards(Poison poison) {
  if (std::exchange(poison_, poison) == poison || pattern_.empty()) return;
  const std::int64_t guard_bytes = std::ssize(pattern_);
  if (poison == Poison::kOnes) {
    pattern_ = signalling_nans(guard_bytes, element_bytes_, floating_, serial_);
  } else {
    std::ranges::fill(pattern_, std::byte{poison_for(poison)});
  }
  zone_digest_ = host_digest({pattern_.data(), guard_bytes});
  executor_->upload(block_.get(), pattern_.data(), guard_bytes);
  executor_->upload(data() + bytes_, pattern_.data(), guard_bytes);
}

std::array<Region, 2> GuardedBuffer::zones() const {
  return {{{block_.get(), std::ssize(pattern_)}, {data() + bytes_, std::ssize(pattern_)}}};
}

void GuardedBuffer::check() const {
  if (pattern_.empty()) return;
  const auto overwritten = [this](std::int64_t gap_bytes, std::string_view where) {
    return Misbehaviour(fmt::format("wrote outside a buffer: the guard zone is damaged {} {} {}",
                                    counted(gap_bytes / element_bytes_ + 1, "element"), where,
                                    name_));
  };
  std::vector<std::byte> zone(pattern_.size());
  executor_->download(zone.data(), data() + bytes_, std::ssize(zone));
  if (zone != pattern_) {
    throw overwritten(std::ranges::mismatch(zone, pattern_).in1 - zone.begin(), "after the end of");
  }
  executor_->download(zone.data(), block_.get(), std::ssize(zone));
  if (zone != pattern_) {
    const auto nearest = std::mismatch(zone.rbegin(), zone.rend(), pattern_.rbegin()).first;
    throw overwritten(nearest - zone.rbegin(), "before the start of");
  }
}

}  // namespace assay
