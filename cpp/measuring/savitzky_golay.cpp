#include "measuring/savitzky_golay.hpp"

#include <array>
#include <numeric>

#include "math/scalar.hpp"

namespace lanewise {

namespace {

// The weights of a window's samples in the fit at `at` samples from its middle.
Signal weights_for(int window, int order, int derivative, double at) {
  // These polynomials are orthogonal on the window, so each is fitted by itself.
  const double even = (window * window - 1) / 12.0, odd = (3 * window * window - 7) / 20.0;
  const auto basis = [&](int derived, double t) -> std::array<double, 4> {
    if (derived == 0) return {1, t, t * t - even, t * (t * t - odd)};
    if (derived == 1) return {0, 1, 2 * t, 3 * t * t - odd};
    return {0, 0, 2, 6 * t};
  };
  Signal weights(window);
  for (int degree = 0; degree <= min(order, window - 1); ++degree) {
    const auto on_sample = [&](int k) { return basis(0, k - (window - 1) / 2.0)[degree]; };
    double squares = 0;
    for (int k = 0; k < window; ++k) squares += square(on_sample(k));
    const double factor = basis(derivative, at)[degree] / squares;
    for (int k = 0; k < window; ++k) weights[k] += factor * on_sample(k);
  }
  return weights;
}

}  // namespace

Signal savitzky_golay(const Signal& signal, int window, int order, int derivative) {
  const int count = static_cast<int>(signal.size());
  window = min(window, count);
  const auto apply = [&](const Signal& weights, int first) {
    return std::inner_product(weights.begin(), weights.end(), signal.begin() + first, 0.0);
  };
  Signal result(count);
  // An even window has its middle half a sample late.
  const Signal central = weights_for(window, order, derivative, 0);
  for (int at = window / 2; at < count - window / 2; ++at) {
    result[at] = apply(central, at - (window - 1) / 2);
  }
  for (int at = 0; at < window / 2; ++at) {
    const double from_middle = (window - 1) / 2.0 - at;
    result[at] = apply(weights_for(window, order, derivative, -from_middle), 0);
    result[count - 1 - at] =
        apply(weights_for(window, order, derivative, from_middle), count - window);
  }
  return result;
}

}  // namespace lanewise
