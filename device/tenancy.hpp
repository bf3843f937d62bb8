// The settings that one variant has made. They hold for its own code, and for nothing else.
#pragma once

#include <optional>

#include "device/host_state.hpp"

namespace assay {

// On the host: floating-point modes, the cores, and OpenMP's settings.
class Tenancy {
 public:
  // `uses_pool` is for a variant that is likely to run code on OpenMP's threads.
  explicit Tenancy(bool uses_pool) : uses_pool_(uses_pool) {}
  Tenancy(const Tenancy&) = delete;
  Tenancy& operator=(const Tenancy&) = delete;
  virtual ~Tenancy() = default;

  // Around a preparation or a launch, with nothing enqueued. leave() notes what the variant has
  // changed, for its next turn, and undoes it.
  virtual void enter();
  virtual void leave() noexcept;

  // Within those, around the variant's own enqueueing, so that the attributes that it gives the
  // stream do not hold for the harness's work on it.
  virtual void lend_stream() {}
  virtual void take_stream() {}

 private:
  bool uses_pool_;
  HostState harness_{true};
  std::optional<HostState> own_;  // once it has had a turn
};

}  // namespace assay
