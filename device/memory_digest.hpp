// A digest of memory that the host and a GPU compute alike: a sum over its words, in any order.
#pragma once

#include <cstddef>
#include <cstdint>

#include "assay/rng.hpp"

namespace assay {

struct Region {
  const std::byte* data = nullptr;
  std::int64_t bytes = 0;
};

// What the 8 bytes at `index` add. A last, shorter word is filled up with zeros.
constexpr std::uint64_t digest_term(std::uint64_t word, std::int64_t index) {
  return Rng(word ^ static_cast<std::uint64_t>(index) * 0xD6E8FEB86659FD93ULL).next();
}

std::uint64_t host_digest(Region region);

}  // namespace assay
