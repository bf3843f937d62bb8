// A buffer between two guard zones.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "device/executor.hpp"
#include "validate/poison.hpp"

namespace assay {

// A variant broke a rule of the harness, whatever its output holds. The case is wrong.
struct Misbehaviour : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// What it returned cannot be compared with the reference.
struct WrongShape : Misbehaviour {
  using Misbehaviour::Misbehaviour;
};
struct WrongType : Misbehaviour {
  using Misbehaviour::Misbehaviour;
};

constexpr std::int64_t kGuardBytes = 16 << 10;

class GuardedBuffer {
 public:
  // `block` has room for both zones. `serial` tells one buffer's guards from another's.
  // `guard_bytes` is 0 under compute-sanitizer, which would take a guard zone for valid memory.
  GuardedBuffer(Executor& executor, Block block, std::string name, std::int64_t bytes,
                int element_bytes, bool floating, int serial, std::int64_t guard_bytes);

  std::byte* data() const { return block_.get() + pattern_.size(); }
  std::int64_t bytes() const { return bytes_; }
  std::uint8_t poison_for(Poison poison) const {
    return poison_byte(poison, floating_, element_bytes_);
  }

  // Fills both zones, unless they are known to hold that.
  void set_guards(Poison poison);
  void forget_guards() { poison_.reset(); }
  // The zones, and the digest that each has while it is whole.
  std::array<Region, 2> zones() const;
  std::uint64_t zone_digest() const { return zone_digest_; }
  // Throws Misbehaviour, naming the nearest element that was overwritten.
  void check() const;

 private:
  Executor* executor_;
  std::string name_;
  std::int64_t bytes_;
  int element_bytes_;
  bool floating_;
  int serial_;
  std::optional<Poison> poison_;
  std::vector<std::byte> pattern_;
  std::uint64_t zone_digest_ = 0;
  Block block_;
};

}  // namespace assay
