#include "validate/reference_store.hpp"

#include <fstream>

#include "core/workload.hpp"
#include "tests/support/support.hpp"
#include "tests/support/variants.hpp"

namespace assay::testing {
namespace {

class Store : public ::testing::Test {
 protected:
  StoredReference entry(const Workload& of, const std::string& code = "code",
                        double capacity = 1e9) const {
    return {of, code, folder.path(), capacity};
  }

  TempDir folder;
  Workload workload = workload_of("gemm", "m=30 n=20 k=4096");
  Expected expected = solve_workload(workload);
};

TEST_F(Store, GivesBackAllThatWasSolved) {
  expected.capacity["late"] = 7;
  expected.scale = 0.1;
  entry(workload).offer(expected, 1);
  const Expected read = entry(workload).read().value();
  EXPECT_TRUE(identical(read.values.at("c"), expected.values.at("c")));
  EXPECT_TRUE(identical(read.bounds.at("c"), expected.bounds.at("c")));
  EXPECT_TRUE(identical(read.evidence.at("roots"), expected.evidence.at("roots")));
  EXPECT_EQ(read.capacity, expected.capacity);
  EXPECT_EQ(read.scale, 0.1);
  EXPECT_EQ(read.kind, BoundKind::kStatistical);
}

TEST_F(Store, KnowsOtherCodeParametersAndInput) {
  entry(workload).offer(expected, 1);
  EXPECT_FALSE(entry(workload, "edited").read());
  Workload other = workload;
  other.params["out"] = "float32";
  EXPECT_FALSE(entry(other).read());
  workload.inputs.at("b").set(777, 0.5);
  EXPECT_FALSE(entry(workload).read());
}

TEST_F(Store, KeepsOnlyWhatIsDearAndFits) {
  entry(workload).offer(expected, 0.01);
  entry(workload, "code", 1000).offer(expected, 1);
  EXPECT_TRUE(is_empty(folder.path()));
  // Room for one entry of 12 kB, and not for two.
  for (const char* code : {"older", "newer"}) entry(workload, code, 20e3).offer(expected, 1);
  EXPECT_FALSE(entry(workload, "older").read());
  EXPECT_TRUE(entry(workload, "newer").read());
}

TEST_F(Store, DoesNotKeepWhatTakesAsLongToWriteAsToSolve) {
  expected.evidence["large"] = Array(DType::kUInt8, {300'000'000});
  entry(workload).offer(expected, 0.4);
  EXPECT_TRUE(is_empty(folder.path()));
}

TEST_F(Store, DamageAnywhereIsAMiss) {
  for (const int place : {0, 15, 30, 90, 5000, 12000}) {
    entry(workload).offer(expected, 1);
    const std::filesystem::path file = *std::filesystem::directory_iterator(folder.path());
    std::fstream(file).seekp(place).put('\x7E');
    EXPECT_FALSE(entry(workload).read()) << place;
    entry(workload).offer(expected, 1);
    resize_file(file, place);
    EXPECT_FALSE(entry(workload).read()) << place;
  }
}

}  // namespace
}  // namespace assay::testing
