#include "core/selector.hpp"

#include <gtest/gtest.h>

namespace assay::testing {
namespace {

TEST(Selector, TakesWildcardsAndTheSettingsOfATunedVariant) {
  for (const char* selector :
       {"sum", "s?m", "*/warp", "sum/[vw]arp", "sum/w*", "*/warp[B=2]", "sum/*[B=*]"}) {
    EXPECT_TRUE(selects(selector, "sum", {"warp", "B=2"})) << selector;
  }
  for (const char* selector : {"su", "warp", "sum/war", "sum/warp[B=4]", "*warp"}) {
    EXPECT_FALSE(selects(selector, "sum", {"warp", "B=2"})) << selector;
  }
}

TEST(Selector, SettingsAreNoSetOfLetters) {
  EXPECT_FALSE(selects("sum/warp[B=2]", "sum", {"warp2"}));
}

TEST(Selector, AForeignNameMatchesAsItStands) {
  EXPECT_TRUE(selects("BM<int[3]>", "BM<int[3]>", {"8"}));
}

}  // namespace
}  // namespace assay::testing
