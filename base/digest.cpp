#include "base/digest.hpp"

#include <cstring>

#include "assay/rng.hpp"

namespace assay {

Digest& Digest::add(std::string_view bytes) {
  std::uint64_t state = Rng(state_ ^ bytes.size()).next();
  std::uint64_t word = 0;
  for (; bytes.size() >= sizeof word; bytes.remove_prefix(sizeof word)) {
    std::memcpy(&word, bytes.data(), sizeof word);
    state = Rng(state ^ word).next();
  }
  if (!bytes.empty()) {
    word = 0;
    std::memcpy(&word, bytes.data(), bytes.size());
    state = Rng(state ^ word).next();
  }
  state_ = state;
  return *this;
}

}  // namespace assay
