// A quick digest that tells contents apart. It is no defence against forgery.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/format.hpp"

namespace assay {

class Digest {
 public:
  Digest& add(std::string_view bytes);

  std::string hex() const { return fmt::format("{:016x}", state_); }

 private:
  std::uint64_t state_ = 0;
};

}  // namespace assay
