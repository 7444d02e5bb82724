#include "jobs/data.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/memory_io.hpp"
#include "core/text.hpp"
#include "jobs/arrays.hpp"

namespace raymill {
namespace {

Shape unit_within(Shape unit, const Shape& shape) {
  for (int axis = 0; axis < 3; ++axis) unit[axis] = std::clamp<Index>(unit[axis], 1, shape[axis]);
  return unit;
}

class ReaderSource final : public Source {
 public:
  explicit ReaderSource(ArrayReader reader) : reader_(std::move(reader)) {}

  [[nodiscard]] Shape shape() const override { return reader_.shape; }
  [[nodiscard]] DataType type() const override { return reader_.type; }
  [[nodiscard]] Shape unit() const override { return unit_within(reader_.unit, reader_.shape); }

  void read(const Box& box, const Array& into) const override {
    if (count_of(box) > 0) reader_.read(box, into);
  }

 private:
  ArrayReader reader_;
};

class WriterSink final : public Sink {
 public:
  WriterSink(ArrayWriter writer, const Shape& shape, DataType type)
      : writer_(std::move(writer)), shape_(shape), type_(type) {}

  [[nodiscard]] Shape shape() const override { return shape_; }
  [[nodiscard]] DataType type() const override { return type_; }
  [[nodiscard]] Shape unit() const override { return unit_within(writer_.unit, shape_); }
  void write(const Box& box, const ConstArray& from) override { writer_.write(box, from); }
  void finish() override {}

 private:
  ArrayWriter writer_;
  Shape shape_;
  DataType type_;
};

}  // namespace

std::shared_ptr<const Source> source_of(const InputData& data, std::string_view name) {
  if (const auto* reader = std::get_if<ArrayReader>(&data)) {
    if (std::ranges::min(reader->shape) <= 0) reject("the {} are empty: {}", name, shape_text(reader->shape));
    return std::make_shared<ReaderSource>(*reader);
  }
  const auto* array = std::get_if<ConstArray>(&data);
  if (array == nullptr) return nullptr;
  if (array->data == nullptr || std::ranges::min(array->shape) <= 0 || array->strides[2] != 1) {
    reject("the {} must be an array that is not empty and has a contiguous last axis; its shape is {}", name,
           shape_text(array->shape));
  }
  return std::make_shared<ArraySource>(*array);
}

std::unique_ptr<Sink> sink_of(const MakeOutput& make, const Shape& shape, DataType type) {
  auto output = make(shape);
  if (auto* writer = std::get_if<ArrayWriter>(&output)) {
    return std::make_unique<WriterSink>(std::move(*writer), shape, type);
  }
  const Array& array = std::get<Array>(output);
  check_result(array, shape, "result");
  if (array.type != type) reject("the result must be {}, and is {}", name_of(type), name_of(array.type));
  return std::make_unique<ArraySink>(array);
}

OpenJob open_data(const ScanData& data, const ReconJob& job, DevicePool& devices) {
  const ScanSources sources{source_of(data.projections, "projections"),
                            on_the_host(source_of(data.flats, "flats"), devices),
                            on_the_host(source_of(data.darks, "darks"), devices)};
  if (!sources.projections && !sources.flats && !sources.darks) return open_job(job);
  if (job.run.resume) reject("--resume needs a scan, flats and darks that are in files");
  OpenJob open{job, open_scan(sources, job.scan)};
  const auto* array = std::get_if<ConstArray>(&data.projections);
  if (array != nullptr && array->gpu != on_host && job.run.devices == "auto") {
    open.job.run.devices = fmt::format("cuda:{}", array->gpu);
  }
  return open;
}

}  // namespace raymill
