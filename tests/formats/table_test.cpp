// Tables as people save them read like clean ones.
#include "formats/table.hpp"

#include <cmath>

#include "base/text.hpp"
#include "tests/formats/samples.hpp"
#include "tests/support/support.hpp"

namespace assay::testing {
namespace {

void expect_each_reads(const TableInput& wanted, const Numbers& numbers,
                       std::initializer_list<std::string_view> texts) {
  for (const std::string_view text : texts) {
    SCOPED_TRACE(text);
    Numbers read;
    EXPECT_EQ(error_from([&] { read = numbers_of(parse_table(std::string(text), wanted).values); }),
              "nothing was thrown");
    EXPECT_EQ(read, numbers);
  }
}

void expect_two_points(std::initializer_list<std::string_view> texts) {
  expect_each_reads(xy(), {1.5, -2, 30, 0.25}, texts);
}

TEST(Table, ReadsEverySeparator) {
  expect_two_points({"1.5,-2\n30,0.25\n", "1.5, -2\n30, 0.25", "1.5 ,-2\n30 ,0.25\n",
                     "1.5;-2\n30;0.25\n", "1,5;-2\n30;0,25\n", "1.5\t-2\n30\t0.25\n",
                     "1,5\t-2\n30\t0,25\n", "  1.5   -2\n   30 0.25 \n", "1,5 -2\n30 0,25\n",
                     "1.5\t\t-2\n30\t0.25\n", "1.5|-2\n30|0.25\n", "1.5,-2,\n30,0.25,\n",
                     "\"1,5\",-2\n30,\"0,25\"\n", "x y\n1.5,-2\n30,0.25\n",
                     "x\t\ty\n1.5\t-2\n30\t\t0.25\n",
                     "```\n| y | x |\n|---|---|\n| -2 | 1.5 |\n| 0.25 | 30 |\n```\n"});
  expect_each_reads(xy(), {1, 2, 3, 4}, {"1 ,2\n3 ,4\n", "1 2\t7\t8\n3 4\t7\t8\n"});
}

TEST(Table, ReadsEveryLineEndAndEncoding) {
  expect_two_points({"x,y\r\n1.5,-2\r\n30,0.25\r\n", "x,y\r1.5,-2\r30,0.25\r",
                     "x,y\r\r\n1.5,-2\r\r\n30,0.25\r\r\n\x1A", "\xEF\xBB\xBFy,x\n-2,1.5\n0.25,30\n",
                     "1.5,\u22122\n30,\u00A00.25\n", "x (\xB5m),y (\xB5m)\n1.5,-2\n30,0.25\n"});
  std::string little = "\xFF\xFE";
  std::string big = "\xFE\xFF";
  for (const char16_t unit : std::u16string_view(u"y\tx\r\n\u22122\t1.5\r\n0.25\t30\r\n")) {
    little += {static_cast<char>(unit % 256), static_cast<char>(unit / 256)};
    big += {static_cast<char>(unit / 256), static_cast<char>(unit % 256)};
  }
  expect_two_points({little, big});
}

TEST(Table, PassesOverCommentsBlankRowsTitlesAndACount) {
  expect_two_points(
      {"# made today\n\n1.5,-2\n% two\n,\n  \n// three\n30,0.25 # last\n\n",
       "##########\n1.5 -2 # first\n30 0.25\n", "Survey of the north field\n1.5,-2\n30,0.25\n",
       "Run 3 of 12\n=====\nx y\n1.5 -2\n30 0.25\n", "sep=;\nx;y\n1,5;-2\n30;0,25\n",
       "2024 survey,,\nOrigin,5,7\n,,\nx,y,\n1.5,-2,\n30,0.25,\n", "2\n1.5 -2\n30 0.25\n",
       "2 # points\nx,y\n1.5,-2\n30,0.25\n", "2,\nx,y\n1.5,-2\n30,0.25\n",
       "Exported 2024-01-05 12:00\n1.5 -2\n30 0.25\n", "# a comment\n1.5 -2\n30 0.25\n",
       "x,y\n-,-\n1.5,-2\n30,0.25\n", "x,y\nmm,mm\n1.5,-2\n30,0.25\n",
       "Table of x y\ny x\n-2 1.5\n0.25 30\n", "x,y\n[m],[m]\n1.5,-2\n30,0.25\n"});
}

TEST(Table, FindsColumnsByName) {
  expect_two_points({"Y,X\n-2,1.5\n0.25,30\n", "\"y\",\"x\"\n-2,1.5\n0.25,30\n",
                     "'y' 'x'\n-2 1.5\n0.25 30\n", "y [m];x (m)\n-2;1,5\n0,25;30\n",
                     "# y x\n-2 1.5\n0.25 30\n", "# notes\n#y,x\n# in metres\n-2,1.5\n0.25,30\n",
                     "# columns: y, x\n-2 1.5\n0.25 30\n", "# (y, x)\n-2 1.5\n0.25 30\n",
                     "# y x in metres\n-2 1.5\n0.25 30\n", "# 1: y\n# 2: x\n-2 1.5\n0.25 30\n",
                     "pos_y,pos_x\n-2,1.5\n0.25,30\n", "id,Y/m,X/m\n7,-2,1.5\n8,0.25,30\n"});
  expect_each_reads(particles(), {1, 2, 3, 4, 5, 6, 7, 8},
                    {"V_x,V_y,V_z,Charge (C),Mass (kg),X,Y,Z\n5,6,7,8,4,1,2,3\n"});
}

TEST(Table, IgnoresExtraColumns) {
  expect_two_points(
      {"id,y,note,x\n7,-2,a b,1.5\n9,0.25,,30\n", "x,y\n1.5,-2,7\n30,0.25,8\n",
       "1.5,-2,7,8\n30,0.25,9,10\n", "1.5 -2 a note\n30 0.25\n", "A,1.5,-2\nB,30,0.25\n",
       ",1.5,-2\n,30,0.25\n", "site 4\t1.5\t-2\nsite 5\t30\t0.25\n",
       "1.5,-2,at 4 5 6 7\n30,0.25,at 4 5 6 7\n", "x\tnote\ty\tw\n1.5\t\t-2\t7\n30\t\t0.25\t8\n",
       "note,x,y\n\"a, \"\"b\"\"\nc\",1.5,-2\n\"\",30,0.25\n"});
}

TEST(Table, ReadsWhatPandasAndRWrite) {
  expect_two_points(
      {",x,y\n0,1.5,-2.0\n1,30.0,0.25\n", ",0,1\n0,1.5,-2.0\n1,30.0,0.25\n",
       "\tx\ty\n0\t1.5\t-2.0\n1\t30.0\t0.25\n", "      x     y\n0   1.5 -2.00\n1  30.0  0.25",
       "\"\",\"x\",\"y\"\n\"1\",1.5,-2\n\"2\",30,0.25\n",
       "\"\";\"V1\";\"V2\"\n\"1\";1,5;-2\n\"2\";30;0,25\n",
       "\"x\" \"y\"\n\"4\" 1.5 -2\n\"2\" 30 0.25\n", "\"V1\" \"V2\"\n\"1\" 1.5 -2\n\"2\" 30 0.25\n",
       "x y\n1 1.5 -2\n2 30 0.25\n", "\"1\" 1.5 -2\n\"2\" 30 0.25\n"});
  expect_each_reads(spheres(), {0.5, 1, 2, 3}, {"0,1,2,3\n0.5,1.0,2.0,3.0\n"});
}

TEST(Table, FindsRowNamesWhateverTheLastColumnHolds) {
  expect_two_points({"x y kind\n1 1.5 -2 a\n2 30 0.25 b\n", "x,y\nA,1.5,-2\nB,30,0.25\n",
                     "  name  x  y\n0  a  1.5  -2\n1  b  30  0.25\n",
                     "\"x\",\"y\",\"note\"\n\"1\",1.5,-2,\n\"2\",30,0.25,\n"});
}

TEST(Table, ReadsWhatFortranWrites) {
  expect_two_points(
      {"           2\n   1.5000000000000000       -2.0000000000000000     \n"
       "   30.000000000000000       0.25000000000000000     \n",
       " 0.15D+01 -0.2d+01\n 3.0E+001 .25\n", "+1.5 -2.\n+30. +.25\n",
       "   1.5     ,  -2.0\n   30.0     ,  0.25\n"});
  expect_each_reads(xy(), {0.15e-102, 2.5e100}, {"0.15-102 0.25+101\n"});
}

TEST(Table, ReadsThousandsWhereTheTableShowsWhichMarkGroupsThem) {
  expect_each_reads(
      xy(), {1234, -5155487.5},
      {"\"1,234\",\"-5,155,487.5\"\n", "1.234;-5.155.487,5\n", "1,234\t-5,155,487.5\n",
       "1 234;-5 155 487,5\n", "1\240234;-5\240155\240487,5\n", "1'234 -5'155'487.5\n",
       "1\u00A0234\t-5\u202F155\u202F487,5\n"});
  expect_each_reads(xy(), {1.234, 5.678}, {"1,234;5,678\n", "1.234\t5.678\n"});
}

TEST(Table, ALoneColumnHasDecimalPoints) {
  expect_each_reads({{"x"}}, {1, 1.524}, {"x\n1\n1.524\n"});
}

TEST(Table, ReadsAnOptionalColumnOnlyWhereItIsPresent) {
  expect_each_reads(spheres(), {1.5, 2, 3, 4},
                    {"1.5 2 3 4\n", "Radius,z,y,x\n4,3,2,1.5\n", "x y z r g\n1.5 2 3 4 5\n"});
  expect_each_reads(spheres(), {1.5, 2, 3},
                    {"1.5 2 3\n", "1.5,2,3,tree\n", "x,y,z,intensity\n1.5,2,3,4\n",
                     "//X,Y,Z,R,G,B\n1.5,2,3,255,0,0\n", "1\nwater at 300 K\nO 1.5 2 3\n",
                     "1\n\nO 1.5 2 3\n", "1\ncell 9.0 9.0 9.0 periodic\nO 1.5 2 3\n"});
}

TEST(Table, DoesNotTakeDataThatCountsForAnIndex) {
  std::string rows;
  std::string with_extra;
  Numbers numbers;
  for (int i = 1; i <= 10; ++i) {
    const std::string row = join(std::vector<std::string>(4, std::to_string(i)), ",");
    rows += row + "\n";
    with_extra += row + ",99\n";
    numbers.insert(numbers.end(), 4, i);
  }
  expect_each_reads(spheres(), numbers, {rows, "x,y,z,r\n" + rows, "10\n" + rows, with_extra});
  expect_each_reads(spheres(), {1, 2, 3, 0.5, 4, 5, 6, 0.5, 7, 8, 9, 0.5},
                    {"1,2,3,0.5\n4,5,6,0.5\n7,8,9,0.5\n"});
  expect_each_reads(spheres(), {0, 0, 0, 1, 1, 0, 0, 1}, {"0 0 0 1\n1 0 0 1\n"});
  expect_each_reads(particles(), {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},
                    {"0,1,2,3,4,5,6,7\n8,9,10,11,12,13,14,15\n"});
}

TEST(Table, KeepsNanAndInfinityForTheProblemToJudge) {
  const Array values = parse_table("NaN,-Infinity\n1e-999,inf\n", xy()).values;
  ASSERT_EQ(values.shape(), (Shape{2, 2}));
  EXPECT_TRUE(std::isnan(values.get(0)));
  EXPECT_EQ(values.get(1), -INFINITY);
  EXPECT_EQ(values.get(2), 0);
  EXPECT_EQ(values.get(3), INFINITY);
}

TEST(Table, AHeaderOrACountOfZeroAloneIsAnEmptyTable) {
  for (const char* text : {"x,y\n", "# x y\n", "0\n"}) {
    EXPECT_EQ(parse_table(text, xy()).values.shape(), (Shape{0, 2})) << text;
  }
}

TEST(Table, NotesEveryGuessAndNothingElse) {
  const auto notes = [](const char* text) { return join(parse_table(text, xy()).notes, "; "); };
  EXPECT_EQ(notes("1.5,2\n"), "");
  EXPECT_EQ(notes("# made today\nid,y,x\n1,2,3\n"), "");
  EXPECT_EQ(notes("Survey\nx,y\n1,2\n"), "took 1 line above the rows for a title: 'Survey'");
  EXPECT_EQ(notes("1\n5,7\n"), "took line 1 for a count of the rows");
  EXPECT_EQ(notes("A,1,2,3\n"), "read columns 2, 3 as x, y");
  EXPECT_EQ(notes("y,x\n1.5,2,3\n"), "read columns 2, 1 as x, y");
}

}  // namespace
}  // namespace assay::testing
