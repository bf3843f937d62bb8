// report.html in headless Chromium.
#include "base/files.hpp"
#include "reports/html/html_report.hpp"
#include "tests/results/made_up.hpp"
#include "tests/support/program.hpp"

namespace assay::testing {
namespace {

using Browser = ProgramTest;

TEST_F(Browser, ThePageDrawsFiltersAndKeepsHostileTextInertInANarrowWindow) {
  if (!find_program("chromium")) GTEST_SKIP() << "chromium is not on the PATH";
  Results results = hostile_ladder();
  results.cases.push_back(timed_case("plain", {1e-3}, 500));
  results.cases.push_back(timed_case("plain", {4e-3}, 2000));
  const Series series = series_of(results);
  write("report.html", html_report(Report({&series, 1})) + "<script>" +
                           read_file(source_path("tests/reports/probe.js"), 1 << 20) + "</script>");

  // Containers have no sandbox to offer, and the test has no business on the network.
  const Ran ran = execute(
      {"chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage",
       "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
       "--user-data-dir=" + (folder / "profile").string(), "--window-size=500,900",
       "--virtual-time-budget=5000", "--dump-dom", "file://" + (folder / "report.html").string()});
  // The scripts are the page's and the probe; the charts error, sweep and roofline.
  EXPECT_TRUE(contains(ran.out,
                       "scripts: 2; fetched: 0; overflows: false; charts: 3; workloads: 3; "
                       "bars: 2.0; name is text: true; filtered: 1"))
      << ran.err;
}

}  // namespace
}  // namespace assay::testing
