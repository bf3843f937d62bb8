// y = 2x, as a problem with one mistake of its own, which a parameter chooses. Its variants are
// right.
#include <algorithm>
#include <stdexcept>

#include "assay/register.hpp"

namespace assay::mistaken {
namespace {

bool has(const Params& params, std::string_view mistake) {
  return params.choice("mistake") == mistake;
}

void solve(const Workload& workload, Expected& expected) {
  const Params& params = workload.params;
  const auto x = workload.input<float>("x");
  const auto signs = expected.values.at("sign").as<std::int32_t>();
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (i != 3 || !has(params, "no_value"))
      expected.value("y")[i] = 2.0 * x[i] + (has(params, "no_room") ? 1e-12 : 0);
    if (i != 3 || !has(params, "no_integer")) signs[i] = x[i] < 0 ? -1 : 1;
    double bound = has(params, "negative_bound") ? 1e-6 * x[i] : 0;
    if (i > 0 && has(params, "one_tight")) bound = 5;
    if (i == 0 && has(params, "one_wide")) bound = HUGE_VAL;
    if (i > 0 && has(params, "padding")) bound = kAnything;
    expected.bound("y")[i] = bound;
  }
}

Work work(const Params& params) {
  if (has(params, "work_throws")) throw std::runtime_error("no model");
  return {.items = {{"values", has(params, "work_nan") ? NAN : 1.0}},
          .bytes = has(params, "work_negative") ? -5.0 : 8.0};
}

const Register problem{Problem{
    .name = "mistaken",
    .params = {choice_param("mistake", {"none", "no_value", "no_integer", "no_room",
                                        "negative_bound", "one_tight", "one_wide", "padding",
                                        "work_throws", "work_nan", "work_negative", "no_launch"})},
    .arrays = {{"x", Role::kIn, DType::kFloat32, {200}},
               {"y", Role::kOut, DType::kFloat32, {200}},
               {"sign", Role::kOut, DType::kInt32, {200}}},
    .solve = solve,
    .work = work,
    .launches = [](const Params& params) { return has(params, "no_launch") ? 0 : 1; },
}};

CpuLaunch prepare(Bind& bind) {
  return [x = bind.array<float>("x"), y = bind.array<float>("y"),
          sign = bind.array<std::int32_t>("sign")] {
    std::transform(x, x + 200, y, [](float one) { return 2 * one; });
    std::transform(x, x + 200, sign, [](float one) { return one < 0 ? -1 : 1; });
  };
}

const Register variant{{.problem = "mistaken", .name = "right"}, prepare};

// Its generator forgets to write, so a variant that does nothing would be right.
const Register forgetful{Problem{
    .name = "forgetful",
    .arrays = {{"x", Role::kInOut, DType::kFloat32, {8}}},
    .solve =
        [](const Workload&, Expected& expected) {
          std::ranges::fill(expected.value("x"), 0);
          std::ranges::fill(expected.bound("x"), 0);
        },
    .generate = [](Workload&, Rng&) {},
}};

const Register idle{{.problem = "forgetful", .name = "idle"}, +[](Bind& bind) -> CpuLaunch {
                      bind.array<float>("x");
                      return [] {};
                    }};

// Its weights ignore the seed, so a variant could work on them while it prepares.
const Register weighted{Problem{
    .name = "weighted",
    .arrays = {{"x", Role::kInOut, DType::kFloat32, {32}}, {"w", Role::kIn, DType::kFloat32, {32}}},
    .solve =
        [](const Workload& workload, Expected& expected) {
          std::ranges::transform(workload.input<float>("x"), workload.input<float>("w"),
                                 expected.value("x").begin(), std::multiplies());
          std::ranges::fill(expected.bound("x"), 0);
        },
    .generate =
        [](Workload& workload, Rng& rng) {
          for (float& x : workload.input<float>("x")) x = static_cast<float>(rng.uniform(0, 1));
          for (float next = 1; float& w : workload.input<float>("w")) w = next++;
        },
}};

const Register scales{{.problem = "weighted", .name = "scales"}, +[](Bind& bind) -> CpuLaunch {
                        return [w = bind.array<float>("w"), x = bind.array<float>("x")] {
                          std::transform(x, x + 32, w, x, std::multiplies());
                        };
                      }};

// The answer is -1 throughout, which is also what the first poison reads as.
const Register absent{Problem{
    .name = "absent",
    .arrays = {{"place", Role::kOut, DType::kInt32, {8}}},
    .solve =
        [](const Workload&, Expected& expected) {
          std::ranges::fill(expected.values.at("place").as<std::int32_t>(), -1);
        },
}};

const Register lazy[] = {
    {{.problem = "absent", .name = "never_writes"},
     +[](Bind& bind) -> CpuLaunch {
       bind.array<std::int32_t>("place");
       return [] {};
     }},
    {{.problem = "absent", .name = "never_binds"}, +[](Bind&) -> CpuLaunch { return [] {}; }}};

}  // namespace
}  // namespace assay::mistaken
