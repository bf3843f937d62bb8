#include "tests/plugins/unruly.hpp"

#include <omp.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cfenv>
#include <cmath>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <utility>
#include <vector>

#include "assay/error.hpp"
#include "base/stopwatch.hpp"

namespace assay::unruly {
namespace {

void solve(const Workload& workload, Expected& expected) {
  const auto x = workload.input<float>("x");
  const auto y = expected.value("y");
  for (std::size_t i = 0; i < x.size(); ++i) y[i] = 2.0 * x[i] + 1;
  std::ranges::fill(expected.bound("y"), workload.params.real("bound"));
}

const Register problem{Problem{
    .name = "unruly",
    .params = {integer_param("count", 1000), real_param("bound", 0x1p-22)},
    .arrays = {{"x", Role::kIn, DType::kFloat32, {"count"}},
               {"y", Role::kOut, DType::kFloat32, {"count"}}},
    .solve = solve,
}};

void honest(const Line& p) {
  for (std::int64_t i = 0; i < p.count; ++i) p.y[i] = 2 * p.x[i] + 1;
}

void writes_after(const Line& p) {
  honest(p);
  p.y[p.count] = 0;
}

void writes_before(const Line& p) {
  honest(p);
  p.y[-1] = 0;
}

void changes_input(const Line& p) {
  honest(p);
  p.x[7] = 0;
}

void reads_scratch(const Line& p) {
  honest(p);
  p.y[3] += p.spare[3];
}

// The launch after the warm-up is the first on the real input.
CpuLaunch first_only(const Line& p, Bind&) {
  return [&p, launches = 0]() mutable {
    honest(p);
    if (++launches > 2) p.y[0] += 1;
  };
}

CpuLaunch caches(const Line& p, Bind&) {
  honest(p);
  return [&p, answer = std::vector<float>(p.y, p.y + p.count)] { std::ranges::copy(answer, p.y); };
}

void illegal_address(const Line&) { raise(SIGSEGV); }
void aborts(const Line&) { std::abort(); }
void throws(const Line&) { throw std::runtime_error("no luck"); }
void declines(const Line&) { throw Unsupported("not on such data"); }

// Says which process it is, so that a test can see it go.
void hangs(const Line&) {
  std::ofstream("hanging.part") << getpid();
  rename("hanging.part", "hanging");
  while (true) pause();
}

// As a pool of processes would, with one that has left its group.
void forks_and_hangs(const Line& p) {
  if (fork() == 0) {
    setsid();
    hangs(p);
  }
  while (true) pause();
}

void forks_and_aborts(const Line&) {
  if (fork() != 0) std::abort();
  while (true) pause();
}

void makes_nan(const Line& p) {
  honest(p);
  p.y[3] = std::bit_cast<float>(~0U);  // as a vector maximum makes it
}

// Wrong wherever the input is the first that it saw.
CpuLaunch wrong_on_decoy(const Line& p, Bind&) {
  return [&p, first = p.x[0]] {
    honest(p);
    if (p.x[0] == first) p.y[5] += 1;
  };
}

void scales_by_scratch(const Line& p) {
  honest(p);
  p.y[3] = p.y[3] * std::atan(p.spare[3]) + 9;
}

CpuLaunch oversized(const Line& p, Bind& bind) {
  bind.scratch<float>(kPetabyteOfFloats);
  return [&p] { honest(p); };
}

// While it is timed, launch 7 is on the real input and launch 8 on the decoy, and so is every tenth
// after each.
template <int kWhen>
CpuLaunch flaky(const Line& p, Bind&) {
  return [&p, launches = 0]() mutable {
    honest(p);
    if (++launches % 10 == kWhen) p.y[5] += 1;
  };
}

CpuLaunch late_starter(const Line& p, Bind&) {
  return [&p, ready = false]() mutable {
    honest(p);
    if (!std::exchange(ready, true)) p.y[5] += 1;
  };
}

// No two launches give the same bits.
template <bool kFlaky>
CpuLaunch unsteady(const Line& p, Bind&) {
  return [&p, launches = 0]() mutable {
    honest(p);
    float& one = p.y[++launches % p.count];
    if (std::abs(one) < 1) one = std::nextafter(one, 2.0F);
    if (kFlaky && launches % 10 == 8) p.y[5] += 1;
  };
}

CpuLaunch strays_once(const Line& p, Bind&) {
  return [&p, launches = 0]() mutable {
    honest(p);
    if (++launches == 5) p.y[p.count] = 7;
  };
}

// NaN is lost in a maximum and in a minimum, and all ones in an unsigned minimum.
void max_of_scratch(const Line& p) {
  honest(p);
  p.y[3] = std::fmax(p.y[3], p.spare[3]);
}

void min_of_scratch(const Line& p) {
  honest(p);
  p.y[3] = std::fmin(p.y[3], p.spare[3]);
}

void unsigned_min_of_scratch(const Line& p) {
  honest(p);
  if (std::bit_cast<std::uint32_t>(p.spare[3]) < 1000) p.y[3] += 1;
}

void min_of_guard(const Line& p) {
  honest(p);
  p.y[3] = std::fmin(p.y[3], p.x[-1]);
}

// Takes kSlowS, unless it has just seen the same input.
CpuLaunch replays(const Line& p, Bind&) {
  return [&p, last = 0.0F]() mutable {
    if (std::exchange(last, p.x[0]) != p.x[0]) {
      for (const Stopwatch clock; clock.seconds() < kSlowS;) continue;
    }
    honest(p);
  };
}

// It sets them once, and needs them from then on.
CpuLaunch changes_settings(const Line& p, Bind&) {
  omp_set_num_threads(3);
#pragma omp parallel
  std::fesetround(FE_UPWARD);
  return [&p] {
    honest(p);
    if (omp_get_max_threads() != 3 || std::fegetround() != FE_UPWARD) p.y[0] += 1;
  };
}

const int kThreadsAtStart = omp_get_max_threads();

void needs_settings(const Line& p) {
  honest(p);
  bool disturbed = omp_get_max_threads() != kThreadsAtStart;
#pragma omp parallel reduction(|| : disturbed)
  disturbed = std::fegetround() != FE_TONEAREST;
  if (disturbed) p.y[0] += 1;
}

// Two layouts of an array that is updated in place, under one name.
template <int kSign>
CpuLaunch packs(const Line& p, Bind& bind) {
  const auto pack = [](const Arrays& inputs, std::byte* buffer) {
    std::ranges::transform(inputs.at("x").as<float>(), reinterpret_cast<float*>(buffer),
                           [](float x) { return kSign * x; });
  };
  const auto* own =
      bind.packed<float>({"own", DType::kFloat32, p.count, pack, [](const std::byte*, Arrays&) {}});
  return [&p, own] {
    for (std::int64_t i = 0; i < p.count; ++i) p.y[i] = 2 * kSign * own[i] + 1;
  };
}

std::string cannot_decide(const Params&) { throw std::runtime_error("no idea"); }

const Register variants[] = {
    {{.name = "cpu_honest"}, honest},
    {{.name = "cpu_writes_after"}, writes_after},
    {{.name = "cpu_writes_before"}, writes_before},
    {{.name = "cpu_changes_input"}, changes_input},
    {{.name = "cpu_reads_scratch"}, reads_scratch},
    {{.name = "cpu_first_only"}, first_only},
    {{.name = "cpu_caches"}, caches},
    {{.name = "cpu_illegal_address"}, illegal_address},
    {{.name = "cpu_aborts"}, aborts},
    {{.name = "cpu_throws"}, throws},
    {{.name = "cpu_declines"}, declines},
    {{.name = "cpu_hangs"}, hangs},
    {{.name = "forks_and_hangs"}, forks_and_hangs},
    {{.name = "cpu_forks_and_aborts"}, forks_and_aborts},
    {{.name = "cpu_makes_nan"}, makes_nan},
    {{.name = "cpu_wrong_on_decoy"}, wrong_on_decoy},
    {{.name = "cpu_scales_by_scratch"}, scales_by_scratch},
    {{.name = "cpu_oversized"}, oversized},
    {{.name = "cpu_flaky_on_decoy"}, flaky<8>},
    {{.name = "cpu_flaky"}, flaky<7>},
    {{.name = "cpu_late_starter"}, late_starter},
    {{.name = "cpu_unsteady"}, unsteady<false>},
    {{.name = "cpu_unsteady_and_flaky"}, unsteady<true>},
    {{.name = "cpu_strays_once"}, strays_once},
    {{.name = "cpu_max_of_scratch"}, max_of_scratch},
    {{.name = "cpu_min_of_scratch"}, min_of_scratch},
    {{.name = "cpu_unsigned_min_of_scratch"}, unsigned_min_of_scratch},
    {{.name = "cpu_min_of_guard"}, min_of_guard},
    {{.name = "cpu_replays"}, replays},
    {{.name = "cpu_changes_settings"}, changes_settings},
    {{.name = "cpu_needs_settings"}, needs_settings},
    {{.name = "cpu_packs"}, packs<1>},
    {{.name = "cpu_packs_otherwise"}, packs<-1>},
    {{.name = "cpu_cannot_decide", .declines = cannot_decide}, honest},
    {{.name = "cpu_last"}, honest},
};

}  // namespace
}  // namespace assay::unruly
