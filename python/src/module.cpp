// The module, with what every job shares: errors, options, progress and devices.
#include "binding.hpp"
#include "raymill/devices.hpp"
#include "raymill/error.hpp"

namespace raymill::python {
namespace {

void translate(const std::exception_ptr& failure, void* /*payload*/) {
  try {
    std::rethrow_exception(failure);
  } catch (const Error& error) {
    const bool is_input = dynamic_cast<const InputError*>(&error) != nullptr;
    const nb::object raised =
        nb::module_::import_("raymill._errors").attr("exception_for")(text_of(error.what()), is_input);
    PyErr_SetObject(raised.type().ptr(), raised.ptr());
  }
}

nb::list devices() {
  nb::list all;
  for (const DeviceInfo& device : without_gil(list_devices)) {
    all.append(nb::make_tuple(device.id, device.name, device.memory, device.free_memory, device.mode, device.state,
                              device.problem));
  }
  return all;
}

}  // namespace

nb::str text_of(std::string_view text) {
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size is given.
  PyObject* decoded = PyUnicode_DecodeFSDefaultAndSize(text.data(), std::ssize(text));
  if (decoded == nullptr) nb::raise_python_error();
  return nb::steal<nb::str>(decoded);
}

nb::list texts_of(const std::vector<std::string>& texts) {
  nb::list all;
  for (const std::string& text : texts) all.append(text_of(text));
  return all;
}

nb::list facts_of(const std::vector<Fact>& facts) {
  nb::list all;
  for (const Fact& fact : facts) {
    nb::dict entry;
    entry["name"] = text_of(fact.name);
    entry["value"] = text_of(fact.value);
    entry["origin"] = text_of(fact.origin);
    all.append(entry);
  }
  return all;
}

nb::list table_of(const Options& options) {
  nb::list table;
  for (const Option& option : options) {
    table.append(
        nb::make_tuple(option.name, option.hint, option.kind == Option::Kind::number, option.help, option.print()));
  }
  return table;
}

void parse_into(const Options& options, const OptionTexts& texts) {
  for (const auto& [name, text] : texts) find_option(options, name).parse({text.c_str(), text.size()});
}

Watch::Watch(nb::object progress, nb::object warning)
    : on_progress(std::move(progress)), on_warning(std::move(warning)), control{.stop = stop.get_token()} {
  control.on_warning = [call = nb::handle(on_warning)](std::string_view text) {
    const nb::gil_scoped_acquire gil;
    call(text_of(text));
  };
  if (on_progress.is_none()) return;
  control.on_progress = [call = nb::handle(on_progress)](const Progress& now) {
    const nb::gil_scoped_acquire gil;
    call(now.pass, now.unit, now.done, now.total);
  };
}

}  // namespace raymill::python

NB_MODULE(_core, module) {
  using namespace raymill;
  using namespace raymill::python;
  nb::set_leak_warnings(false);  // The engine and cached jobs live as long as the process.
  nb::register_exception_translator(translate);

  module.attr("version") = version();
  module.def("devices", devices);
  nb::class_<Engine>(module, "Engine").def(nb::init<>());
  nb::class_<Watch>(module, "Watch")
      .def(nb::init<nb::object, nb::object>(), nb::arg().none(), nb::arg())
      .def("cancel", [](Watch& watch) { without_gil([&] { return watch.stop.request_stop(); }); });

  bind_arrays(module);
  bind_ct(module);
  bind_projector(module);
  bind_registration(module);
  bind_hog(module);
}
