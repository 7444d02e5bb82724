#include "jobs/arrays.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "core/view.hpp"
#include "device/cuda/callers_stream.hpp"
#include "engine/pieces.hpp"
#include "raymill/options.hpp"

namespace raymill {
namespace {

class Fetched final : public Source {
 public:
  Fetched(const ConstArray& array, DevicePool& pool)
      : array_(array), device_(pool.open({fmt::format("cuda:{}", array.gpu)}).devices.front()) {
    cuda::settle_callers_stream(array.gpu, array.stream);
  }

  [[nodiscard]] Shape shape() const override { return array_.shape; }
  [[nodiscard]] DataType type() const override { return array_.type; }

  void read(const Box& box, const Array& into) const override {
    const QueueLease queue = device_->lease_queue();
    queue->follow(array_);
    // Copies straight into fresh, unpinned memory are several times slower.
    constexpr Index piece_bytes = Index{4} << 20;
    const Storage storage = storage_of(*this);
    for (const Box& piece : storage.pieces(box, piece_bytes)) {
      const Buffer staging = device_->allocate_staging(storage.bytes_in(piece));
      const Array pinned{.data = staging.get(), .type = array_.type, .shape = shape_of(piece)};
      queue->copy(crop(array_, piece), pinned);
      queue->wait();
      copy_array(pinned, crop(into, relative_to(piece, box)));
    }
  }

 private:
  ConstArray array_;
  std::shared_ptr<Device> device_;
};

}  // namespace

std::shared_ptr<const Source> on_the_host(const std::shared_ptr<const Source>& source, DevicePool& devices) {
  const std::optional<ConstArray> array = source ? source->resident() : std::nullopt;
  return array && array->gpu != on_host ? std::make_shared<Fetched>(*array, devices) : source;
}

Scan open_arrays(const ScanArrays& arrays, const ScanOptions& options, DevicePool& devices) {
  Scan scan = open_scan(arrays, options);
  scan.flats = on_the_host(scan.flats, devices);
  scan.darks = on_the_host(scan.darks, devices);
  return scan;
}

ReconJob job_for_arrays(ReconJob job, const ScanArrays& scan, const Array& result) {
  job.output.clear();
  job.type = result.type;
  if (const int gpu = std::max(scan.projections.gpu, result.gpu); gpu != on_host && job.run.devices == "auto") {
    job.run.devices = fmt::format("cuda:{}", gpu);
  }
  validate(job);
  return job;
}

void check_result(const Array& result, const Shape& shape, std::string_view name) {
  if (result.shape == shape && result.data != nullptr && result.strides[2] == 1) return;
  reject("the {} must be an array of {} with a contiguous last axis, and is {}", name, shape_text(shape),
         shape_text(result.shape));
}

}  // namespace raymill
