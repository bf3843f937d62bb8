// The probes of a problem in C++, and what the reports and the comparison make of them.
#include "results/results_file.hpp"
#include "tests/support/program.hpp"

namespace assay::testing {
namespace {

class Probes : public ProgramTest {
 protected:
  Results probed(const std::string& words) {
    last = assay(words + " --out o --overwrite --with " +
                 built_path("tests/plugins/libprobed.so").string());
    return results_in("o/results.json");
  }

  static std::string reason_of(const Results& results, std::string_view variant) {
    return case_of(results, variant).verdict.reason;
  }

  Ran last;
};

TEST_F(Probes, ATimeIsShownOnlyAfterTheMemoryAndTheValues) {
  const Results results = probed("run --samples 3");
  EXPECT_EQ(last.code, 1);
  for (const char* variant : {"right", "by_fours", "needs_alignment", "may_spoil"})
    EXPECT_TRUE(case_of(results, variant).timed()) << variant << reason_of(results, variant);
  EXPECT_TRUE(contains(reason_of(results, "from_zero"), "some rows of x are negative"));
  EXPECT_TRUE(contains(reason_of(results, "peeks_ahead"), "past the end of x"));
  EXPECT_TRUE(contains(reason_of(results, "peeks_back"), "before the start of y"));
  EXPECT_TRUE(contains(reason_of(results, "spoils"), R"(.destroys = {"x"})"));
  EXPECT_TRUE(contains(reason_of(results, "from_zero"), "smallest: x = [[-"));
  EXPECT_TRUE(case_of(results, "from_zero").samples_s.empty());
  EXPECT_EQ(reason_of(probed("run probed/from_zero"), "from_zero"),
            reason_of(results, "from_zero"));
}

TEST_F(Probes, AProblemThatListsNoSizesIsGivenSome) {
  const Results results = probed("validate probed/right probed/*_fours probed/says_so");
  EXPECT_EQ(case_of(results, "right").probes.at("sizes").standing, Standing::kHolds);
  EXPECT_TRUE(contains(reason_of(results, "by_fours"), "where columns is 1."));
  EXPECT_TRUE(contains(reason_of(results, "by_fours"), R"(.assumes = {"given_sizes"})"));
  EXPECT_EQ(reason_of(results, "says_so") + reason_of(results, "only_fours"), "");
  const std::string shown[] = {last.out, assay("report o --format junit").out,
                               assay("report o --format html").out};
  for (const std::string& text : shown) {
    EXPECT_TRUE(contains(text, "memory, values, sizes"));
    EXPECT_TRUE(contains(text, "sizes (given_sizes)"));
    EXPECT_TRUE(contains(text, "whole vectors only"));
  }
}

TEST_F(Probes, ASizeThatIsSetStays) {
  EXPECT_EQ(reason_of(probed("validate probed/by_fours --set columns=12"), "by_fours"), "");
}

TEST_F(Probes, ASavedProbeIsTriedAloneAndAnyOtherFileIsRefused) {
  const std::string saved = case_of(probed("validate probed/by_fours"), "by_fours").saved_to;
  write("probe.json", text_of(saved + "/probe.json"));
  const Results results = probed("validate probed/*_fours --probe probe.json");
  EXPECT_EQ(case_of(results, "by_fours").verdict.status, Status::kWrong);
  EXPECT_EQ(case_of(results, "only_fours").probes.at("sizes").refused, 1);
  write("probe.json", "{}");
  probed("validate --probe probe.json");
  EXPECT_EQ(last.code, 2);
  EXPECT_TRUE(contains(last.err, "probe.json: it holds no probe"));
}

TEST_F(Probes, ASavedProbeIsTheSameForEachVariant) {
  write("probe.json",
        R"({"family": "memory", "text": "x is fenced", "params": {"rows": 8, "columns": 100},
      "fence": {"side": "end", "only": "x", "alignment": 16, "open": false}})");
  const Results results =
      probed("validate probed/needs_alignment probed/peeks_ahead --probe probe.json");
  EXPECT_EQ(results.cases.at(0).variant, "needs_alignment");
  EXPECT_EQ(reason_of(results, "needs_alignment"), "");
  EXPECT_TRUE(contains(reason_of(results, "peeks_ahead"), "past the end of x"));
}

TEST_F(Probes, AVariantMayNotStopHoldingAFamily) {
  const Results before = probed("run probed/right --samples 3");
  write_results(folder / "old.json", before);
  const auto compared = [&](const std::string& family, const FamilyResult& now) {
    Results after = before;
    after.cases.at(0).probes[family] = now;
    write_results(folder / "new.json", after);
    return assay("compare old.json new.json");
  };
  EXPECT_EQ(compared("values", {Standing::kHolds, 2}).code, 0);
  const Ran refusing = compared("values", {Standing::kRefuses, 2, 1, "too large"});
  EXPECT_EQ(refusing.code, 1);
  EXPECT_TRUE(contains(refusing.out, "it held values, and now refuses: too large"));
  const Ran assuming = compared("layouts", {Standing::kAssumes, 0, 0, "contiguous"});
  EXPECT_EQ(assuming.code, 1);
  EXPECT_TRUE(contains(assuming.out, "begun to assume layouts away"));
  EXPECT_EQ(assay("compare new.json old.json").code, 0);
}

}  // namespace
}  // namespace assay::testing
