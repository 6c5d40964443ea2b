#include "bindings/bindings.hpp"
#include "runtime/interruption.hpp"

PYBIND11_MODULE(_core, module) {
  module.doc() = "The C++ core of lanewise. Private: it changes without notice.";
  lanewise::interruption_check = [] {
    const pybind11::gil_scoped_acquire locked;
    if (PyErr_CheckSignals() != 0) throw pybind11::error_already_set();
  };
  // Each comes after those whose types it names, so that the signatures show them.
  lanewise::bind_map(module);
  lanewise::bind_driving(module);
  lanewise::bind_script(module);
  lanewise::bind_traffic(module);
  lanewise::bind_world(module);
  lanewise::bind_observed(module);
  lanewise::bind_measuring(module);
  lanewise::bind_agent_parts(module);
  lanewise::bind_agent(module);
  lanewise::bind_scene(module);
  lanewise::bind_batch(module);
  lanewise::bind_learning(module);
  lanewise::bind_planning(module);
}
