#include "jobs/register_passes.hpp"

#include <deque>
#include <mutex>

#include "core/memory_io.hpp"
#include "device/backends.hpp"
#include "device/cpu/cpu_device.hpp"
#include "registration/kernels.hpp"

namespace raymill {
namespace {

constexpr Index shift_values = sizeof(FrameShift) / sizeof(float);

/// A batch is a run of whole frames.
class FramePass : public Pass {
 public:
  /// `gpu_pixels` is what a GPU's batch aims for.
  FramePass(const Shape& frames, const Shape& results, Index gpu_pixels)
      : frames_(frames), results_(results), gpu_pixels_(gpu_pixels) {}

  [[nodiscard]] Index items() const override { return frames_[0]; }

  [[nodiscard]] Batch batch(const Range& items) const override {
    return {.output = {items, {0, results_[1]}, {0, results_[2]}},
            .inputs = {Box{items, {0, frames_[1]}, {0, frames_[2]}}}};
  }

  [[nodiscard]] std::vector<Index> depths(const Device& device) const override {
    constexpr Index pixels_for_a_core = Index{1} << 21;
    constexpr Index most_blocks = 1 << 15;  // Along a launch's second axis.
    const Index pixels = frames_[1] * frames_[2];
    std::vector<Index> depths{device.backend() == Backend::cpu
                                  ? cpu::thread_count() * ceil_div(pixels_for_a_core, pixels)
                                  : std::min(ceil_div(gpu_pixels_, pixels), most_blocks)};
    while (depths.back() > 1) depths.push_back(depths.back() / 2);
    return depths;
  }

 protected:
  [[nodiscard]] Shape batch_shape(Index depth) const { return {depth, frames_[1], frames_[2]}; }

 private:
  Shape frames_;
  Shape results_;
  Index gpu_pixels_;
};

class FrameProgram final : public Program {
 public:
  using Work = std::function<void(Index first_frame, const ConstArray&, const Array&, Workspace&)>;

  explicit FrameProgram(Work work) : work_(std::move(work)) {}

  void add(const Batch& batch, std::size_t /*part*/, const ConstArray& input, const Array& output,
           Workspace& workspace) override {
    work_(batch.output[0].begin, input, output, workspace);
  }
  void finish(const Batch& /*batch*/, const Array& /*output*/, Workspace& /*workspace*/) override {}

 private:
  Work work_;
};

/// Deep batches fill a GPU best, but one that must be uploaded first delays the start.
Index batch_pixels(const Source& frames) {
  const bool is_on_gpu = frames.resident().value_or(ConstArray{}).gpu != on_host;
  return Index{1} << (is_on_gpu ? 28 : 26);
}

class MeasuringPass final : public FramePass {
 public:
  MeasuringPass(const reg::Plan& plan, const Source& frames)
      : FramePass(frames.shape(), {0, 1, shift_values}, batch_pixels(frames)), plan_(plan), type_(frames.type()) {}

  [[nodiscard]] std::unique_ptr<Program> program(const Device& device, Index depth, Layout& layout) const override {
    const std::shared_ptr matcher = RM_FOR_BACKEND(device, make_matcher)(plan_, depth, type_, layout);
    return std::make_unique<FrameProgram>(
        [=](Index, const ConstArray& frames, const Array& shifts, Workspace& workspace) {
          matcher->match(frames, static_cast<FrameShift*>(shifts.data), workspace);
        });
  }

 private:
  const reg::Plan& plan_;
  DataType type_;
};

class AligningPass final : public FramePass {
 public:
  AligningPass(const reg::Calibration& calibration, const Shape& frames, std::span<const FrameShift> shifts)
      : FramePass(frames, frames, Index{1} << 25),
        calibration_(calibration),
        taps_(std::make_shared<const std::vector<reg::FrameTaps>>(reg::taps_for(shifts))) {}

