// A mesh or a point cloud gives its vertices and nothing else.
#include "base/text.hpp"
#include "formats/table.hpp"
#include "tests/formats/samples.hpp"
#include "tests/support/support.hpp"

namespace assay::testing {
namespace {

const std::string kCorners = "1.5 0 0\n0 2.5 0\n0 0 3.5\n";
const std::string kPlyStart = "ply\nformat ascii 1.0\ncomment z y x\n";
const std::string kPlyVertex =
    "element vertex 3\nproperty float x\nproperty float y\nproperty float z\n";
const std::string kPlyFace = "element face 1\nproperty list uchar int vertex_indices\n";
const std::string kObjStart =
    "# Blender\nmtllib a.mtl\no Cube\nv 1.5 0 0 1 0 0\nvn 0 0 1\nvt 0.5 0.5\nv 0 2.5 0 1.0\n";
const std::string kPly = kPlyStart + kPlyVertex + kPlyFace + "end_header\n";

TEST(PointCloud, GivesItsVerticesAlone) {
  const std::string texts[] = {
      kPly + kCorners + "3 0 1 2\n",
      kPlyStart + kPlyFace + kPlyVertex + "end_header\n3 0 1 2\n" + kCorners,
      kPlyStart + kPlyVertex + "property float nx\nend_header\n1.5 0 0 1\n0 2.5 0 1\n0 0 3.5 1\n",
      kPlyStart +
          "element vertex 3\nproperty float z\nproperty float y\nproperty float x\n"
          "end_header\n0 0 1.5\n0 2.5 0\n3.5 0 0\n",
      "# .PCD v0.7\nVERSION 0.7\nFIELDS x y z\nSIZE 4 4 4\nPOINTS 3\nDATA ascii\n" + kCorners,
      "FIELDS h x y z\nCOUNT 2 1 1 1\nPOINTS 3\nDATA ascii\n" +
          with_replaced("7 7 " + kCorners, "0\n", "0\n7 7 "),
      "v 1.5 0 0\nv 0 2.5 0\nv 0 0 3.5\nf 1 2 3\n",
      "v 1.5 0 0\nv 0 2.5 0\nv 0 0 3.5\nl 1 2 3\n",
      kObjStart + "s off\nf 1/1/1 2/1/1 \\\n 3/1/1\ng b\nv 0 0 3.5 # last\n",
      "OFF\n3 1 0\n" + kCorners + "3 0 1 2\n",
      "# made today\nOFF3 1 0\n" + kCorners + "3 0 1 2\n",
      "COFF 3 0 0\n1.5 0 0 9 9 9 9\n0 2.5 0 9 9 9 9\n0 0 3.5 9 9 9 9\n"};
  for (const std::string& text : texts) {
    for (const std::string& saved : {text, "\uFEFF" + with_replaced(text, "\n", " \r\n")}) {
      const Array values = parse_table(saved, spheres()).values;
      EXPECT_TRUE(identical(values, Array::of<double>({3, 3}, {1.5, 0, 0, 0, 2.5, 0, 0, 0, 3.5})))
          << saved;
    }
  }
}

TEST(PointCloud, MayHaveARadius) {
  const std::string text =
      kPlyStart + kPlyVertex + "property float radius\nend_header\n1 2 3 4\n1 2 3 5\n1 2 3 6\n";
  EXPECT_EQ(numbers_of(parse_table(text, spheres()).values),
            (Numbers{1, 2, 3, 4, 1, 2, 3, 5, 1, 2, 3, 6}));
}

TEST(PointCloud, IsNotMistakenForATableWithSuchLabels) {
  for (const char* text :
       {"v 1.5 2.5\nw 3.5 4.5\n", "g 1.5 2.5\nv 3.5 4.5\n", "v x y\n7 1.5 2.5\n8 3.5 4.5\n",
        "VERSION 2 of the survey\n1.5 2.5\n3.5 4.5\n", "OFF the coast\n1.5 2.5\n3.5 4.5\n"}) {
    EXPECT_EQ(numbers_of(parse_table(text, xy()).values), (Numbers{1.5, 2.5, 3.5, 4.5})) << text;
  }
}

TEST(PointCloud, ThatIsDamagedIsRefusedByCause) {
  const std::pair<std::string, const char*> samples[] = {
      {kPly + "1 2 3\n4 5 6\n3 0 1 2\n",
       "line 13, column 1: a vertex has 3 values, and this line has 4"},
      {kPly + "1 2 3\n4 oops 6\n7 8 9\n3 0 1 2\n", "line 12, column 2: y is 'oops'"},
      {kPly + kCorners, "it is truncated: its header promises 4 lines of data, and it has 3"},
      {kPlyStart + kPlyVertex, "without end_header"},
      {kPlyStart + kPlyFace + "end_header\n3 0 1 2\n", "without a vertex element"},
      {kPlyStart + "element vertex 1\nend_header\n1 2 3\n", "a vertex has 0 values"},
      {kPlyStart + "element vertex -1\nend_header\n", "'-1' is not a count"},
      {kPlyStart + "element vertex 999999999999\nend_header\n", "it is truncated"},
      {"FIELDS a b c\nPOINTS 3\nDATA ascii\n" + kCorners, "has no column named x"},
      {"FIELDS x y z\nPOINTS 2\nDATA ascii\n" + kCorners, "it is too long"},
      {"FIELDS x\nCOUNT 999999999999\nPOINTS 1\nDATA ascii\n", "past the limit"},
      {"OFF\n4 1 0\n" + kCorners + "3 0 1 2\n", "it is truncated"},
      {"4OFF\n1 0 0\n1 2 3 4\n", "other than three dimensions"},
      {"v 1 2 3\nv 4 5\nf 1 2 1\n", "line 2, column 3: the row is short"}};
  for (const auto& sample : samples) {
    EXPECT_TRUE(contains(error_from([&] { parse_table(sample.first, spheres()); }), sample.second))
        << sample.first;
  }
}

}  // namespace
}  // namespace assay::testing
