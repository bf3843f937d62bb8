#include "base/text.hpp"

#include "tests/support/support.hpp"

namespace assay::testing {
namespace {

TEST(Text, QuantitiesHaveThreeDigitsAlsoWhereRoundingCarries) {
  EXPECT_EQ(format_bytes(999), "999 B");
  EXPECT_EQ(format_bytes(0x1p30), "1.07 GB");
  EXPECT_EQ(format_seconds(3.1e-6), "3.10 µs");
  EXPECT_EQ(format_seconds(9.996e-3), "10.0 ms");
  EXPECT_EQ(format_seconds(0.9996), "1.00 s");
  EXPECT_EQ(format_quantity(1.2e12, "cells/s"), "1.20 T cells/s");
  EXPECT_EQ(format_quantity(12, ""), "12.0");
}

TEST(Text, OnlyOneIsSingular) {
  EXPECT_EQ(counted(0, "case"), "0 cases");
  EXPECT_EQ(counted(1, "case"), "1 case");
}

TEST(Text, SplittingAndJoiningKeepEmptyParts) {
  const std::vector<std::string> parts{"", "a", "", "b"};
  EXPECT_EQ(split(",a,,b", ','), parts);
  EXPECT_EQ(join(parts, "--"), "--a----b");
}

TEST(Text, TrimmingAndLoweringTouchAsciiAlone) {
  EXPECT_EQ(trim(" \ta b\r\n"), "a b");
  EXPECT_EQ(trim("  "), "");
  EXPECT_EQ(lower_case("AZ[Ä"), "az[Ä");
}

TEST(Text, AnExcerptIsShortAndPrintable) {
  EXPECT_EQ(excerpt("a\x1B[0m\n"), "a?[0m?");
  EXPECT_EQ(excerpt(std::string(41, 'a')), std::string(40, 'a') + "...");
}

TEST(Text, TheNearestNameIsTheFewestEditsAway) {
  EXPECT_EQ(nearest_name("tilde", {"naive", "tiled", "temporal"}), "tiled");
  EXPECT_EQ(nearest_name("tilde", {}), "");
}

TEST(Text, ShellWordsAreQuotedOnlyWhereNeeded) {
  EXPECT_EQ(shell_quoted("a/b=1,2"), "a/b=1,2");
  EXPECT_EQ(shell_quoted(""), "''");
  EXPECT_EQ(shell_quoted("it's $x"), R"('it'\''s $x')");
}

}  // namespace
}  // namespace assay::testing
