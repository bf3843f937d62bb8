// The settings of this process's threads that a user's code can change under everybody else's.
#pragma once

#include <sched.h>

#include <cfenv>
#include <vector>

namespace assay {

class HostState {
 public:
  // Of this thread and, if `with_pool`, of OpenMP's too. That wakes them.
  explicit HostState(bool with_pool);

  void restore() const;
  // Whether this thread's settings are still these.
  bool is_current() const;

 private:
  struct Thread {
    std::fenv_t floating_point{};
    cpu_set_t cores{};

    static Thread current();
    void restore() const;
  };
  struct Team {
    int threads = 0;
    int dynamic = 0;
    int levels = 0;
    unsigned schedule = 0;
    int chunk = 0;

    static Team current();
    bool operator==(const Team&) const = default;
  };

  Team team_ = Team::current();
  Thread own_ = Thread::current();
  std::vector<Thread> pool_;
  unsigned modes_;
};

}  // namespace assay
