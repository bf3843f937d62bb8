#include "validate/probes/by_domain.hpp"

#include <algorithm>
#include <cmath>

#include "assay/error.hpp"
#include "base/format.hpp"
#include "base/host_memory.hpp"
#include "base/text.hpp"
#include "core/registry.hpp"
#include "core/workload.hpp"
#include "formats/json.hpp"
#include "validate/answer_key.hpp"
#include "validate/judge.hpp"

namespace assay {
namespace {

// A gross error is past so many bounds, and past this share of its element or of an ordinary one.
constexpr double kGrossBounds = 4;
constexpr double kGrossShare = 0x1p-5;
constexpr std::int64_t kOutlierEvery = 509;

class SolvedQuestion final : public Question {
 public:
  explicit SolvedQuestion(const Workload& workload) : key_(workload, false) {
    capacity = key_.expected_for().capacity;
  }

  // Where the right answer overflows its type, a kernel has none.
  bool has_answer() {
    const Workload& workload = key_.workload();
    const Expected& expected = key_.expected_for();
    if (!expected.unjudged.empty()) return false;
    for (const auto& [name, values] : expected.values) {
      const DType type = array_dtype(find_array(*workload.problem, name), workload.params);
      if (!is_floating(type)) continue;
      for (std::int64_t i = 0; i < values.size(); ++i) {
        if (std::abs(values.get(i)) > largest_finite(type)) return false;
      }
    }
    return true;
  }

  Finding judge(const std::string& accuracy, const Arrays& outputs) override {
    const Verdict strict = key_.judge(accuracy, outputs);
    if (strict.status == Status::kPass) return {Standing::kHolds};
    if (strict.status != Status::kWrong) return {};
    Expected gross = key_.expected_for(accuracy);
    for (auto& [name, bounds] : gross.bounds) bounds = widened(bounds, gross.values.at(name));
    const bool is_gross = judge_outputs(key_.workload(), gross, outputs).status == Status::kWrong;
    return is_gross ? Finding{Standing::kFails, strict.reason} : Finding{Standing::kHolds};
  }

  Arrays answer() override { return key_.expected_for().values; }

 private:
  static Array widened(const Array& bounds, const Array& values) {
    double squares = 0;
    for (std::int64_t i = 0; i < values.size(); ++i)
      squares += std::isfinite(values.get(i)) ? values.get(i) * values.get(i) : 0;
    const double ordinary = std::sqrt(squares / static_cast<double>(values.size()));
    const double share = is_floating(values.dtype()) ? kGrossShare : 0;
    Array wide = bounds.clone();
    for (std::int64_t i = 0; i < wide.size(); ++i) {
      if (wide.get(i) == kAnything || !std::isfinite(values.get(i))) continue;
      wide.set(i, std::max(kGrossBounds * wide.get(i),
                           share * std::max(std::abs(values.get(i)), ordinary)));
    }
    return wide;
  }

  AnswerKey key_;
};

// What a change makes of each element of one array.
class Variation {
 public:
  Variation(const Json& change, const Array& array, Domain domain)
      : name_(change.at("name")),
        factor_(std::ldexp(1.0, change.value("power", 0))),
        count_(array.size()),
        width_(array.shape().size() > 1 ? array.shape().back() : 1),
        domain_(domain) {
    const Shape& shape = array.shape();
    const auto axis = std::ranges::find(shape, change.value("extent", std::int64_t{-1}));
    if (change.contains("axis") && !shape.empty()) {
      heavy_along(shape, change.at("axis") == 0 ? 0 : std::ssize(shape) - 1);
    } else if (axis != shape.end()) {
      heavy_along(shape, axis - shape.begin());
    }
  }

  double operator()(double x, std::int64_t i) const {
    return std::clamp(unclamped(x, i), domain_.low, domain_.high);
  }

 private:
  void heavy_along(const Shape& shape, std::ptrdiff_t axis) {
    extent_ = shape.at(axis);
    stride_ = element_count({shape.begin() + axis + 1, shape.end()});
  }

  double unclamped(double x, std::int64_t i) const {
    const std::int64_t row = i / width_;
    const bool is_chosen = row % 4 == 1 || row == count_ / width_ - 1;
    const bool is_rare = i % kOutlierEvery == 0;
    if (name_ == "scaled" || (name_ == "outliers" && is_rare)) return x * factor_;
    if (name_ == "zero rows" && is_chosen) return 0;
    if (name_ == "negative rows" && is_chosen) return -4 * std::abs(x) - 1;
    if (name_ == "ties") return std::round(2 * x) / 2;
    if (name_ == "heavy end" && i / stride_ % extent_ != extent_ - 1)
      return x / static_cast<double>(extent_);
    const double end = i % 2 == 0 ? domain_.low : domain_.high;
    const bool takes_end = name_ == "ends" && (is_rare || i == count_ - 1) && std::isfinite(end);
    return takes_end ? end : x;
  }

