// Driving ncu, with a script in its place and a CPU variant in place of a kernel.
#include <cstdlib>

#include "base/scoped_variable.hpp"
#include "base/text.hpp"
#include "reports/counters.hpp"
#include "run/ncu_export.hpp"
#include "run/nsight.hpp"
#include "tests/support/program.hpp"

namespace assay::testing {
namespace {

// It keeps its arguments, refuses an option twice, and writes numbers as the locale does. The files
// beside it say what it knows and finds.
constexpr const char* kStandInNcu = R"(#!/bin/sh
here=$(dirname "$0")
echo "$*" >>"$here/calls"
case $* in *--cache-control*--cache-control*) exit 1 ;; esac
case $1 in
  --query-metrics) exec cat "$here/listing" ;;
  --import)
    [ "$LC_ALL" = C ] && rate=66.58 || rate=66,58
    echo '"ID","lts__t_sectors.sum","lts__t_sector_hit_rate.pct"'
    exec sed "s/RATE/$rate/" "$here/kernels" ;;
esac
while [ "$2" != __host ]; do
  [ "$1" != --export ] || : >"$2"
  shift
done
exec "$@"
)";

class StandInNcu : public ProgramTest {
 protected:
  void SetUp() override {
    write("ncu", kStandInNcu);
    permissions(folder / "ncu", std::filesystem::perms::owner_all);
    launches(1);
  }

  void launches(int count) const {
    std::string rows;
    for (int i = 0; i < count; ++i) rows += R"("0","100","RATE")" + std::string("\n");
    write("kernels", rows);
  }

  Counters profile(bool warm, const std::vector<std::string>& arguments = {}) const {
    write("calls", "");
    Job job;
    job.device = "cpu";
    job.sampling.warm = warm;
    Host host({}, nullptr);
    Supervisor supervisor(host);
    const Plan plan =
        make_plan(supervisor, {{.suite = Suite::kSmoke, .cpu_sizes = true}, {"particles/cpu"}});
    return Profiler{host, arguments, folder.path(), 12, job}.count(plan.at(0),
                                                                   plan.at(0).cases.at(0), "a,b");
  }

 private:
  ScopedVariable path_{"PATH", folder.path().string() + ":/usr/bin:/bin"};
  ScopedVariable locale_{"LC_ALL", "de_DE.UTF-8"};
};

TEST_F(StandInNcu, CountersAreRightInADecimalCommaLocale) {
  EXPECT_DOUBLE_EQ(profile(false).l2_hit_share.value_or(0), 0.6658);
  EXPECT_TRUE(contains(text_of("calls"), "--metrics a,b "));
  EXPECT_STREQ(std::getenv("LC_ALL"), "de_DE.UTF-8");
}

TEST_F(StandInNcu, IsAskedForWhatItListsOrElseForAll) {
  const std::string all = ncu_metrics("", "");
  EXPECT_EQ(metrics_for("Card"), all);
  std::string listing;
  for (const std::string& name : split(all, ',')) listing += name.substr(0, name.find('.')) + "\n";
  write("listing", with_replaced(listing, "imc_miss", "other"));
  EXPECT_EQ(split(metrics_for("Card"), ',').size(), split(all, ',').size() - 1);
  EXPECT_FALSE(contains(metrics_for("Card"), "imc_miss"));
}

TEST_F(StandInNcu, FlushesTheCachesOnlyForACaseThatWasTimedCold) {
  EXPECT_EQ(profile(false).cache_note, "");
  EXPECT_FALSE(contains(text_of("calls"), "--cache-control"));
  EXPECT_EQ(profile(true).cache_note, "");
  EXPECT_TRUE(contains(text_of("calls"), "--cache-control none"));
}

TEST_F(StandInNcu, TheCountersSayWhereTheCachesWereNotAsTimed) {
  EXPECT_TRUE(contains(profile(true, {"--cache-control", "all"}).cache_note, "was timed warm"));
  EXPECT_TRUE(contains(profile(false, {"--cache-control=none"}).cache_note, "was timed cold"));
  launches(2);
  EXPECT_TRUE(contains(profile(true).cache_note, "each found its own data"));
  const std::vector<CaseResult> cases{{.variant = "two", .counters = profile(false)}};
  EXPECT_TRUE(contains(terminal_counters(cases, {}), "caches (two): ncu cannot restore"));
}

TEST_F(StandInNcu, AReportThatItCannotReadIsAnError) {
  remove(folder / "kernels");
  EXPECT_TRUE(contains(error_from<MachineError>([&] { profile(false); }), "ncu cannot read"));
}

}  // namespace
}  // namespace assay::testing
