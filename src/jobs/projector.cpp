#include "raymill/projector.hpp"

#include <list>
#include <map>
#include <mutex>

#include "core/fail.hpp"
#include "core/memory_io.hpp"
#include "core/text.hpp"
#include "engine/runner.hpp"
#include "jobs/projector_geometry.hpp"
#include "jobs/projector_pass.hpp"

namespace raymill {
namespace {

using project::Direction;

Progress goal_of(Direction direction, double items) {
  if (direction == Direction::forward) return {"projecting", "rows", items, items};
  return {"back-projecting", "slices", items, items};
}

/// From the lowest address of an array's values to just beyond the highest.
std::array<const std::byte*, 2> span_of(const ConstArray& array) {
  const auto end_with = [&](bool highest, int axis) {
    return (array.strides[axis] > 0) == highest ? array.shape[axis] - 1 : 0;
  };
  return {address_of(array, end_with(false, 0), end_with(false, 1)),
          address_of(array, end_with(true, 0), end_with(true, 1), array.shape[2])};
}

void check_array(const ConstArray& array, const Shape& shape, std::string_view name) {
  if (array.type != DataType::float32) reject("the {} must be float32, not {}", name, name_of(array.type));
  if (array.shape != shape || array.data == nullptr || (array.strides[2] != 1 && shape[2] > 1)) {
    reject("the {} must be an array of {} with a contiguous last axis, and is {}", name, shape_text(shape),
           shape_text(array.shape));
  }
}

void check_apart(const ConstArray& input, const ConstArray& output) {
  const auto [reads_from, reads_to] = span_of(input);
  const auto [writes_from, writes_to] = span_of(output);
  if (input.gpu == output.gpu && std::less()(reads_from, writes_to) && std::less()(writes_from, reads_to))
    reject("the volume and the projections lie in the same memory; give the output an array of its own");
  if (writes_to - writes_from < count_of(output.shape) * Index{sizeof(float)})
    reject("the output's strides make its rows overlap");
}

/// Small arrays skip the engine, whose threads and planning would take longer than they do.
class ShortCut {
 public:
  static constexpr Index most_values = Index{1} << 23;

  ShortCut(const project::Plan& plan, Direction direction, Device& device)
      : direction(direction),
        device(device),
        pass_(plan, direction),
        depth_(std::min(pass_.depths(device).front(), pass_.items())),
        sweeper_(plan, direction, depth_, device, layout_),
        copies_(layout_.scratch<float>(device.is_gpu() ? count_of(plan.volume) + count_of(plan.projections) : 0)),
        workspace_(device, layout_) {
    for (const Range& items : runs_of({0, pass_.items()}, depth_)) batches_.push_back(pass_.batch(items));
  }

  void run(const ConstArray& input, const Array& output, const std::stop_token& stop) {
    Queue& queue = workspace_.queue();
    queue.follow(input);
    queue.follow(output);
    const Array input_copy{.data = workspace_[copies_], .shape = input.shape, .gpu = device.gpu()};
    const Array output_copy{
        .data = address_of(input_copy, input.shape[0], 0), .shape = output.shape, .gpu = device.gpu()};
    const ConstArray from = input.gpu == device.gpu() ? input : input_copy;
    const Array to = output.gpu == device.gpu() ? output : output_copy;
    if (from.gpu != input.gpu) queue.copy(input, input_copy);
    queue.submit([&] {
      sweeper_.clear(to, workspace_);
      for (const Batch& batch : batches_) {
        for (const Box& part : batch.inputs)
          sweeper_.add(crop(from, part), part, crop(to, batch.output), batch.output, workspace_, stop);
      }
    });
    if (to.gpu != output.gpu) queue.copy(to, output);
    queue.wait();
  }

  const Direction direction;
  Device& device;

 private:
  ProjectorPass pass_;
  Index depth_;
  Layout layout_;
  project::Sweeper sweeper_;
  Slot<float> copies_;
  Workspace workspace_;
  std::vector<Batch> batches_;
};

}  // namespace

class Projector::State {
 public:
  State(Engine engine, const Shape& shape, const ReconJob& job)
      : projection_shape(shape),
        plan(projector_setup(shape, job)),
        engine_(std::move(engine)),
        run_(job.run),
        sinograms_(job.scan.order == Order::sinograms) {}

