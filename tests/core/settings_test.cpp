#include "core/settings.hpp"

#include <bit>
#include <cmath>

#include "assay/rng.hpp"
#include "tests/support/support.hpp"

namespace assay::testing {
namespace {

std::vector<Params> swept(std::string_view settings) {
  return sweep({integer_param("count", 1), real_param("dt", 1), choice_param("mode", {"a", "1e3"})},
               settings);
}

std::string one_to(int last) {
  std::string text = "1";
  for (int i = 2; i <= last; ++i) text += "," + std::to_string(i);
  return text;
}

TEST(Settings, NumbersMayBeDecimalsOrPowers) {
  const std::pair<const char*, Value> samples[] = {
      {"12", 12},          {"+12", 12},     {"-0.5", -0.5}, {"1e6", 1e6},
      {"2^20", 1048576.0}, {"2^-3", 0.125}, {"-2^4", -16.0}};
  for (const auto& [text, value] : samples) EXPECT_EQ(parse_number(text), value) << text;
  for (const char* text : {"", "1x", "+-1", "2^", "^2", "2^0.5", "2^2^2", "0x10", "1e999"}) {
    EXPECT_EQ(parse_number(text), std::nullopt) << text;
  }
}

TEST(Settings, TheFirstKeyVariesSlowest) {
  const std::vector<Params> expected{{{"dt", 1.0}, {"count", 3}},
                                     {{"dt", 1.0}, {"count", 4}},
                                     {{"dt", 2.0}, {"count", 3}},
                                     {{"dt", 2.0}, {"count", 4}}};
  EXPECT_EQ(swept("dt=1,2 count=3,4"), expected);
  EXPECT_EQ(swept(""), std::vector<Params>(1));
}

TEST(Settings, ARepeatedKeyAddsValuesAndARepeatedValueCountsOnce) {
  const std::vector<Params> expected{{{"count", 1000}}, {{"count", 8}}};
  EXPECT_EQ(swept("count=1e3,1000 count=2^3,10^3"), expected);
}

TEST(Settings, AChoiceIsNeverReadAsANumber) {
  EXPECT_EQ(swept("mode=1e3").at(0).choice("mode"), "1e3");
}

TEST(Settings, SpacesAroundKeysAndValuesAreDropped) {
  const Setting setting = parse_setting(" count = 1, 2 ");
  EXPECT_EQ(setting.key, "count");
  EXPECT_EQ(setting.values, (std::vector<std::string>{"1", "2"}));
}

TEST(Settings, MistakesAreRefusedByCause) {
  const std::pair<std::string, const char*> samples[] = {
      {"count", "not of the form key=value"},
      {"=1", "not of the form key=value"},
      {"count=1,", "has an empty value"},
      {"cuont=1", "unknown parameter 'cuont'. Did you mean 'count'?"},
      {"count=-1", "count must be at least 0"},
      {"count=1e18", "count must be at most"},
      {"count=2^9999", "count must be a finite number"},
      {"dt=nan", "dt must be a finite number"},
      {"count=" + one_to(101) + " dt=" + one_to(100), "limit of 10000 combinations"}};
  for (const auto& sample : samples) {
    EXPECT_TRUE(contains(error_from([&] { swept(sample.first); }), sample.second));
  }
}

TEST(Settings, AnyRealReadsBackFromItsPrintedForm) {
  Rng rng(4);
  for (int trial = 0; trial < 2000; ++trial) {
    const auto value = std::bit_cast<double>(rng.next());
    if (!std::isfinite(value)) continue;
    ASSERT_EQ(swept("dt=" + format_value(value)).at(0).real("dt"), value);
  }
}

}  // namespace
}  // namespace assay::testing
