// Arrays in memory, and those that Python functions read or write a part at a time.
#include <cstring>

#include "binding.hpp"

namespace raymill::python {
namespace {

using Part = std::array<Range, 3>;

/// `read` takes three slices and returns an `Array` on the host.
struct Reader {
  Shape shape;
  DataType type;
  Shape unit;
  nb::object read;
};

/// `write` takes three slices and the part's bytes.
struct Writer {
  Shape unit;
  nb::object write;
};

DataType type_named(std::string_view name) {
  for (int code = 0; code <= int(DataType::float64); ++code) {
    if (name_of(DataType(code)) == name) return DataType(code);
  }
  nb::raise_type_error("raymill has no type %s", std::string(name).c_str());
}

nb::tuple slices_of(const Part& part) {
  const auto slice = [](const Range& range) { return nb::slice(range.begin, range.end); };
  return nb::make_tuple(slice(part[0]), slice(part[1]), slice(part[2]));
}

/// Python never sees the engine's buffers, since a traceback could keep a view of one after it is freed.
void copy_rows(const ConstArray& from, const Array& to) {
  const nb::gil_scoped_release release;
  const Index size = bytes_of(from.type);
  for (Index frame = 0; frame < from.shape[0]; ++frame) {
    for (Index row = 0; row < from.shape[1]; ++row) {
      std::memcpy(static_cast<char*>(to.data) + (frame * to.strides[0] + row * to.strides[1]) * size,
                  static_cast<const char*>(from.data) + (frame * from.strides[0] + row * from.strides[1]) * size,
                  from.shape[2] * size);
    }
  }
}

void read_part(nb::handle read, const Part& part, const Array& into) {
  const nb::gil_scoped_acquire gil;
  const nb::object held = read(slices_of(part));
  const Array& from = nb::cast<const HeldArray&>(held).array;
  if (from.shape != into.shape || from.type != into.type) {
    throw nb::value_error("a part of the data set came back with another shape or type than was asked for");
  }
  copy_rows(from, into);
}

void write_part(nb::handle write, const Part& part, const ConstArray& from) {
  const nb::gil_scoped_acquire gil;
  nb::bytearray bytes(nullptr, from.shape[0] * from.shape[1] * from.shape[2] * bytes_of(from.type));
  copy_rows(from, {.data = bytes.data(), .type = from.type, .shape = from.shape});
  write(slices_of(part), bytes);
}

}  // namespace

InputData input_of(nb::handle data) {
  if (data.is_none()) return {};
  if (nb::isinstance<HeldArray>(data)) return ConstArray(nb::cast<const HeldArray&>(data).array);
  const auto& reader = nb::cast<const Reader&>(data);
  return ArrayReader{reader.shape, reader.type, reader.unit, std::bind_front(read_part, nb::handle(reader.read))};
}

MakeOutput output_of(nb::handle make) {
  if (make.is_none()) return {};
  return [make](const Shape& shape) -> std::variant<Array, ArrayWriter> {
    const nb::gil_scoped_acquire gil;
    const nb::object made = make(nb::make_tuple(shape[0], shape[1], shape[2]));
    if (nb::isinstance<HeldArray>(made)) return nb::cast<const HeldArray&>(made).array;
    const auto& writer = nb::cast<const Writer&>(made);
    return ArrayWriter{writer.unit, std::bind_front(write_part, nb::handle(writer.write))};
  };
}

void bind_arrays(nb::module_& module) {
  nb::class_<HeldArray>(module, "Array")
      .def("__init__", [](HeldArray* self, nb::object owner, std::uintptr_t address, std::string_view type,
                          const Shape& shape, const Shape& strides, int gpu, std::uintptr_t stream) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): array libraries give both as integers.
        const auto pointer = [](std::uintptr_t value) { return reinterpret_cast<void*>(value); };
        new (self)
            HeldArray{{pointer(address), type_named(type), shape, strides, gpu, pointer(stream)}, std::move(owner)};
      });
  nb::class_<Reader>(module, "Reader")
      .def("__init__", [](Reader* self, const Shape& shape, std::string_view type, const Shape& unit, nb::object read) {
        new (self) Reader{shape, type_named(type), unit, std::move(read)};
      });
  nb::class_<Writer>(module, "Writer").def(nb::init<Shape, nb::object>());
}

}  // namespace raymill::python