  [[nodiscard]] std::unique_ptr<Program> program(const Device& device, Index depth, Layout& layout) const override {
    const std::shared_ptr mover = RM_FOR_BACKEND(device, make_mover)(calibration_, batch_shape(depth), layout);
    const Slot<const reg::FrameTaps> taps = layout.table(taps_);
    return std::make_unique<FrameProgram>(
        [=](Index first, const ConstArray& frames, const Array& aligned, Workspace& workspace) {
          mover->move(frames, workspace[taps] + first, view_as<float>(aligned), workspace);
        });
  }

 private:
  const reg::Calibration& calibration_;
  std::shared_ptr<const std::vector<reg::FrameTaps>> taps_;
};

/// Averages aligned frames on their way to another sink, or to none.
class MeanSink final : public Sink {
 public:
  MeanSink(const Shape& shape, std::span<const FrameShift> shifts, Sink* next)
      : shape_(shape), shifts_(shifts), next_(next) {
    for (const Range& rows : runs_of({0, shape[1]}, ceil_div(shape[1], 4 * Index{cpu::thread_count()}))) {
      bands_.emplace_back(rows, reg::AlignedMean(shape[1], shape[2], rows));
    }
  }

  [[nodiscard]] Shape shape() const override { return shape_; }
  [[nodiscard]] DataType type() const override { return DataType::float32; }
  [[nodiscard]] Shape unit() const override { return next_ != nullptr ? next_->unit() : Sink::unit(); }
  [[nodiscard]] reg::Image mean() const {
    reg::Image image(shape_[1], shape_[2]);
    for (const Band& band : bands_) band.mean.finish(image);
    return image;
  }
  void finish() override {}

  void write(const Box& box, const ConstArray& from) override {
    if (next_ != nullptr) next_->write(box, from);
    std::deque<Band*> left;
    for (Band& band : bands_) {
      if (intersect(band.rows, box[1]).size() > 0) left.push_back(&band);
    }
    // A writer passes over the bands that others hold, and waits only once it has tried all that are left.
    for (std::size_t refusals = 0; !left.empty(); left.pop_front()) {
      Band& band = *left.front();
      std::unique_lock lock(band.mutex, std::try_to_lock);
      if (!lock && ++refusals < left.size()) {
        left.push_back(&band);
        continue;
      }
      if (!lock) lock.lock();
      refusals = 0;
      const Box part{box[0], intersect(band.rows, box[1]), box[2]};
      const auto values = view_as<const float>(crop(from, relative_to(part, box)));
      for (Index at = 0; at < box[0].size(); ++at) {
        band.mean.add(part, frames_of(values, {at, at + 1}), shifts_[box[0].begin + at]);
      }
    }
  }

 private:
  struct Band {
    Range rows;
    reg::AlignedMean mean;
    std::mutex mutex;
  };

  Shape shape_;
  std::span<const FrameShift> shifts_;
  Sink* next_;
  std::deque<Band> bands_;
};

}  // namespace

Array as_array(std::span<FrameShift> shifts, int gpu) {
  return {.data = shifts.data(), .shape = {std::ssize(shifts), 1, shift_values}, .gpu = gpu};
}

PassResult measure_shifts(Runner& runner, const reg::Plan& plan, std::shared_ptr<const Source> frames,
                          const Devices& devices, std::span<FrameShift> shifts) {
  const MeasuringPass pass(plan, *frames);
  ArraySink sink(as_array(shifts));
  frames = runner.decode_once(frames, pass, endpoint_of(sink), devices);
  return runner.run(pass, *frames, sink, devices, "registering", "frames");
}

void move_frames(Runner& runner, const reg::Calibration& calibration, const Source& frames, const Devices& devices,
                 std::span<const FrameShift> shifts, Sink& stack) {
  runner.run(AligningPass(calibration, frames.shape(), shifts), frames, stack, devices, "aligning", "frames");
}

reg::Image align_frames(Runner& runner, const reg::Calibration& calibration, const Source& frames,
                        const Devices& devices, std::span<const FrameShift> shifts, Sink* stack) {
  MeanSink sink(frames.shape(), shifts, stack);
  move_frames(runner, calibration, frames, devices, shifts, sink);
  return sink.mean();
}

}  // namespace raymill
