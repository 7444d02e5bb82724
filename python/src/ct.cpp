// Reconstruction, the centre, the corrections and simulated scans.
#include <nanobind/ndarray.h>

#include "binding.hpp"

namespace raymill::python {
namespace {

using Numbers = nb::ndarray<const double, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

/// Projections, flats and darks.
ScanData scan_of(const nb::tuple& data) { return {input_of(data[0]), input_of(data[1]), input_of(data[2])}; }

void set_shifts(ReconJob& job, const Numbers& pairs) {
  for (std::size_t at = 0; at + 1 < pairs.size(); at += 2) job.scan.shift_values.push_back({pairs(at), pairs(at + 1)});
}

nb::dict fields_of(const CorrectReport& report) {
  nb::dict fields;
  fields["shape"] = report.shape;
  fields["values"] = name_of(report.values);
  fields["devices"] = report.devices;
  fields["facts"] = facts_of(report.facts);
  fields["warnings"] = texts_of(report.warnings);
  fields["dead_pixels"] = report.dead_pixels;
  fields["repaired_samples"] = report.repaired_samples;
  fields["clipped_samples"] = report.clipped_samples;
  fields["seconds"] = report.seconds;
  return fields;
}

nb::dict info(const ScanOptions& options) {
  const ScanInfo found = without_gil([&] { return inspect(options); });
  nb::dict fields;
  fields["shape"] = found.shape;
  fields["type"] = name_of(found.type);
  fields["facts"] = facts_of(found.facts);
  fields["warnings"] = texts_of(found.warnings);
  return fields;
}

template <class Simulation>
void bind_simulation(nb::module_& module, const char* name) {
  bind_job<Simulation>(module, name).def("run", [](const Simulation& job, const Watch& watch) {
    return without_gil([&] { return simulate(job, watch.control); });
  });
}

}  // namespace

void bind_ct(nb::module_& module) {
  bind_job<ScanOptions>(module, "ScanOptions").def("info", info);
  bind_job<StepOptions>(module, "StepOptions");
  bind_job<CenterJob>(module, "CenterJob").def_rw("recon", &CenterJob::recon);
  bind_job<ReconJob>(module, "ReconJob")
      .def("set_angles",
           [](ReconJob& job, const Numbers& degrees) {
             job.scan.angles = std::vector(degrees.data(), degrees.data() + degrees.size());
           })
      .def("set_shifts", set_shifts)
      .def("skip_logarithm", [](ReconJob& job) { job.steps.logarithm = false; });

  bind_report<ReconReport>(module, "ReconReport");
  bind_report<CenterReport>(module, "CenterReport");
  bind_report<SimulationReport>(module, "SimulationReport");
  nb::class_<CorrectReport>(module, "CorrectReport").def("fields", fields_of);

  module.def(
      "reconstruct",
      [](const Engine& engine, const nb::tuple& data, nb::handle make, const ReconJob& job, const Watch& watch) {
        const ScanData scan = scan_of(data);
        const MakeOutput make_volume = output_of(make);
        return without_gil([&] { return reconstruct(engine, scan, make_volume, job, watch.control); });
      },
      nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg());
  module.def("find_center", [](const Engine& engine, const nb::tuple& data, const CenterJob& job, const Watch& watch) {
    const ScanData scan = scan_of(data);
    return without_gil([&] { return find_center(engine, scan, job, watch.control); });
  });
  module.def("correct",
             [](const Engine& engine, const nb::tuple& data, nb::handle make, const ReconJob& job, const Watch& watch) {
               const ScanData scan = scan_of(data);
               const MakeOutput make_result = output_of(make);
               return without_gil([&] { return correct(engine, scan, make_result, job, watch.control); });
             });

  bind_simulation<ParallelSimulation>(module, "ParallelSimulation");
  bind_simulation<ConeSimulation>(module, "ConeSimulation");
}

}  // namespace raymill::python
