// A row that sums up other rows is refused, and one that only looks like it is read.
#include "assay/rng.hpp"
#include "base/format.hpp"
#include "formats/table.hpp"
#include "tests/formats/samples.hpp"
#include "tests/support/support.hpp"

namespace assay::testing {
namespace {

const std::string kSphereNames = "name,x,y,z,r\n";
const std::string kThreeSpheres = "a,1,2,3,0.5\nb,4,5,6,0.5\nc,7,8,9,0.5\n";

std::string refusal_of_spheres(const std::string& text) {
  return error_from([&] { parse_table(text, spheres()); });
}

TEST(SummaryRow, IsRefusedWithItsLineAndTheRemedy) {
  EXPECT_EQ(refusal_of_spheres(kSphereNames + kThreeSpheres + "Total,12,15,18,1.5\n"),
            "line 5, column 1: the row 'Total' seems to sum up other rows. Remove it, or start it "
            "with #. If it is data, rename it");
  EXPECT_EQ(
      parse_table(kSphereNames + kThreeSpheres + "#Total,12,15,18,1.5\n", spheres()).values.shape(),
      (Shape{3, 4}));
}

TEST(SummaryRow, IsFoundByItsLabelOrItsNumbersAtEitherEnd) {
  for (const std::string row :
       {"Sum,12,15,18,1.5\n", "Grand total:,0,0,0,0\n", "Average,4,5,6,0.5\n", "All,4,5,6,0.5\n",
        "std,3,3,3,0\n", "Max,7,8,9,0.5\n", "North Total,12,15,18,1.5\n", ",12,15,18,1.5\n",
        ",4,5,6,0.5\n", "Razem,12,15,18,1.5\n"}) {
    const std::string last = fmt::format("{}{}{}", kSphereNames, kThreeSpheres, row);
    const std::string first = fmt::format("{}{}{}", kSphereNames, row, kThreeSpheres);
    EXPECT_TRUE(contains(refusal_of_spheres(last), "line 5, column 1: th")) << row;
    EXPECT_TRUE(contains(refusal_of_spheres(first), "line 2, column 1: th")) << row;
  }
}

TEST(SummaryRow, IsFoundInOtherLayouts) {
  const std::pair<const char*, const char*> samples[] = {
      {",x,y,z\ncount,3,3,3\nmean,4,5,6\nstd,3,3,3\n", "line 2, column 1: the row 'count'"},
      {"a,1,2,3\nb,4,5,7\nSubtotal,5,7,10\nc,9,9,9\n", "line 3, column 1: the row 'Subtotal'"},
      {"x,y,z,name\n1,2,3,a\n4,5,7,b\n5,7,10,Total\n", "line 4, column 4: the row 'Total'"},
      {"id,x,y,z\n1,1,2,3\n2,4,5,7\nRazem,5,7,10\n", "line 4, column 1: this row seems"},
      {"1.25 2.5 3\n4.5 5.25 7\n2.5 1.5 3\n8.25 9.25 13\n", "line 4, column 1: this row seems"}};
  for (const auto& [text, message] : samples)
    EXPECT_TRUE(contains(refusal_of_spheres(text), message));
}

TEST(SummaryRow, IsNotAnOrdinaryRow) {
  for (const char* text :
       {"Anna,1,2,3\nMax,4,5,1\nMin,7,0,9\n",
        "Total Station,1,2,3\nMean Creek,4,5,1\nSummit,7,0,9\n", "a,1,1,1\nb,2,2,2\nc,3,3,3\n",
        "a,1,2,3\nb,4,5,1\n,7,0,9\n", "0.25 0 0\n0 0.75 0\n0.25 0.75 0\n",
        "left,1,2,3\nright,3,4,5\ncentre,2,3,4\n",
        "x,y,z,fit\n1,2,3,average\n4,5,1,good\n7,0,9,average\n"}) {
    EXPECT_EQ(parse_table(text, spheres()).values.shape(), (Shape{3, 3})) << text;
  }
}

// Here a row often equals the sum of those above it.
TEST(SummaryRow, IsNotFoundAmongManySmallWholeNumbers) {
  Rng rng(4);
  std::string text = "x,y\n";
  for (int i = 0; i < 5000; ++i)
    text += fmt::format("{},{}\n", static_cast<int>(rng.next() % 7) - 3,
                        static_cast<int>(rng.next() % 7) - 3);
  EXPECT_EQ(parse_table(text, xy()).values.shape(), (Shape{5000, 2}));
}

}  // namespace
}  // namespace assay::testing
