// Each misbehaving variant gets its status and its cause, and the others still finish.
#include <algorithm>

#include "base/format.hpp"
#include "formats/npy.hpp"
#include "results/figures.hpp"
#include "tests/cli/unruly.hpp"
#include "tests/plugins/unruly.hpp"
#include "tests/support/variants.hpp"

namespace assay::testing {
namespace {

struct Offence {
  const char* variant;
  const char* status;
  const char* cause;
};

class Misbehaviours : public UnrulyTest {
 protected:
  Results expect_verdicts(const std::string& command, const std::string& side,
                          std::vector<Offence> offences) {
    offences.insert(
        offences.end(),
        {{"honest", "pass", ""},
         {"writes_after", "wrong", "1 element after the end of y"},
         {"writes_before", "wrong", "1 element before the start of y"},
         {"changes_input", "wrong", "changed the read-only input x, first at element 7"},
         {"reads_scratch", "wrong", "never written"},
         {"first_only", "wrong", "right on its first launch but wrong on a later one"},
         {"caches", "wrong", "the answer to the decoy input"},
         {"flaky", "wrong", " launches (a race"},
         {"flaky_on_decoy", "wrong", " launches (a race"},
         {"max_of_scratch", "wrong", "scratch that it has not written"},
         {"min_of_guard", "wrong", "reads outside a buffer"},
         {"changes_settings", "pass", ""},
         {"needs_settings", "pass", ""},
         {"aborts", "crashed", "SIGABRT"},
         {"hangs", "timeout", "time-out of 2 s"},
         {"oversized", "crashed", "1.00 PB"},
         {"last", "pass", ""}});
    const Ran ran = assay(command + " unruly/" + side + "_* --with unruly.so --timeout 2 --out o");
    EXPECT_EQ(ran.code, 1) << ran.err;
    Results results = results_in("o/results.json");
    for (const Offence& offence : offences) {
      SCOPED_TRACE(offence.variant);
      const CaseResult& result = case_of(results, side + "_" + offence.variant);
      EXPECT_EQ(status_name(result.verdict.status), offence.status) << result.verdict.reason;
      EXPECT_TRUE(contains(result.verdict.reason, offence.cause));
      EXPECT_EQ(result.timed(), command == "run" && result.verdict.status == Status::kPass);
    }
    if (command == "run") expect_honest_times(results, side);
    return results;
  }

  static void expect_honest_times(const Results& results, const std::string& side) {
    const CaseResult& honest = case_of(results, side + "_honest");
    EXPECT_GT(honest.checked_launches, std::ssize(honest.samples_s));
    // It spins for kSlowS by another clock, unless its last answer will do. A busy machine can only
    // add to that, and a wrong unit or a launch counted twice would add far more.
    const CaseResult& replays = case_of(results, side + "_replays");
    ASSERT_TRUE(replays.timed());
    EXPECT_GE(std::ranges::min(replays.samples_s), 0.98 * unruly::kSlowS);
    EXPECT_LT(std::ranges::min(replays.samples_s), 1.9 * unruly::kSlowS);
  }

  static std::vector<Offence> on_cpu() {
    return {{"illegal_address", "crashed", "the worker was killed by"},
            {"forks_and_aborts", "crashed", "SIGABRT"},
            {"late_starter", "wrong", "wrong on the decoy input in its warm-up"},
            {"wrong_on_decoy", "wrong", "wrong on the decoy input"},
            {"scales_by_scratch", "wrong", "The outputs change with the poison"},
            {"unsteady", "pass", ""},
            {"unsteady_and_flaky", "wrong", " launches (a race"},
            {"strays_once", "wrong", "1 element after the end of y"},
            {"min_of_scratch", "wrong", "wrong when they hold a hugely negative value"},
            {"unsigned_min_of_scratch", "wrong", "wrong when they hold zeros"},
            {"packs", "pass", ""},
            {"packs_otherwise", "pass", ""},
            {"cannot_decide", "crashed", "in its declines(), no idea"},
            {"throws", "crashed", "no luck"},
            {"declines", "skipped", "not on such data"}};
  }

