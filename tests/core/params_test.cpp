#include "assay/params.hpp"

#include <cmath>

#include "tests/support/support.hpp"

namespace assay::testing {
namespace {

TEST(Params, ValuesTakeTheTypeOfTheirParameter) {
  EXPECT_EQ(checked_value(integer_param("n", 1), 1e6), Value(1'000'000));
  EXPECT_EQ(checked_value(real_param("dt", 1), 2), Value(2.0));
  EXPECT_EQ(checked_value(choice_param("bits", {"8", "16"}), 16), Value("16"));
  EXPECT_EQ(format_value(checked_value(real_param("dt", 1), -0.0)), "0");
}

TEST(Params, ARefusalStatesTheRule) {
  const auto refusal = [](const Param& param, const Value& value) {
    return error_from([&] { checked_value(param, value); });
  };
  const Param size = integer_param("n", 1, "", 1, 100);
  EXPECT_EQ(refusal(size, 0), "n must be at least 1, not '0'");
  EXPECT_EQ(refusal(size, 101), "n must be at most 100, not '101'");
  EXPECT_EQ(refusal(size, 1.5), "n must be a whole number, not '1.5'");
  EXPECT_EQ(refusal(size, "many"), "n must be a number, not 'many'");
  EXPECT_EQ(refusal(size, NAN), "n must be a finite number, not 'nan'");
  EXPECT_EQ(refusal(choice_param("mode", {"a", "b"}), "c"), "mode must be one of a, b, not 'c'");
  EXPECT_TRUE(contains(refusal(integer_param("n", 1), (std::int64_t{1} << 53) + 1), "2^53"));
}

TEST(Params, PrintIntegersInFullAndRealsInTheirShortestForm) {
  EXPECT_EQ(format_value(std::int64_t{1} << 53), "9007199254740992");
  EXPECT_EQ(format_value(0.1), "0.1");
  EXPECT_EQ(format_value(0.1 + 0.2), "0.30000000000000004");
}

TEST(Params, GettersCheckTheType) {
  const Params params = overlaid({{"n", 1}, {"mode", "a"}}, {{"n", 2}, {"dt", 0.5}});
  EXPECT_EQ(params.integer("n"), 2);
  EXPECT_EQ(params.real("n"), 2);
  EXPECT_EQ(params.choice("mode"), "a");
  EXPECT_THROW(params.integer("dt"), std::logic_error);
  EXPECT_THROW(params.real("absent"), std::logic_error);
}

}  // namespace
}  // namespace assay::testing
