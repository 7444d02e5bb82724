#include "raymill/projector.hpp"

#include "binding.hpp"

namespace raymill::python {

void bind_projector(nb::module_& module) {
  const auto apply = [](auto direction) {
    return [direction](const Projector& projector, const HeldArray& from, const HeldArray& to, const Watch& watch) {
      without_gil([&] { (projector.*direction)(from.array, to.array, watch.control); });
    };
  };
  nb::class_<Projector>(module, "Projector")
      .def(nb::init<const Engine&, const Shape&, const ReconJob&>(), nb::call_guard<nb::gil_scoped_release>())
      .def("volume_shape", &Projector::volume_shape)
      .def("forward", apply(&Projector::forward))
      .def("back", apply(&Projector::back));
}

}  // namespace raymill::python