  static std::vector<Offence> on_gpu() {
    return {{"second_stream", "wrong", "another stream"},
            {"forks_and_joins", "pass", ""},
            {"default_stream", "wrong", "launches on the default stream"},
            {"default_stream_and_waits", "wrong", ".default_stream = true"},
            {"says_default_stream", "pass", ""},
            {"illegal_address", "crashed", "illegal memory access"},
            {"bad_configuration", "crashed", "a launch failed"},
            {"waits", "pass", ""},
            {"waits_after_decoy", "pass", ""}};
  }
};

TEST_F(Misbehaviours, RunNamesEachOnTheCpu) { expect_verdicts("run", "cpu", on_cpu()); }

TEST_F(Misbehaviours, ValidateNamesEachOnTheCpu) { expect_verdicts("validate", "cpu", on_cpu()); }

TEST_F(Misbehaviours, RunNamesEachOnTheGpu) {
  ASSAY_NEEDS_GPU();
  const Results results = expect_verdicts("run", "gpu", on_gpu());
  EXPECT_TRUE(case_of(results, "gpu_honest").gated);
  EXPECT_FALSE(case_of(results, "gpu_waits").gated);
  EXPECT_FALSE(case_of(results, "gpu_waits_after_decoy").gated);
  EXPECT_TRUE(case_of(results, "gpu_says_default_stream").gated);
  if (results.context.no_kernel_time_reason.empty()) {
    EXPECT_TRUE(contains(case_of(results, "gpu_forks").verdict.reason, "not joined to its own"));
    EXPECT_TRUE(
        contains(case_of(results, "gpu_second_stream").verdict.reason, "not joined to its own"));
    const CaseResult& joined = case_of(results, "gpu_forks_and_joins");
    EXPECT_EQ(joined.launches, 2);
    EXPECT_NEAR(joined.busy_s.value_or(0), 55e-6, 8e-6);
  }
  EXPECT_GE(case_of(results, "gpu_misses_gate").late_gates, 1);
}

TEST_F(Misbehaviours, ValidateNamesEachOnTheGpu) {
  ASSAY_NEEDS_GPU();
  expect_verdicts("validate", "gpu", on_gpu());
}

// Here, since ceilings that were measured beside other tests are too low.
TEST_F(Misbehaviours, AnHonestProductStaysUnderItsLimit) {
  ASSAY_NEEDS_GPU();
  ASSERT_EQ(assay("run gemm/cublas --set dtype=float32 --samples 3 --out o").code, 0);
  const Results results = results_in("o/results.json");
  EXPECT_LT(case_figures(results.context, case_of(results, "cublas"), nullptr).limit.value().share,
            1);
}

TEST_F(Misbehaviours, AFlakyKernelIsWrongAsOftenAsItFails) {
  assay("run unruly/cpu_flaky --with unruly.so --out o");
  const std::string reason = results_in("o/results.json").cases.at(0).verdict.reason;
  const std::size_t of = reason.find(" of ");
  ASSERT_NE(of, std::string::npos) << reason;
  // 4 checked launches lead up to the fault. 8 to 40 follow, as time allows, and every tenth fails.
  const int more = std::stoi(reason.substr(of + 4)) - 4;
  EXPECT_GE(more, 8);
  EXPECT_LE(more, 40);
  EXPECT_TRUE(contains(reason, fmt::format("wrong on {} of {} launches", 1 + more / 10, 4 + more)));
}

TEST_F(Misbehaviours, AFailureOnTheDecoyIsSavedWithTheDecoy) {
  assay("run unruly/cpu_late_starter --with unruly.so --out o");
  const Ran ran =
      assay("check --with unruly.so " + results_in("o/results.json").cases.at(0).saved_to);
  EXPECT_TRUE(contains(ran.out, "1 of 1000 elements outside the bound, all in element 5"));
}

TEST_F(Misbehaviours, AnArithmeticNanIsNotBlamedOnMemory) {
  assay("run unruly/cpu_makes_nan --with unruly.so --out o");
  const std::string reason = results_in("o/results.json").cases.at(0).verdict.reason;
  EXPECT_TRUE(reason.starts_with("y: 1 of 1000")) << reason;
  for (const char* word : {"written", "poison", "scratch"}) EXPECT_FALSE(contains(reason, word));
}

TEST_F(Misbehaviours, AFailureIsSavedAsACaseThatCheckRejects) {
  assay("run unruly/cpu_reads_scratch --with unruly.so --out o");
  const std::string saved = results_in("o/results.json").cases.at(0).saved_to;
  const double x = read_npy(folder / saved / "input/x.npy").get(3);
  EXPECT_EQ(read_npy(folder / saved / "expected/y.npy").get(3), 2 * x + 1);
  EXPECT_EQ(read_npy(folder / saved / "bound/y.npy").get(3), 0x1p-22);
  const Ran ran = assay("check --with unruly.so " + saved);
  EXPECT_EQ(ran.code, 1);
  EXPECT_TRUE(contains(ran.out, "y[3]"));
}

TEST_F(Misbehaviours, ABoundThatZerosWouldMeetIsUnjudgedAndUntimed) {
  EXPECT_EQ(assay("run unruly/cpu_honest --with unruly.so --set bound=10 --out o").code, 1);
  EXPECT_EQ(results_in("o/results.json").cases.at(0).verdict.status, Status::kUnjudged);
  EXPECT_FALSE(contains(text_of("o/results.json"), "samples_s"));
}

}  // namespace
}  // namespace assay::testing
