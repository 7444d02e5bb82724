// What the parts of raymill._core share. The module only converts, releases the GIL and calls; python/raymill does the
// rest.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "raymill/data.hpp"
#include "raymill/options.hpp"

namespace raymill::python {

namespace nb = nanobind;

/// Messages may quote file names, which need not be UTF-8.
nb::str text_of(std::string_view text);

nb::list texts_of(const std::vector<std::string>& texts);
nb::list facts_of(const std::vector<Fact>& facts);

/// An array, and the Python object that keeps its memory alive.
struct HeldArray {
  Array array;
  nb::object owner;
};

// Results of these refer to their argument without owning it, so they can be copied without the GIL.

/// From None, an `Array` or a `Reader`.
InputData input_of(nb::handle data);

/// From None, or a function that takes a shape and returns an `Array` or a `Writer`, which it must keep alive.
MakeOutput output_of(nb::handle make);

/// A `Control` whose callbacks are Python's.
struct Watch {
  Watch(nb::object progress, nb::object warning);

  nb::object on_progress;
  nb::object on_warning;
  std::stop_source stop;
  Control control;
};

template <class Work>
auto without_gil(const Work& work) {
  const nb::gil_scoped_release release;
  return work();
}

/// Name, hint, kind, help and default of each.
nb::list table_of(const Options& options);

using OptionTexts = std::vector<std::pair<std::string, nb::bytes>>;
void parse_into(const Options& options, const OptionTexts& texts);

/// A class that is made from the texts of its options, and lists them.
template <class Job>
nb::class_<Job> bind_job(nb::module_& module, const char* name) {
  return nb::class_<Job>(module, name)
      .def("__init__",
           [](Job* self, const OptionTexts& texts) {
             // Making the table takes as long as a small call. The GIL guards both.
             static Job job;
             static const Options options = options_of(job);
             job = Job();
             parse_into(options, texts);
             new (self) Job(job);
           })
      .def_static("table", [] {
        Job job;
        return table_of(options_of(job));
      });
}

template <class Report>
nb::class_<Report> bind_report(nb::module_& module, const char* name) {
  return nb::class_<Report>(module, name)
      .def("json", [](const Report& report) { return text_of(to_json(report)); })
      .def("summary", [](const Report& report) { return text_of(summary(report)); });
}

void bind_arrays(nb::module_& module);
void bind_ct(nb::module_& module);
void bind_projector(nb::module_& module);
void bind_registration(nb::module_& module);
void bind_hog(nb::module_& module);

}  // namespace raymill::python
