// The largest of each row, as a problem that lists no sizes. Its faults take a probe to show.
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <stdexcept>

#include "assay/error.hpp"
#include "assay/register.hpp"

namespace assay::probed {
namespace {

void solve(const Workload& workload, Expected& expected) {
  const auto x = workload.input<float>("x");
  const std::int64_t columns = workload.params.integer("columns");
  for (std::int64_t row = 0; row < workload.params.integer("rows"); ++row) {
    expected.value("y")[row] = std::ranges::max(x.subspan(row * columns, columns));
    expected.bound("y")[row] = 0;
  }
}

const Register problem{
    Problem{.name = "probed",
            .params = {integer_param("rows", 8, "", 1), integer_param("columns", 100, "", 1)},
            .arrays = {{"x", Role::kIn, DType::kFloat32, {"rows", "columns"}},
                       {"y", Role::kOut, DType::kFloat32, {"rows"}}},
            .solve = solve,
            .domain = {{"x", {-100, 100}}}}};

struct Rows {
  static constexpr const char* kProblem = "probed";
  static constexpr const char* kName = "rows";

  explicit Rows(Bind& bind)
      : rows(bind.params().integer("rows")),
        columns(bind.params().integer("columns")),
        x(bind.array<float>("x")),
        y(bind.array<float>("y")) {}

  void reduce(float start, std::int64_t used) const {
    for (std::int64_t row = 0; row < rows; ++row) {
      y[row] = start;
      for (std::int64_t i = 0; i < used; ++i) y[row] = std::max(y[row], x[row * columns + i]);
    }
  }

  std::int64_t rows;
  std::int64_t columns;
  float* x;
  float* y;
};

void right(const Rows& rows) { rows.reduce(-HUGE_VALF, rows.columns); }
void from_zero(const Rows& rows) { rows.reduce(0, rows.columns); }
void by_fours(const Rows& rows) { rows.reduce(-HUGE_VALF, rows.columns / 4 * 4); }

void only_fours(const Rows& rows) {
  if (rows.columns % 4 != 0) throw std::invalid_argument("whole vectors only");
  right(rows);
}

void peek(const volatile float* element) { [[maybe_unused]] const float unused = *element; }

void peeks_ahead(const Rows& rows) {
  peek(rows.x + rows.rows * rows.columns);
  right(rows);
}

void peeks_back(const Rows& rows) {
  peek(rows.y - 1);
  right(rows);
}

void needs_alignment(const Rows& rows) {
  if (reinterpret_cast<std::uintptr_t>(rows.x) % 256 != 0) std::abort();
  right(rows);
}

void spoils(const Rows& rows) {
  right(rows);
  rows.x[0] = NAN;
}

const Register variants[] = {{{.name = "right"}, right},
                             {{.name = "from_zero"}, from_zero},
                             {{.name = "by_fours"}, by_fours},
                             {{.name = "says_so", .assumes = {"given_sizes"}}, by_fours},
                             {{.name = "only_fours"}, only_fours},
                             {{.name = "needs_alignment"}, needs_alignment},
                             {{.name = "peeks_ahead"}, peeks_ahead},
                             {{.name = "peeks_back"}, peeks_back},
                             {{.name = "spoils"}, spoils},
                             {{.name = "may_spoil", .destroys = {"x"}}, spoils}};

}  // namespace
}  // namespace assay::probed
