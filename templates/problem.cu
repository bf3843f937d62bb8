// A problem of your own, with one variant: y = a*x + y. Change it into yours, and then:
//
//   assay run --with THE_NAME.cu     checks and times it (`validate` tries awkward sizes)
//   assay audit --with THE_NAME.cu   shows whether the bound catches wrong outputs
#include <assay/assay.cuh>

namespace assay {
namespace {

// The right answer, in double. Tracked carries the worst error that float32 could make beside it.
void solve(const Workload& workload, Expected& expected) {
  const auto a = Tracked<float>(workload.params.real("a")).rounded();
  const auto x = workload.input<float>("x");
  const auto y = workload.input<float>("y");
  const TrackedOutput output(workload, expected, "y");
  for (std::int64_t i = 0; i < std::ssize(x); ++i) output.set(i, a * x[i] + y[i]);
}

const Register problem{Problem{
    .name = "THE_NAME",
    .about = "what a kernel must do, in one line",
    .params = {integer_param("count", 1 << 20), real_param("a", 1.7)},
    .arrays = {{"x", Role::kIn, DType::kFloat32, {"count"}},
               {"y", Role::kInOut, DType::kFloat32, {"count"}}},
    .solve = solve,
    .work =
        [](const Params& params) {
          return Work{.items = {{"values", params.real("count")}},
                      .bytes = 12 * params.real("count")};
        },
    .suites = {.smoke = {{"count=4099"}}, .awkward = {{"count=0,1,255,256,257,100003"}}},
    .domain = {{"x", {-1e6, 1e6}}, {"y", {-1e6, 1e6}}},  // probes try other values, within these
}};

__global__ void update(float a, const float* x, float* y, std::int64_t count) {
  const std::int64_t i = thread_index();
  if (i < count) y[i] += a * x[i];
}

// This runs outside the clock, and what it returns runs inside it.
Launch prepare(Bind& bind) {
  const std::int64_t count = bind.params().integer("count");
  const auto a = static_cast<float>(bind.params().real("a"));
  const auto* x = bind.array<float>("x");
  auto* y = bind.array<float>("y");
  return [=](Stream stream) { update<<<blocks_for(count, 256), 256, 0, stream>>>(a, x, y, count); };
}

const Register variant{{.problem = "THE_NAME", .name = "naive", .idea = "a thread a value"},
                       prepare};

}  // namespace
}  // namespace assay
