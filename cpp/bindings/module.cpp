#include "bindings/bindings.hpp"

PYBIND11_MODULE(_core, module) {
  module.doc() = "The C++ core of lanewise. Private: it changes without notice.";
  lanewise::bind_map(module);
  lanewise::bind_driving(module);
  lanewise::bind_traffic(module);
  lanewise::bind_world(module);
  lanewise::bind_observed(module);
  lanewise::bind_learning(module);
}
