// Reading what ncu and compute-sanitizer printed for our own kernels on an H100.
#include "base/files.hpp"
#include "base/text.hpp"
#include "reports/counters.hpp"
#include "run/ncu_export.hpp"
#include "run/sanitizer_log.hpp"
#include "tests/support/support.hpp"

namespace assay::testing {
namespace {

// Three of the ten steps of particles/aos on 2^25 particles, without the columns on the device.
std::vector<KernelMetrics> recorded_kernels() {
  return parse_ncu_export("==PROF== Connected\n" +
                          read_file(source_path("tests/harness/particles_aos.csv"), 1 << 20));
}

CaseResult profiled_aos(double share) {
  CaseResult result{.id = "particles/aos/count=33554432",
                    .problem = "particles",
                    .variant = "aos",
                    .time_s = 0.0118,
                    .work = {.bytes = 10 * 40 * 0x1p25},
                    .bytes_moved = 10 * 64 * 0x1p25};
  result.counters = summarise_kernels(recorded_kernels(), share, result);
  return result;
}

TEST(NcuExport, SumsOverTheLaunchesAndScalesTheModelToThem) {
  const Counters counters = profiled_aos(0.3).counters.value();
  EXPECT_EQ(counters.kernels, 3);
  EXPECT_TRUE(counters.capped);
  EXPECT_DOUBLE_EQ(counters.model_bytes.value(), 3 * 64 * 0x1p25);
  EXPECT_NEAR(counters.dram_bytes.value() / (3 * 64 * 0x1p25), 1, 0.02);
  // Each lane's field lies in a sector of its own.
  EXPECT_EQ(counters.sectors_per_request, 32);
  EXPECT_EQ(counters.registers, 16);
  EXPECT_EQ(counters.spill_bytes, 0);
  EXPECT_EQ(counters.top_stall, "load/store queue");
}

TEST(NcuExport, NamesTheLimiterAndTheWaste) {
  const std::vector cases{profiled_aos(0.3)};
  EXPECT_TRUE(
      contains(cases[0].counters.value().limiter, "1.6 times the bytes that the problem needs"));
  const std::string table = terminal_counters(cases, {});
  EXPECT_TRUE(contains(table, "aos is limited by L2 throughput"));
  EXPECT_TRUE(contains(table, "first 3"));
}

TEST(NcuExport, ClaimsNoModelForAnUnknownShareAndNoCounterThatIsAbsent) {
  EXPECT_FALSE(profiled_aos(0).counters.value().model_bytes);
  const auto kernels =
      parse_ncu_export(R"("ID","dram__bytes_read.sum","launch__registers_per_thread"
"","byte","register/thread"
"0","n/a","1,024"
)");
  const Counters counters = summarise_kernels(kernels, 1, {});
  EXPECT_FALSE(counters.dram_bytes);
  EXPECT_EQ(counters.registers, 1024);
}

TEST(NcuExport, ADecimalCommaIsNeverDropped) {
  const KernelMetrics kernel = parse_ncu_export(R"("ID","a","b","c","d","e"
"0","66,58","1.073.775,360","26,327,564.80","66.58","1,024"
)")
                                   .at(0);
  EXPECT_EQ(kernel, (KernelMetrics{{"ID", 0}, {"c", 26327564.8}, {"d", 66.58}, {"e", 1024}}));
}

// As `ncu --query-metrics` lists a GPU that has all our metrics but those that contain `lacking`.
std::string listing_of(const std::string& device, const std::string& lacking) {
  std::string listing = "Device " + device + "\n---- ----\nMetric Name  Metric Type\n---- ----\n";
  for (const std::string& name : split(ncu_metrics("", "") + ",dram__bytes", ',')) {
    if (!name.starts_with("launch__") && name.find(lacking) == std::string::npos)
      listing += name.substr(0, name.find('.')) + "  Counter  # of things\n";
  }
  return listing;
}

TEST(NcuMetrics, AreThoseOfTheGpuInUse) {
  const std::string listing =
      listing_of("Old (GH100)", "nothing") + listing_of("New (GB202)", "dram__bytes_");
  const std::string all = ncu_metrics("", "");
  EXPECT_EQ(ncu_metrics(listing, "Old"), all);
  EXPECT_EQ(ncu_metrics(listing, "Unlisted"), all);
  EXPECT_EQ(
      ncu_metrics(listing, "New"),
      with_replaced(all, "dram__bytes_read.sum,dram__bytes_write.sum,", "") + ",dram__bytes.sum");
  EXPECT_FALSE(contains(ncu_metrics(listing_of("Orin", "dram__"), "Orin"), "dram__"));
  EXPECT_EQ(summarise_kernels({{{"dram__bytes.sum", 5}}}, 1, {}).dram_bytes, 5);
}

TEST(NcuMetrics, AreAllAskedForIfTheListingMakesNoSense) {
  const std::string all = ncu_metrics("", "");
  EXPECT_TRUE(contains(all, "imc_miss"));
  for (const std::string& listing :
       {std::string("==ERROR== Driver could not be loaded.\n"),
        std::string("gpu__time_duration  Counter\n"), listing_of("Card", "gpu__time")}) {
    EXPECT_EQ(ncu_metrics(listing, "Card"), all);
  }
}

std::string first_finding(std::string_view log) { return read_sanitizer_log(log).finding; }

TEST(SanitizerOutput, ANoticeIsNoFindingAndHidesNone) {
  for (const std::string notice :
       {"Warning: Detected overflow of tracked cuda::barrier structures. Results might be "
        "incorrect",
        "Internal Sanitizer Error: it didn't track the launch of a kernel at 0x10",
        "Tracking kernels launched by child processes requires the --target-processes all "
        "option."}) {
    const std::string opening = "========= COMPUTE-SANITIZER\n========= " + notice + "\n";
    const SanitizerLog log =
        read_sanitizer_log(opening + "========= ERROR SUMMARY: " +
                           (notice.starts_with("Internal") ? "1 error\n" : "0 errors\n"));
    EXPECT_EQ(log.finding, "");
    EXPECT_EQ(log.notices, std::vector{notice});
    EXPECT_EQ(first_finding(opening + "========= Invalid __global__ read of size 4 bytes\n"
                                      "the program's own line\n"
                                      "=========     at scale+0x50\n"),
              "Invalid __global__ read of size 4 bytes at scale+0x50");
  }
}

TEST(SanitizerOutput, AWarningOfARaceAndAnyErrorThatItCountsAreFindings) {
  EXPECT_EQ(first_finding("========= Warning: Race reported between Write access at k+0xd0\n"),
            "Warning: Race reported between Write access at k+0xd0");
  EXPECT_EQ(first_finding("========= A new kind of fault\n========= ERROR SUMMARY: 1 error\n"),
            "A new kind of fault");
  EXPECT_TRUE(contains(error_from<MachineError>([] {
                         first_finding("========= Error: No attachable process found.\n");
                       }),
                       "cannot run here"));
}

TEST(SanitizerOutput, IsCleanWithOnlyItsBannerAndTheProgramsOwnLines) {
  EXPECT_EQ(first_finding("========= COMPUTE-SANITIZER\nError: from a kernel's printf\n========= "
                          "ERROR SUMMARY: 0 errors\n"),
            "");
}

TEST(SanitizerOutput, GivesTheFirstFindingOnOneLine) {
  EXPECT_EQ(first_finding(R"(========= COMPUTE-SANITIZER
========= Error: Race reported between Write access at racy_scale+0xd0 in unruly_gpu.cu:28
=========     and Read access at racy_scale+0x120 in unruly_gpu.cu:29 [96 hazards]
=========
========= Error: Race reported between Write access at racy_scale+0xd0 in unruly_gpu.cu:28
========= RACECHECK SUMMARY: 2 hazards displayed (3 errors, 0 warnings)
)"),
            "Error: Race reported between Write access at racy_scale+0xd0 in unruly_gpu.cu:28 and "
            "Read access at racy_scale+0x120 in unruly_gpu.cu:29 [96 hazards]");
}

}  // namespace
}  // namespace assay::testing
