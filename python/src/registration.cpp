// Registration, and the frames that are simulated for it.
#include "binding.hpp"

namespace raymill::python {
namespace {

nb::bytes bytes_of(const std::vector<FrameShift>& shifts) {
  return nb::bytes(shifts.data(), shifts.size() * sizeof(FrameShift));
}

/// `data` is frames, base, darks, flats, mask and kernel, then the makers of the aligned frames and their mean.
RegisterReport run(const Engine& engine, const nb::tuple& data, const RegisterJob& job, const Watch& watch) {
  const RegisterData own{input_of(data[0]), input_of(data[1]), input_of(data[2]),  input_of(data[3]),
                         input_of(data[4]), input_of(data[5]), output_of(data[6]), output_of(data[7])};
  return without_gil([&] { return register_frames(engine, own, job, watch.control); });
}

/// `images` is base, darks, flats, mask and kernel.
void make_registrar(Registrar* self, const Engine& engine, const nb::tuple& images, const RegisterJob& job) {
  const auto image = [&](int at) {
    return images[at].is_none() ? ConstArray{} : ConstArray(nb::cast<const HeldArray&>(images[at]).array);
  };
  const BaseArrays arrays{image(0), image(1), image(2), image(3), image(4)};
  without_gil([&] { new (self) Registrar(engine, arrays, job.match, job.run); });
}

nb::bytes measure(Registrar& registrar, const HeldArray& frames, const Watch& watch) {
  std::vector<FrameShift> shifts(frames.array.shape[0]);
  without_gil([&] { registrar.measure(frames.array, shifts, watch.control); });
  return bytes_of(shifts);
}

}  // namespace

void bind_registration(nb::module_& module) {
  bind_job<MatchOptions>(module, "MatchOptions");
  bind_job<RegisterJob>(module, "RegisterJob");
  bind_report<RegisterReport>(module, "RegisterReport").def("shifts", [](const RegisterReport& report) {
    return bytes_of(report.shifts);
  });
  module.def("register", run);
  nb::class_<Registrar>(module, "Registrar").def("__init__", make_registrar).def("measure", measure);

  bind_report<FrameSimulationReport>(module, "FrameSimulationReport");
  bind_job<FrameSimulation>(module, "FrameSimulation").def("run", [](const FrameSimulation& job, const Watch& watch) {
    return without_gil([&] { return simulate(job, watch.control); });
  });
}

}  // namespace raymill::python
