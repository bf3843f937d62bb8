#include "core/registry.hpp"

#include <cstdio>
#include <cstdlib>

#include "assay/register.hpp"
#include "tests/support/support.hpp"

namespace assay::testing {
namespace {

CpuLaunch idle(Bind& /*unused*/) {
  return [] {};
}

Problem sound_problem(const char* name) {
  return {.name = name,
          .params = {integer_param("count", 1), real_param("dt", 1)},
          .arrays = {{"out", Role::kOut, DType::kFloat32, {"count"}}},
          .solve = [](const Workload&, Expected&) {}};
}

const Register listed{sound_problem("listed")};
const Register broken{{.problem = "listed", .name = "broken", .caught_on = "count=1"}, idle};
const Register second{{.problem = "listed", .name = "plain"}, idle};
const Register third{{.problem = "listed", .name = "fancy"}, idle};

// Nothing can be unregistered, so each faulty entry is made in a process of its own.
void expect_registry_error(const std::function<void()>& add, const char* pattern) {
  const auto check = [&] {
    add();
    std::fputs(error_from(check_registry).c_str(), stderr);
    std::_Exit(0);
  };
  EXPECT_EXIT(check(), ::testing::ExitedWithCode(0), pattern);
}

TEST(Registry, KeepsTheOrderOfRegistrationAndSetsMutantsApart) {
  EXPECT_NO_THROW(check_registry());
  const Problem& problem = find_problem("listed");
  const auto variants = variants_of(problem);
  ASSERT_EQ(variants.size(), 2U);
  EXPECT_EQ(variants[1]->name, "fancy");
  EXPECT_EQ(mutants_of(problem), std::vector{&variant_with(problem, {"broken"})});
}

TEST(Registry, SuggestsTheNearestName) {
  EXPECT_TRUE(contains(error_from([] { find_problem("lsted"); }), "Did you mean 'listed'?"));
  EXPECT_TRUE(contains(error_from([] { find_variant(find_problem("listed"), "fncy"); }),
                       "Did you mean 'fancy'?"));
}

TEST(RegistryDeathTest, RefusesAFaultyProblem) {
  const std::pair<void (*)(Problem&), const char*> faults[] = {
      {[](Problem& p) { p.name = "listed"; }, "duplicate problem name 'listed'"},
      {[](Problem& p) { p.name = "a/b"; }, "must be letters, digits"},
      {[](Problem& p) { p.solve = nullptr; }, "no solve function"},
      {[](Problem& p) { p.params[1].name = "count"; }, "duplicate parameter"},
      {[](Problem& p) { p.params[0].follows = "dt"; }, "follows no earlier parameter"},
      {[](Problem& p) { p.params[0].min = 2; }, "count must be at least 2"},
      {[](Problem& p) { p.arrays[0].role = Role::kIn; }, "no output"},
      {[](Problem& p) { p.arrays[0].shape[0] = "dt"; }, "'dt' is not an integer parameter"},
      {[](Problem& p) { p.arrays[0].shape.push_back(Dim::late("n")); }, "must be a 1-D output"},
      {[](Problem& p) { p.arrays[0].element = "dt"; }, "not a choice of element types"},
      {[](Problem& p) {
         p.table = {{"x"}, 1};
       },
       "must have a required column"},
      {[](Problem& p) { p.table = {{"x"}}; }, "has no input"}};
  for (const auto& fault : faults) {
    Problem problem = sound_problem("faulty");
    fault.first(problem);
    expect_registry_error([&] { const Register entry(problem); }, fault.second);
  }
}

TEST(RegistryDeathTest, RefusesAFaultyVariant) {
  const std::pair<Variant, const char*> faults[] = {
      {{.problem = "listed", .name = "plain"}, "duplicate variant name 'listed/plain'"},
      {{.problem = "listed", .name = "reference"}, "duplicate variant name"},
      {{.problem = "absent", .name = "mine"}, "unknown problem 'absent'"},
      {{.problem = "listed", .name = "mine", .accuracy = "loose"}, "no accuracy class 'loose'"}};
  for (const auto& fault : faults) {
    expect_registry_error([&] { const Register entry(fault.first, idle); }, fault.second);
  }
}

}  // namespace
}  // namespace assay::testing
