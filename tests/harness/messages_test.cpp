#include "worker/messages.hpp"

#include "tests/support/support.hpp"

namespace assay::testing {
namespace {

template <class Kind>
Kind after_sending(const Kind& message) {
  return std::get<Kind>(decode(encode(message)));
}

TEST(Messages, KeepTheirKindAndAnyBytesInAPath) {
  const VariantId tuned{"mine", "BLOCK=2", Version::kOld};
  const Job job = after_sending(Job{
      {.params = {{"n", std::int64_t{3}}}, .input = "caf\xe9", .seed = ~0ULL, .variants = {tuned}},
      Task::kTime});
  EXPECT_EQ(job.task, Task::kTime);
  EXPECT_EQ(job.params.integer("n"), 3);
  EXPECT_EQ(job.input, "caf\xe9");
  EXPECT_EQ(job.seed, ~0ULL);
  EXPECT_EQ(job.variants, std::vector{tuned});
  EXPECT_EQ(after_sending(Note{"a"}).text, "a");
  EXPECT_EQ(after_sending(Printed{"b"}).text, "b");
}

TEST(Messages, ACaseKeepsItsSettingItsSideAndItsMishapAsFields) {
  const CaseResult result = after_sending(CaseResult{.id = "p/mine[B=2]",
                                                     .problem = "p",
                                                     .variant = "mine[B=2]",
                                                     .verdict = {Status::kSkipped, "any words"},
                                                     .tuning = "B=2",
                                                     .version = Version::kNew,
                                                     .mishap = Mishap::kOutOfMemory});
  EXPECT_EQ(result.variant_id(), (VariantId{"mine", "B=2", Version::kNew}));
  EXPECT_EQ(result.mishap, Mishap::kOutOfMemory);
}

}  // namespace
}  // namespace assay::testing
