// The Savitzky-Golay filter, as SciPy's `savgol_filter` has it, which is what nuPlan calls.
#pragma once

#include <vector>

namespace lanewise {

using Signal = std::vector<double>;

// The value, or the first or second derivative by the sample's number, of the polynomial of `order`
// 2 or 3 that fits the window around each sample. At the ends the window stays inside the signal.
Signal savitzky_golay(const Signal& signal, int window, int order, int derivative = 0);

}  // namespace lanewise
