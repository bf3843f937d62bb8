#include "validate/tally.hpp"

#include <cmath>

#include "base/host_memory.hpp"
#include "core/borrowing.hpp"
#include "validate/tally_floats.hpp"

namespace assay {
namespace {

// Calls tally_range(first, end), which returns a Tally, for pieces of [0, size).
template <class TallyRange>
Tally tally_in_pieces(std::int64_t size, const TallyRange& tally_range) {
  Tally total;
#pragma omp parallel if (size > kParallelElements)
  {
    Tally own;
#pragma omp for schedule(static) nowait
    for (std::int64_t first = 0; first < size; first += kParallelElements) {
      own.merge(tally_range(first, std::min(first + kParallelElements, size)));
    }
#pragma omp critical(assay_tally)
    total.merge(own);
  }
  return total;
}

// Whether these elements are all within their bounds, and none is a new extreme of `tally`. Nearly
// all are so, and unlike the whole rule, this has no branch.
template <class T>
ASSAY_VECTORISED bool adds_nothing(Floats floats, const T* output, std::int64_t first,
                                   std::int64_t end, Tally tally) {
  // Until zeros are known to fail, a value beyond its bound is news.
  const double most_beyond = tally.zeros_fail ? tally.largest_value : -1;
  const double least_error = tally.max_ulp_error * floats.least_ulp;
  double notable = 0;
#pragma omp simd reduction(+ : notable)
  for (std::int64_t i = first; i < end; ++i) {
    const double got = output[i];
    const double want = floats.values[i];
    const double bound = floats.bounds[i];
    const double error = std::abs(got - want);
    const double size = std::abs(want);
    const bool exact = (bound == kBitForBit) & (error == 0) & (size > 0);
    const bool within = (error <= bound) & (bound < kInfinity);
    const bool usual_error = (error <= tally.worst_used * bound) & (error <= tally.max_abs_error) &
                             ((error <= tally.max_ulp_error * floats.ulp_at_one * binade(size)) |
                              (error <= least_error));
    const bool usual_size =
        (size <= tally.largest_value) & (((size > bound) & (size <= most_beyond)) |
                                         ((size <= bound) & (bound <= tally.widest_around_zero)));
    notable += ((exact | (within & usual_error)) & usual_size) ? 0.0 : 1.0;
  }
  return notable == 0;
}

template <class T>
Tally tally_floats(const Floats& floats, const T* output, std::int64_t first, std::int64_t end) {
  constexpr std::int64_t kRun = 64;
  Tally tally;
  for (; first < end; first += kRun) {
    const std::int64_t stop = std::min(first + kRun, end);
    if (!adds_nothing(floats, output, first, stop, tally))
      tally.merge(floats.tally_range(output, first, stop, 1));
  }
  return tally;
}

void tally_integer(Tally& tally, std::int64_t i, long double got, long double want, double bound,
                   const Place& place) {
  if (bound == kAnything) {
    ++tally.free;
    return;
  }
  if (std::isnan(bound) || std::isnan(want)) tally.unwritten.include({i, i});
  if (bound < 0) tally.negative.include({i, i});
  const auto error = static_cast<double>(std::abs(got - want));
  if (error != 0)
    tally.note(i, std::isfinite(error) && bound > 0 ? error / bound : kInfinity, place);
  if (std::isfinite(error)) tally.max_abs_error = std::max(tally.max_abs_error, error);
  const auto size = static_cast<double>(std::abs(want));
  tally.largest_value = std::max(tally.largest_value, size);
  tally.zeros_fail |= size > bound || bound < 1;
  if (size <= bound) tally.widest_around_zero = std::max(tally.widest_around_zero, bound);
}

// A pair of fp4, in which each zero has the sign that `want` has in its place: both are one number.
unsigned with_zeros_like(unsigned pair, unsigned want) {
  for (const unsigned shift : {0U, 4U}) {
    const unsigned sign = 8U << shift;
    if ((pair & 7U << shift) == 0) pair = (pair & ~sign) | (want & sign);
  }
  return pair;
}

// `bounds` is empty where all must match exactly.
Tally tally_integers(const Array& output, const Array& values, std::span<const double> bounds,
                     const Place& place, bool are_pairs) {
  Tally total = tally_in_pieces(values.size(), [&](std::int64_t first, std::int64_t end) {
    Tally tally;
    for (std::int64_t i = first; i < end; ++i) {
      const double bound = bounds.empty() || bounds[i] == kBitForBit ? 0 : bounds[i];
      const long double want = exact_element(values, i);
      long double got = exact_element(output, i);
      if (are_pairs && (bounds.empty() || bounds[i] != kBitForBit))
        got = with_zeros_like(static_cast<unsigned>(got), static_cast<unsigned>(want));
      tally_integer(tally, i, got, want, bound, place);
    }
    return tally;
  });
  total.max_ulp_error = total.max_abs_error;
  return total;
}

}  // namespace

long double exact_element(const Array& array, std::int64_t index) {
  if (array.dtype() != DType::kInt64) return array.get(index);
  return static_cast<long double>(reinterpret_cast<const std::int64_t*>(array.data())[index]);
}

Tally tally_piece(const Piece& piece, DType type) {
  if (!is_floating(type))
    return tally_integers(
        piece.output, piece.values,
        piece.bounds.size() > 0 ? piece.bounds.as<double>() : std::span<const double>(),
        piece.place, type == DType::kFloat4E2M1x2);
  const Floats floats{piece.values.as<double>().data(),
                      piece.bounds.as<double>().data(),
                      piece.or_nan.size() > 0 ? piece.or_nan.as<std::int64_t>().data() : nullptr,
                      piece.unknown_may_be_nan,
                      type,
                      piece.place};
#ifdef ASSAY_WITH_CUDA
  if (Borrowing::is_on_gpu(piece.output))
    return tally_on_gpu(floats, piece.output.as<double>().data(), piece.output.size());
#endif
  return visit_any_dtype(piece.output.dtype(), [&]<class T>(T) {
    const T* output = piece.output.as<T>().data();
    return tally_in_pieces(piece.values.size(), [&](std::int64_t first, std::int64_t end) {
      if constexpr (std::is_floating_point_v<T>) return tally_floats(floats, output, first, end);
      return floats.tally_range(output, first, end, 1);
    });
  });
}

}  // namespace assay
