// The harness's end of Phase.
#pragma once

#include <string_view>

namespace assay {

// While one exists, it hears the phases of its thread.
class PhaseListener {
 public:
  PhaseListener();
  PhaseListener(const PhaseListener&) = delete;
  PhaseListener& operator=(const PhaseListener&) = delete;
  virtual ~PhaseListener();
  virtual void begin(std::string_view name) = 0;
  virtual void end() noexcept = 0;
};

}  // namespace assay
