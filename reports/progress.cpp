#include "reports/progress.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <numeric>

#include "base/format.hpp"
#include "reports/terminal_text.hpp"

namespace assay {
namespace {

constexpr std::chrono::milliseconds kRedrawPause{100};
constexpr std::chrono::seconds kLogPause{2};
constexpr std::size_t kMostStepsAllLogged = 100;

bool can_redraw(std::FILE* stream) {
  const char* term = std::getenv("TERM");
  return isatty(fileno(stream)) != 0 && (term == nullptr || std::string_view(term) != "dumb");
}

// Asked at each redraw, since a window can be resized. Writing to the last cell would wrap.
int usable_width(std::FILE* stream) {
  constexpr int kUsualWidth = 80;
  winsize size{};
  const bool known = ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
  return (known ? size.ws_col : kUsualWidth) - 1;
}

std::string rough_time(double seconds) {
  if (seconds < 100) return fmt::format("{:.0f} s", std::max(std::ceil(seconds), 1.0));
  if (seconds < 100 * 60) return fmt::format("{:.0f} min", seconds / 60);
  return fmt::format("{:.1f} h", seconds / 3600);
}

}  // namespace

std::optional<double> time_left_s(std::span<const double> costs, std::size_t current,
                                  double finished_s, double in_step_s) {
  if (current >= costs.size()) return std::nullopt;
  const auto sum = [](std::span<const double> part) {
    return std::accumulate(part.begin(), part.end(), 0.0);
  };
  const double finished_cost = sum(costs.first(current));
  if (finished_cost <= 0) return std::nullopt;
  const double pace = finished_s / finished_cost;
  // A step that overruns takes nothing away from the steps after it.
  return std::max(costs[current] * pace - in_step_s, 0.0) + sum(costs.subspan(current + 1)) * pace;
}

std::string progress_line(std::size_t number, std::size_t steps, std::string_view name,
                          std::string_view detail, std::optional<double> left_s, int width) {
  const std::string head = fmt::format("[{}/{}] ", number, std::max(number, steps));
  const std::string tail = left_s ? fmt::format(", about {} left", rough_time(*left_s)) : "";
  const std::string what = fmt::format("{}{}{}", name, detail.empty() ? "" : ": ", detail);
  const int room = width - display_width(head + tail);
  return cut_to_width(head + cut_to_width(what, room) + tail, width);
}

Progress::Progress(std::vector<double> costs, std::FILE* stream)
    : costs_(std::move(costs)), stream_(stream), on_terminal_(can_redraw(stream)) {}

Progress::~Progress() { clear(); }

void Progress::step(std::string_view name) {
  step_start_ = Clock::now();
  if (begun_++ == 0) start_ = step_start_;
  name_ = name;
  detail_.clear();
  if (on_terminal_) {
    tick();
  } else if (costs_.size() <= kMostStepsAllLogged || is_due(kLogPause)) {
    print("", std::numeric_limits<int>::max(), "\n");
  }
}

void Progress::detail(std::string_view text) {
  detail_ = text;
  tick();
}

void Progress::tick() {
  if (!on_terminal_ || begun_ == 0 || !is_due(kRedrawPause)) return;
  print("\r", usable_width(stream_), "\x1b[K");
}

void Progress::clear() {
  if (!on_terminal_ || !printed_) return;
  std::fputs("\r\x1b[K", stream_);
  std::fflush(stream_);
  printed_.reset();
}

bool Progress::is_due(Clock::duration pause) const {
  return !printed_ || Clock::now() - *printed_ >= pause;
}

// Write errors are ignored: a closed standard error is no reason to lose a run.
void Progress::print(std::string_view before, int width, std::string_view after) {
  using Seconds = std::chrono::duration<double>;
  const Clock::time_point now = Clock::now();
  const auto left_s = time_left_s(costs_, begun_ - 1, Seconds(step_start_ - start_).count(),
                                  Seconds(now - step_start_).count());
  const std::string line = progress_line(begun_, costs_.size(), name_, detail_, left_s, width);
  std::fputs(fmt::format("{}{}{}", before, line, after).c_str(), stream_);
  std::fflush(stream_);
  printed_ = now;
}

}  // namespace assay
