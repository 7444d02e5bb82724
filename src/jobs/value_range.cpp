#include "jobs/value_range.hpp"

#include <algorithm>
#include <limits>
#include <mutex>

#include "core/view.hpp"

namespace raymill {
namespace {

constexpr double headroom = 0.1;

class SampledPass final : public Pass {
 public:
  SampledPass(const Pass& whole, Index slices) : whole_(whole), slices_(slices) {}

  [[nodiscard]] Index items() const override { return std::min(whole_.items(), slices_); }

  [[nodiscard]] Batch batch(const Range& samples) const override {
    const Index slice = (2 * samples.begin + 1) * whole_.items() / (2 * items());
    return whole_.batch({slice, slice + 1});
  }

  [[nodiscard]] std::vector<Index> depths(const Device& /*device*/) const override { return {1}; }

  [[nodiscard]] std::unique_ptr<Program> program(const Device& device, Index depth, Layout& layout) const override {
    return whole_.program(device, depth, layout);
  }

 private:
  const Pass& whole_;
  Index slices_;
};

class Extremes final : public Sink {
 public:
  explicit Extremes(const Shape& shape) : shape_(shape) {}

  [[nodiscard]] Shape shape() const override { return shape_; }
  [[nodiscard]] DataType type() const override { return DataType::float32; }
  void finish() override {}

  void write(const Box& /*box*/, const ConstArray& from) override {
    const auto values = view_as<const float>(from);
    for (Index frame = 0; frame < values.frames; ++frame) {
      for (Index row = 0; row < values.rows; ++row) {
        const auto [low, high] = std::minmax_element(values.row(frame, row), values.row(frame, row) + values.columns);
        const std::scoped_lock lock(mutex_);
        range_ = {std::min<double>(range_.low, *low), std::max<double>(range_.high, *high)};
      }
    }
  }

  [[nodiscard]] ValueRange range() const { return range_; }

 private:
  Shape shape_;
  std::mutex mutex_;
  ValueRange range_{std::numeric_limits<double>::max(), std::numeric_limits<double>::lowest()};
};

}  // namespace

ValueRange sample_range(Runner& runner, const Pass& pass, Index slices, const Source& source, const Shape& shape,
                        const Devices& devices) {
  Extremes extremes(shape);
  runner.run(SampledPass(pass, slices), source, extremes, devices, "sampling", "slices");
  const auto [low, high] = extremes.range();
  const double margin = high > low ? headroom * (high - low) : 1;
  return {low - margin, high + margin};
}

}  // namespace raymill