  std::string name_;
  double factor_;
  std::int64_t count_;
  std::int64_t width_;
  std::int64_t extent_ = 1;
  std::int64_t stride_ = 1;
  Domain domain_;
};

class ByDomain final : public Prober {
 public:
  explicit ByDomain(const Problem& problem) : problem_(problem) {}

  std::optional<std::vector<Probe>> list(const Workload& given, Family family,
                                         const std::vector<std::string>& /*axes*/) const override {
    if (family != Family::kValues || problem_.domain.empty()) return std::nullopt;
    std::vector<Probe> probes;
    for (const Json& change :
         {Json{{"name", "scaled"}, {"power", 6}}, Json{{"name", "scaled"}, {"power", -10}},
          Json{{"name", "outliers"}, {"power", 10}}, Json{{"name", "negative rows"}},
          Json{{"name", "zero rows"}}, Json{{"name", "ties"}}, Json{{"name", "ends"}},
          Json{{"name", "heavy end"}, {"axis", 0}}, Json{{"name", "heavy end"}, {"axis", -1}}})
      probes.push_back(described({.params = given.params}, change));
    return probes;
  }

  std::vector<Probe> milder(const Probe& probe) const override {
    std::vector<Probe> probes;
    if (probe.family != Family::kValues) return probes;
    const Json change = Json::parse(probe.change);
    const int power = change.value("power", 0);
    for (int less = 1; less < std::abs(power); ++less) {
      Json weaker = change;
      weaker["power"] = power > 0 ? less : -less;
      probes.push_back(described(probe, weaker));
    }
    return probes;
  }

  bool alter(const Probe& probe, Workload& copy) const override {
    const Json change = Json::parse(probe.change);
    bool altered = probe.family == Family::kSizes;
    for (auto& [name, array] : copy.inputs) {
      const auto domain = problem_.domain.find(name);
      const bool has_domain = domain != problem_.domain.end();
      const bool floating = is_floating(array.dtype());
      // Outside the values, it is only asked to differ, and is not judged.
      const bool is_free = !has_domain && floating && probe.family == Family::kMemory;
      if (!is_free && (!has_domain || (!floating && change.at("name") != "ends"))) continue;
      const double most = floating ? largest_finite(array.dtype()) : HUGE_VAL;
      const Domain range = has_domain ? domain->second : Domain{-most, most};
      altered |= vary(array, {change, array, range}, most, range);
    }
    return altered;
  }

  std::unique_ptr<Question> pose(const Probe& /*probe*/, const Workload& altered) const override {
    if (problem_.admit) problem_.admit(altered);
    auto question = std::make_unique<SolvedQuestion>(altered);
    return question->has_answer() ? std::move(question) : nullptr;
  }

  Cost cost(const Params& params) const override {
    return {footprint(problem_, params).working_bytes / sizeof(float), true};
  }

 private:
  static bool vary(Array& array, const Variation& variation, double most, Domain range) {
    bool altered = false;
#pragma omp parallel for reduction(|| : altered) if (array.size() > kParallelElements)
    for (std::int64_t i = 0; i < array.size(); ++i) {
      const double before = array.get(i);
      array.set(i, std::clamp(variation(before, i), -most, most));
      // Rounding may have left the domain.
      if (array.get(i) < range.low || array.get(i) > range.high) array.set(i, before);
      altered = altered || array.get(i) != before;
    }
    return altered;
  }

  Probe described(Probe probe, const Json& change) const {
    std::vector<std::string> names;
    names.reserve(problem_.domain.size());
    for (const auto& named : problem_.domain) names.push_back(named.first);
    const std::string name = change.at("name");
    const int power = change.value("power", 0);
    const std::string factor =
        fmt::format("{} times {}", 1 << std::abs(power), power > 0 ? "larger" : "smaller");
    const std::map<std::string, std::string> phrases{
        {"scaled", "the values of {} are " + factor},
        {"outliers", "a few elements of {} are " + factor},
        {"negative rows", "some rows of {} are negative"},
        {"zero rows", "some rows of {} are zero"},
        {"ties", "many elements of {} are equal"},
        {"ends", "some elements of {} are at the ends of the domain"},
        {"heavy end", "the last slice of {} outweighs the rest"}};
    probe.change = dump_json(change);
    probe.text = with_replaced(phrases.at(name), "{}", join(names, " and "));
    probe.advice = "If no input is like that, narrow the problem's .domain";
    return probe;
  }

  const Problem& problem_;
};

}  // namespace

std::shared_ptr<const Prober> prober_for(const Problem& problem) {
  auto own = own_prober_of(problem);
  return own ? own : std::make_shared<const ByDomain>(problem);
}

}  // namespace assay
