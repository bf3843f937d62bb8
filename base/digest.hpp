// A quick digest that tells contents apart. It is no defence against forgery.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "assay/rng.hpp"
#include "base/format.hpp"

namespace assay {

class Digest {
 public:
  Digest& add(std::string_view bytes) {
    state_ = Rng(state_ ^ bytes.size()).next();
    for (std::size_t at = 0; at < bytes.size(); at += sizeof state_) {
      std::uint64_t word = 0;
      std::memcpy(&word, &bytes[at], std::min(sizeof word, bytes.size() - at));
      state_ = Rng(state_ ^ word).next();
    }
    return *this;
  }

  std::string hex() const { return fmt::format("{:016x}", state_); }

 private:
  std::uint64_t state_ = 0;
};

}  // namespace assay
