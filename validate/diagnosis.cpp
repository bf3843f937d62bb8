#include "validate/diagnosis.hpp"

#include <algorithm>
#include <optional>
#include <span>

#include "base/format.hpp"
#include "base/stopwatch.hpp"
#include "device/anywhere.hpp"

namespace assay {
namespace {

// For counting how often it fails, and for the few launches that can name the cause.
constexpr double kBudgetS = 0.5;
constexpr double kCauseBudgetS = 3;
constexpr std::size_t kMostLaunches = 40;
// Twice each poison.
constexpr std::size_t kConclusive = 2 * kPoisons.size();

LaunchOptions checking(Poison poison, Poison guards) {
  LaunchOptions options = kGatedCheck;
  options.contents = {Input::kReal, poison, guards};
  return options;
}

struct PoisonSplit {
  Poison right;
  Poison wrong;
};

// If the poison alone decides whether a launch is right.
std::optional<PoisonSplit> split_by_poison(std::span<const JudgedLaunch> launches) {
  const auto right = std::ranges::find(launches, false, &JudgedLaunch::wrong);
  const auto wrong = std::ranges::find(launches, true, &JudgedLaunch::wrong);
  if (launches.size() < kConclusive || right == launches.end()) return std::nullopt;
  for (const JudgedLaunch& one : launches) {
    if (std::ranges::find(launches, one.poison, &JudgedLaunch::poison)->wrong != one.wrong)
      return std::nullopt;
  }
  return PoisonSplit{right->poison, wrong->poison};
}

bool is_right_on_default_stream(Trial& trial, const Relaunch& relaunch) {
  trial.move_to_default_stream();
  return std::ranges::none_of(
      kPoisons, [&](Poison poison) { return relaunch(checking(poison, poison)).wrong; });
}

// Each poison gives its own outputs, every time.
bool follow_poison(std::span<const JudgedLaunch> launches) {
  const auto repeats_first_of_its_poison = [&](const JudgedLaunch& one) {
    return std::ranges::find(launches, one.poison, &JudgedLaunch::poison)->digest == one.digest;
  };
  return launches.size() >= kConclusive &&
         std::ranges::all_of(launches, repeats_first_of_its_poison) &&
         std::ranges::count(launches, launches[0].digest, &JudgedLaunch::digest) <
             std::ssize(launches);
}

}  // namespace

std::int64_t count_like(Poison poison, const Arrays& arrays) {
  std::int64_t count = 0;
  for (const auto& [name, array] : arrays) {
    const DType type = array.dtype();
    count += count_filled(array, poison_byte(poison, is_floating(type), dtype_bytes(type)));
  }
  return count;
}

JudgedLaunch judged_launch(Poison poison, bool wrong, const Arrays& outputs) {
  JudgedLaunch launch{poison, wrong, 0, count_like(Poison::kHigh, outputs)};
  for (const auto& [name, array] : outputs)
    launch.digest = digest_term(launch.digest ^ array_digest(array), array.bytes());
  return launch;
}

std::string trace_of_poison(std::span<const JudgedLaunch> launches) {
  const std::span judged(std::ranges::find(launches, true, &JudgedLaunch::wrong), launches.end());
  const auto shows = [&](const JudgedLaunch& one) {
    return one.wrong && one.poison == Poison::kHigh &&
           std::ranges::all_of(judged, [&](const JudgedLaunch& other) {
             return other.poison == Poison::kHigh || other.huge_elements < one.huge_elements;
           });
  };
  if (judged.size() > 1 && std::ranges::any_of(judged, shows)) {
    return ". The poison shows in the outputs: elements were never written, taken from memory that "
           "was never written, or written on another stream";
  }
  if (!std::ranges::all_of(judged, &JudgedLaunch::wrong) || !follow_poison(judged)) return "";
  return ". The outputs change with the poison, so it reads memory that was never written, or that "
         "lies outside its buffers";
}

std::string diagnose(Trial& trial, const RegisteredVariant& variant,
                     std::vector<JudgedLaunch>& launches,
                     const std::function<std::string()>& find_stray, const Relaunch& relaunch) {
  const std::size_t before = launches.size();
  std::size_t right_since = 0;
  for (const Stopwatch clock;;) {
    const std::size_t more = launches.size() - before;
    if (clock.seconds() > (more < kConclusive ? kCauseBudgetS : kBudgetS)) break;
    if (more == kMostLaunches || (more == kConclusive && right_since == 0)) break;
    const Poison poison = poison_of_launch(launches.size());
    launches.push_back(relaunch(checking(poison, poison)));
    right_since += launches.back().wrong ? 0 : 1;
  }

  const std::string stray = variant.side == Side::kGpu ? find_stray() : "";
  if (variant.side == Side::kGpu && !variant.default_stream && right_since == 0 &&
      is_right_on_default_stream(trial, relaunch)) {
    return "launches on the default stream, outside the clock. Pass the stream that it is given to "
           "each launch, or register it with .default_stream = true: ";
  }
  if (!stray.empty()) return stray + ": ";
  // Earlier launches may have passed by their digest, which cannot see an output that is not bound.
  if (const auto split = split_by_poison(std::span(launches).subspan(before - 1))) {
    const bool by_guards = relaunch(checking(split->right, split->wrong)).wrong;
    return fmt::format("{}: it is right when they hold {}, and wrong when they hold {}: ",
                       by_guards ? "reads outside a buffer, from the guard zones"
                                 : "depends on outputs or scratch that it has not written",
                       poison_name(split->right), poison_name(split->wrong));
  }
  const auto wrong = std::ranges::count(launches, true, &JudgedLaunch::wrong);
  if (wrong == std::ssize(launches)) return "";
  return fmt::format(
      "{}wrong on {} of {} launches (a race, state kept between launches, or work on another "
      "stream?): ",
      launches[0].wrong ? "" : "right on its first launch but wrong on a later one; ", wrong,
      launches.size());
}

}  // namespace assay