  /// With the views first.
  template <class Void>
  [[nodiscard]] BasicArray<Void> checked_projections(const BasicArray<Void>& projections) const {
    check_array(projections, projection_shape, "projections");
    return sinograms_ ? swap_axes(projections) : projections;
  }

  void apply(Direction direction, const ConstArray& input, const Array& output, const Control& control) {
    check_apart(input, output);
    const Devices devices = devices_for(std::max(input.gpu, output.gpu), control);
    const ProjectorPass pass(plan, direction, control.stop);
    const Progress goal = goal_of(direction, double(pass.items()));
    Device& first = *devices.front();
    const auto reaches = [&](int gpu) { return gpu == on_host || gpu == first.gpu(); };
    const bool is_small = std::max(count_of(input.shape), count_of(output.shape)) <= ShortCut::most_values;
    if (is_small && !run_.memory && !run_.device_memory && reaches(input.gpu) && reaches(output.gpu)) {
      std::list<ShortCut> own = take_short_cut(direction, first);
      own.front().run(input, output, control.stop);
      give_back(own);
      if (control.stop.stop_requested()) throw Cancelled();
      if (control.on_progress) control.on_progress(goal);
      return;
    }
    ArraySink sink(output);
    warn(Runner(run_, control, ".").run(pass, ArraySource(input), sink, devices, goal.pass, goal.unit).warnings,
         control);
    if (control.stop.stop_requested()) throw Cancelled();
  }

  const Shape projection_shape;
  const project::Plan plan;

 private:
  static void warn(const std::vector<std::string>& warnings, const Control& control) {
    if (control.on_warning) std::ranges::for_each(warnings, control.on_warning);
  }

  /// `auto` depends on which GPU holds the arrays, so devices are opened by the first call that needs them.
  Devices devices_for(int gpu, const Control& control) {
    {
      const std::scoped_lock lock(mutex_);
      if (const auto found = devices_.find(gpu); found != devices_.end()) return found->second;
    }
    DeviceRequest request =
        device_request(run_, control, (count_of(plan.volume) + count_of(plan.projections)) * Index{sizeof(float)});
    if (gpu != on_host && request.names == "auto") request.names = fmt::format("cuda:{}", gpu);
    const DeviceChoice choice = devices_of(engine_).open(request);
    warn(choice.warnings, control);
    const std::scoped_lock lock(mutex_);
    return devices_.try_emplace(gpu, choice.devices).first->second;
  }

  /// Each call in progress has its own queue and memory, which later calls reuse.
  std::list<ShortCut> take_short_cut(Direction direction, Device& device) {
    std::list<ShortCut> own;
    {
      const std::scoped_lock lock(mutex_);
      const auto idle = std::ranges::find_if(
          idle_, [&](const ShortCut& cut) { return cut.direction == direction && &cut.device == &device; });
      if (idle != idle_.end()) own.splice(own.begin(), idle_, idle);
    }
    if (own.empty()) own.emplace_back(plan, direction, device);
    return own;
  }

  void give_back(std::list<ShortCut>& own) {
    const std::scoped_lock lock(mutex_);
    idle_.splice(idle_.begin(), own);
  }

  Engine engine_;
  RunOptions run_;
  bool sinograms_;
  std::mutex mutex_;
  std::map<int, Devices> devices_;
  std::list<ShortCut> idle_;
};

Projector::Projector(const Engine& engine, const Shape& shape, const ReconJob& job)
    : state_(std::make_unique<State>(engine, shape, job)) {}
Projector::Projector(Projector&&) noexcept = default;
Projector& Projector::operator=(Projector&&) noexcept = default;
Projector::~Projector() = default;

Shape Projector::volume_shape() const { return state_->plan.volume; }
Shape Projector::projection_shape() const { return state_->projection_shape; }

void Projector::forward(const ConstArray& volume, const Array& projections, const Control& control) const {
  check_array(volume, volume_shape(), "volume");
  state_->apply(Direction::forward, volume, state_->checked_projections(projections), control);
}

void Projector::back(const ConstArray& projections, const Array& volume, const Control& control) const {
  check_array(volume, volume_shape(), "volume");
  state_->apply(Direction::back, state_->checked_projections(projections), volume, control);
}

}  // namespace raymill
