// --columns, from the command line to the worker.
#include "formats/npy.hpp"
#include "tests/support/program.hpp"

namespace assay::testing {
namespace {

class ColumnsFlag : public ProgramTest {
 protected:
  void SetUp() override { write("a.csv", "time,north,east\n9,0.25,0.5\n"); }
};

TEST_F(ColumnsFlag, IsTheRemedyForAHeaderOfOtherNames) {
  const Ran refused = assay("simulate wave --input a.csv --out s");
  EXPECT_EQ(refused.code, 2);
  EXPECT_TRUE(contains(refused.err, "--columns x,y"));
  ASSERT_EQ(assay("simulate wave --input a.csv --columns -,y,x --out s").code, 0);
  EXPECT_TRUE(
      identical(read_npy(folder / "s/input/points.npy"), Array::of<float>({1, 2}, {0.5, 0.25})));
}

TEST_F(ColumnsFlag, IsRefusedWithoutATable) {
  EXPECT_TRUE(contains(assay("run wave --columns x,y").err, "--columns needs --input"));
  EXPECT_TRUE(contains(assay("run wave --input . --columns x,y").err, ". is a folder"));
  EXPECT_TRUE(contains(assay("run jacobi --input a.csv --columns x,y").err, "jacobi takes none"));
}

}  // namespace
}  // namespace assay::testing
