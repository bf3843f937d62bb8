#include "device/host_state.hpp"

#include <omp.h>

#include <limits>

namespace assay {
namespace {

// An fenv_t also holds the flags that any arithmetic raises, so the modes are told by their effect.
unsigned floating_point_modes() {
  const volatile float subnormal = std::numeric_limits<float>::denorm_min();
  const int traps = fegetexcept();
  const bool flushes = traps != 0 || subnormal * 2 == 0;
  return static_cast<unsigned>(traps) << 24U | static_cast<unsigned>(std::fegetround()) << 1U |
         static_cast<unsigned>(flushes);
}

}  // namespace

HostState::Thread HostState::Thread::current() {
  Thread thread;
  std::fegetenv(&thread.floating_point);
  sched_getaffinity(0, sizeof thread.cores, &thread.cores);
  return thread;
}

void HostState::Thread::restore() const {
  std::fesetenv(&floating_point);
  if (const Thread now = current(); !CPU_EQUAL(&now.cores, &cores)) {
    sched_setaffinity(0, sizeof cores, &cores);
  }
}

HostState::Team HostState::Team::current() {
  omp_sched_t schedule = omp_sched_static;
  int chunk = 0;
  omp_get_schedule(&schedule, &chunk);
  return {omp_get_max_threads(), omp_get_dynamic(), omp_get_max_active_levels(), schedule, chunk};
}

HostState::HostState(bool with_pool) : modes_(floating_point_modes()) {
  if (!with_pool) return;
  pool_.resize(team_.threads, own_);
#pragma omp parallel
  pool_[omp_get_thread_num()] = Thread::current();
}

void HostState::restore() const {
  omp_set_num_threads(team_.threads);
  omp_set_dynamic(team_.dynamic);
  omp_set_max_active_levels(team_.levels);
  omp_set_schedule(static_cast<omp_sched_t>(team_.schedule), team_.chunk);
  own_.restore();
  if (pool_.empty()) return;
#pragma omp parallel
  pool_[omp_get_thread_num()].restore();
}

bool HostState::is_current() const {
  const Thread now = Thread::current();
  return team_ == Team::current() && modes_ == floating_point_modes() &&
         CPU_EQUAL(&now.cores, &own_.cores);
}

}  // namespace assay
