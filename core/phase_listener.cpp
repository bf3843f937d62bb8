#include "core/phase_listener.hpp"

#include "assay/variant.hpp"

namespace assay {
namespace {

thread_local PhaseListener* listener = nullptr;

}  // namespace

Phase::Phase(std::string_view name) {
  if (listener != nullptr) listener->begin(name);
}

Phase::~Phase() {
  if (listener != nullptr) listener->end();
}

PhaseListener::PhaseListener() { listener = this; }

PhaseListener::~PhaseListener() { listener = nullptr; }

}  // namespace assay
