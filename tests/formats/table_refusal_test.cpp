// A damaged or ambiguous table is refused with its place and its cause.
#include "formats/table.hpp"
#include "tests/formats/samples.hpp"
#include "tests/support/support.hpp"

namespace assay::testing {
namespace {

struct BadTable {
  std::string text;
  const char* message;
};

void expect_refusals(const TableInput& wanted, std::initializer_list<BadTable> tables) {
  for (const BadTable& table : tables) {
    EXPECT_TRUE(contains(error_from([&] { parse_table(table.text, wanted); }), table.message))
        << table.text.substr(0, 200);
  }
}

TEST(BadTable, AShortRowIsNamedWhereverItStands) {
  expect_refusals(spheres(),
                  {{"1,2,3\n4,5\n", "line 2, column 3: the row is short"},
                   {"1,2\n3,4,5\n", "line 1, column 3: the row is short"},
                   {"1 2 3\n4 5 6 7\n", "line 1, column 4: the row is short"},
                   {"x,y,z\n1\n2,3,4\n", "line 2, column 2: the row is short"},
                   {"x y z r\n1 2 3\n", "line 2, column 4: the row is short"},
                   {"id x y z\n1 2 3\n", "line 2, column 4: the row is short"},
                   {"# x y z r\n1 2 3\n", "line 2, column 4: the row is short"},
                   {"# a\r\n\r\n1 2 3\r\n4\r\n", "line 4, column 2: the row is short"},
                   {"id x y z w\n1 2 3 4\n", "line 2, column 5: the row is short"},
                   {"x,y,z\n1,2,3\n4,5,5,6\n", "line 2, column 4: the row is short beside line 3"},
                   {"1.5 2 3 4 5 a\n1.5 3 4 5 b\n", "line 2, column 6: the row is short"},
                   {"3\n1 2 3\n4 5 6\n", "count that does not match the 2 rows"}});
}

TEST(BadTable, AWordAmongNumbersIsNamed) {
  expect_refusals(xy(), {{"x,y\n1,2\n3,four\n", "line 3, column 2: y is 'four', which is not a"},
                         {"y,x\n1,\n", "line 2, column 2: x is empty"},
                         {"A 1 2\nid x y\nB 3 4\n", "line 1, column 1: this is a damaged row"},
                         {"1,2\n#N/A,4\n", "line 2, column 1: x is '#N/A'"},
                         {"1|2\n#DIV/0!|4\n", "line 2, column 1: x is '#DIV/0!'"},
                         {"a #N/A 2.5\nb 1.5 2\n", "line 1, column 1: this is a damaged row"},
                         {"1.5m,2.5,3.5\n", "line 1, column 1: x is '1.5m'"},
                         {"x,y\n(1),(2)\n3,4\n", "line 2, column 1: x is '(1)'"},
                         {"1,2\n#####,4\n", "line 2, column 1: x is '#####'"},
                         {"1,2\n0x10,4\n", "line 2, column 1: x is '0x10'"},
                         {"1,2\n3,--4\n", "line 2, column 2: y is '--4'"},
                         {"1,2\n3,1e999\n", "line 2, column 2: y is '1e999', which is too large"},
                         {"x,y\n1,2\nx,y\n3,4\n", "line 3, column 1: x is 'x'"}});
}

TEST(BadTable, ADamagedFirstRowIsNeverTakenForATitleOrAHeader) {
  for (const char* first : {"one,2,3", "one,two,3", "1,two", "NA,NA,NA", "one,NA,NA", "1.0-2.0,3",
                            "1;2;3", "*********", "1m,2m,3m", ",,3", "#REF!,#REF!,#REF!", "5"}) {
    expect_refusals(spheres(), {{std::string(first) + "\n4,5,6\n7,8,9\n", "line 1, column "}});
  }
}

TEST(BadTable, AStrayQuoteSwallowsNoRows) {
  expect_refusals(xy(), {{"1,2,\"\n3,4,b\n5,6,\"\n", "line 1, column 3: a quote opens"},
                         {"1,2\n3,4,\"a\n", "line 2, column 3: a quote opens"}});
}

TEST(BadTable, AHeaderMustNameEachColumnOnce) {
  expect_refusals(spheres(),
                  {{"x,y,height\n1,2,3\n", "the header on line 1 has no column named z"},
                   {"# x y height\n1 2 3\n", "the header on line 1 has no column named z"},
                   {"x,y,z,r,radius\n1,2,3,4,5\n", "line 1 has a second column named r"},
                   {"x,y,z,rad\n1,2,3,4\n", "has no column named r"},
                   {"gyro_x,gyro_y,gyro_z\n1,2,3\n", "has no column named x"},
                   {"x_min,y_min,z_min\n1,2,3\n", "has no column named x"},
                   {"a,b,c,d,e\n1,2,3,4,5\n", "the header on line 1 has no column named x"}});
}

TEST(BadTable, WhatCanBeReadInTwoWaysIsRefused) {
  expect_refusals(xy(), {{"1,234\t5,678\n", "decimal mark or a thousands separator"},
                         {"1.5;2\n3,5;4\n", "line 2, column 1: line 1 has another decimal mark"},
                         {"1 234,5\t2 345,6\n", "may be one number or two"},
                         {"x,y\n1,5,2,5\n3,5,4,5\n", "or a comma a decimal mark"},
                         {"1,5,2,5\n3,25,4,75\n", "commas may be decimal marks too"},
                         {"1.234;5.678\n", "decimal mark or a thousands separator"},
                         {"1.234\t567\n", "decimal mark or a thousands separator"},
                         {"0,1\n5,7\n", "pandas' column numbers"},
                         {"0.0,9.5,2.5\n0.5,3.5,4.5\n1.0,5.5,6.5\n", "an index, a type or a time"},
                         {"x,y\n0,1.5,\n1,2.5,3.5\n", "may be row names"},
                         {"name,x,y\nA,1.5,2.5,7\n", "may be row names"},
                         {"x,1.5,2.5,3.5\ny,4.5,5.5,6.5\n", "may need transposing"},
                         {"0,1\n0.5,2.5\n1.5,3.5\n", "pandas' column numbers"},
                         {"0,1.5,2.5\n1,3.5,4.5\n2,5.5,6.5\n", "may be an index"},
                         {"2 2\n1.5 2.5\n3.5 4.5\n", "the table's shape"},
                         {"0,7,7\n1,8,8\n2,9,9\n", "may be an index"},
                         {"x,y\n9,1.5,2.5\n4,3.5,4.5\n", "may be row names"},
                         {"1 2 3 4 5 6 7 8 9\n9 8 7 6 5 4 3 2 1\n", "may need transposing"}});
  expect_refusals(spheres(), {{"0,1,2,3\n1,1,1,1\n2,2,2,2\n", "pandas' column numbers"},
                              {"id,east,north,up\n17,1.5,2.5,3.5\n", "has no column named x"},
                              {"0.5 1.5 2.5 255 0 0\n", "colours or normals"},
                              {"4 1.5 2 3\n7 4.5 5 6\n9 7.5 8 9\n", "may be an index"}});
}

TEST(BadTable, WhatIsNoTableIsRefusedByKind) {
  expect_refusals(xy(), {{"", "it has no rows"},
                         {"Dear reader\n", "it has no rows of numbers (x, y)"},
                         {"name,x,y\n#1,1.5,2.5\n", "it has no rows"},
                         {std::string("1\0,\0002\0", 6), "Save a table as UTF-8"},
                         {"PK\x03\x04", "workbook"},
                         {"\x1F\x8B\x08", "gzip"},
                         {std::string("\xFF\xFE"
                                      "1\0002",
                                      5),
                          "truncated or damaged UTF-16"},
                         {std::string("abc\0def", 7), "neither text nor a file of arrays"},
                         {std::string((1 << 20) + 1, '1'), "line 1 is past the limit"}});
}

}  // namespace
}  // namespace assay::testing
