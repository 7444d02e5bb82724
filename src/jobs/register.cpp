// The registration job: open, check, prepare the base, then the passes in order.
#include <future>
#include <list>
#include <mutex>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "device/backends.hpp"
#include "device/cpu/cpu_device.hpp"
#include "device/cuda/callers_stream.hpp"
#include "io/frames/frames.hpp"
#include "io/input_watch.hpp"
#include "io/words.hpp"
#include "jobs/data.hpp"
#include "jobs/list_memory.hpp"
#include "jobs/register_base.hpp"
#include "jobs/register_outputs.hpp"
#include "jobs/register_passes.hpp"
#include "registration/kernels.hpp"
#include "registration/maps.hpp"
#include "registration/margins.hpp"

namespace raymill {
namespace {

namespace fs = std::filesystem;

std::shared_ptr<const Source> host_source_of(const InputData& data, std::string_view name) {
  const auto* array = std::get_if<ConstArray>(&data);
  if (array != nullptr && array->gpu != on_host) reject("the {} must lie on the host", name);
  return source_of(data, name);
}

/// The GPU that frames lie on; null for the host.
std::shared_ptr<Device> holder_of(DevicePool& pool, int gpu) {
  return gpu == on_host ? nullptr : pool.open({.names = fmt::format("cuda:{}", gpu)}).devices.front();
}

// On an H100 with 16 cores, a spectrum of the base costs as much as streaming about 20 frames.
constexpr Index most_frames_to_repeat = 512;

bool has_gpu(const Devices& devices) { return std::ranges::any_of(devices, &Device::is_gpu); }

class Registration {
 public:
  Registration(FrameStack stack, const RegisterData& data, const RegisterJob& job, const Control& control)
      : stack_(std::move(stack)),
        data_(data),
        job_(job),
        control_(control),
        runner_(job.run, control, job.output.has_parent_path() ? job.output.parent_path() : ".") {
    select_scan(stack_, job.input);
    report_ = {.output = job.output, .shape = stack_.source->shape(), .scan = stack_.scan, .recipe = job.match.recipe};
    const auto given = [](const InputData& input, std::string_view name, const std::shared_ptr<const Source>& named) {
      return input.index() == 0 ? named : host_source_of(input, name);
    };
    sources_ = {stack_.source,
                given(data.base, "base", open_beside(job.base)),
                given(data.darks, "darks", open_beside(job.darks)),
                given(data.flats, "flats", open_beside(job.flats)),
                given(data.mask, "mask", open_beside(job.mask)),
                given(data.kernel, "kernel", open_kernel()),
                job.base_frame};
    runner_.set_aside(report_.shape[0] * bytes_per_frame + bytes_of_names(stack_.files),
                      "the lists of shifts and files");
  }

  RegisterReport run(DevicePool& pool, const Stopwatch& watch) {
    const InputWatch inputs(stack_.files);
    if (data_.aligned && !job_.aligned.empty()) reject("the aligned frames can go to a file or an array, not to both");
    RegisterOutputs outputs(job_, report_, stack_.files);
    announce();
    const auto aligned = data_.aligned ? sink_of(data_.aligned, report_.shape, DataType::float32) : nullptr;
    const Shape image{1, report_.shape[1], report_.shape[2]};
    const std::unique_ptr<Sink> mean_sink = data_.mean ? sink_of(data_.mean, image, DataType::float32) : nullptr;
    if (mean_sink && endpoint_of(*mean_sink).resident_on > on_host) reject("the mean must lie on the host");
    PreparedBase base = prepare(pool);
    const reg::Calibration& calibration = base.plan.calibration;
    report_.repaired_pixels =
        std::ranges::count_if(calibration.gain.values, [](float gain) { return std::isnan(gain); });
    report_.facts.push_back({"base", base.account, job_.base.string()});

    measure(base.plan);
    review_doubtful_shifts(base, *stack_.source, holder_.get(), report_.shifts);
    count_flags();
    const reg::Image mean =
        align(calibration, aligned ? aligned.get() : outputs.aligned(), mean_sink || !job_.mean.empty());
    if (mean_sink) mean_sink->write(whole(image), mean.array());
    if (job_.descan != Descan::none) {
      reg::remove_descan(report_.shifts, stack_.scan ? stack_.scan->columns : report_.shape[0],
                         job_.descan == Descan::plane);
    }
    reg::turn_shifts(report_.shifts, job_.flip_y, job_.scan_rotation);

    if (control_.stop.stop_requested()) throw Cancelled();
    inputs.require_unchanged();
    const reg::Image saved = job_.save_base.empty() ? reg::Image() : reg::uncalibrated(base.image, calibration);
    const reg::Image repaired =
        job_.save_repaired.empty() ? reg::Image() : reg::repaired_pixels(calibration, image[1], image[2]);
    runner_.clock().time("finish", 1, 0, [&] {
      if (aligned) aligned->finish();
      outputs.finish(mean, saved, repaired);
    });
    report_.stages = runner_.clock().stages();
    report_.seconds = watch.seconds();
    return std::move(report_);
  }

 private:
  /// A file without a header is taken to be laid out as the frames are.
  std::shared_ptr<const Source> open_beside(const fs::path& path) {
    if (path.empty()) return nullptr;
    const bool has_header = is_image(path) || is_one_of(extension_of(path), {".h5", ".hdf5", ".mib", ".xml"});
    const FrameStack opened = open_frames(
        {.path = path, .raw = has_header ? RawOptions{} : job_.input.raw, .channel = job_.input.channel, .flyback = 0});
    stack_.files.insert(stack_.files.end(), opened.files.begin(), opened.files.end());
    return opened.source;
  }

  std::shared_ptr<const Source> open_kernel() {
    if (job_.kernel_file.empty() || is_image(job_.kernel_file)) return open_beside(job_.kernel_file);
    stack_.files.push_back(job_.kernel_file);
    return read_number_grid(job_.kernel_file);
  }

  void announce() {
    const auto [frames, rows, columns] = report_.shape;
    std::string plan =
        fmt::format("{} frames of {} rows and {} columns, {}", frames, rows, columns, name_of(stack_.source->type()));
    report_.facts.push_back({"format", stack_.format, job_.input.path.string()});
    if (stack_.scan) {
      std::string scan = fmt::format("{} x {}", stack_.scan->columns, stack_.scan->rows);
      if (stack_.skip + stack_.flyback > 0) scan += fmt::format(" (skip {}, flyback {})", stack_.skip, stack_.flyback);
      plan += ", a scan of " + scan;
      report_.facts.push_back({"scan", scan, stack_.scan_origin});
    }
    if (control_.on_plan) control_.on_plan(plan);
    for (const std::string& warning : stack_.warnings) warn(warning);
  }

  PreparedBase prepare(DevicePool& pool) {
    const int gpu = endpoint_of(*stack_.source).resident_on.value_or(on_host);
    DeviceRequest request =
        device_request(job_.run, control_, count_of(report_.shape) * bytes_of(stack_.source->type()));
    if (gpu != on_host && request.names == "auto") request.names = fmt::format("cuda:{}", gpu);
    // Opening a GPU takes longer than building the base, so the two overlap.
    auto opening = std::async(std::launch::async, [&] {
                     DeviceChoice choice;
                     runner_.clock().time("open", 1, 0, [&] { choice = pool.open(request); });
                     return choice;
                   }).share();
    holder_ = holder_of(pool, gpu);
    if (holder_) cuda::settle_callers_stream(gpu, stack_.source->resident().value_or(ConstArray{}).stream);
    PreparedBase base;
    const auto build = [&] {
      base = prepare_base(runner_, sources_, job_.match, holder_.get());
      const bool is_opening = opening.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
      all_levels_ = base.plan.setup.levels;
      if (!is_opening && !has_gpu(opening.get().devices)) return;
      if (base.reach && report_.shape[0] <= most_frames_to_repeat)
        base.plan.setup.levels = reg::levels_for(base.plan.setup, *base.reach);
      reg::add_gpu_tables(base.plan);
    };
    // With large frames it takes a while, and a queue lets it be cancelled.
    runner_.clock().time("base", 1, 0, [&] { cpu::open_device()->lease_queue()->submit(build, control_.stop); });
    if (control_.stop.stop_requested()) throw Cancelled();
    const DeviceChoice& choice = opening.get();
    devices_ = choice.devices;
    if (has_gpu(devices_)) {
      runner_.set_aside(Index{all_levels_} * base.plan.setup.bins() * Index{sizeof(reg::Complex)},
                        "the base's spectra");
    } else {
      base.plan.base = std::vector<reg::Complex>();
      base.plan.setup.levels = all_levels_;
    }
    for (const std::string& warning : choice.warnings) warn(warning);
    for (const auto& device : devices_) report_.devices.push_back(device->id());
    return base;
  }

  /// Once more with all margins of the window, if the plan lacked one that a frame called for.
  void measure(reg::Plan& plan) {
    report_.shifts.resize(report_.shape[0]);
    PassResult result = measure_shifts(runner_, plan, stack_.source, devices_, report_.shifts);
    const auto outruns = [&](const FrameShift& shift) { return reg::outruns_margins(plan.setup, shift); };
    const bool falls_short = plan.setup.levels < all_levels_ && std::ranges::any_of(report_.shifts, outruns);
    plan.setup.levels = all_levels_;
    if (falls_short) {
      reg::add_gpu_tables(plan);
      result = measure_shifts(runner_, plan, stack_.source, devices_, report_.shifts);
    }
    for (const std::string& warning : result.warnings) warn(warning);
  }

  /// Returns the mean, which is summed on the host.
  reg::Image align(const reg::Calibration& calibration, Sink* stack, bool needs_mean) {
    if (stack != nullptr && (!needs_mean || endpoint_of(*stack).resident_on > on_host)) {
      move_frames(runner_, calibration, *stack_.source, devices_, report_.shifts, *stack);
      stack = nullptr;
    }
    return needs_mean ? align_frames(runner_, calibration, *stack_.source, devices_, report_.shifts, stack)
                      : reg::Image();
  }

  void count_flags() {
    const auto count = [&](ShiftFlag flag) { return std::ranges::count(report_.shifts, flag, &FrameShift::flag); };
    report_.flagged_frames = report_.shape[0] - count(ShiftFlag::good);
    if (report_.flagged_frames == 0) return;
    warn(fmt::format("{} of {} frames have no shift: {} blank, {} below --min-confidence, {} beyond --max-shift",
                     report_.flagged_frames, report_.shape[0], count(ShiftFlag::blank), count(ShiftFlag::no_match),
                     count(ShiftFlag::too_far)));
  }

  void warn(const std::string& warning) {
    report_.warnings.push_back(warning);
    if (control_.on_warning) control_.on_warning(warning);
  }

  FrameStack stack_;
  const RegisterData& data_;
  const RegisterJob& job_;
  const Control& control_;
  Runner runner_;
  RegisterReport report_;
  BaseSources sources_;
  Devices devices_;
  std::shared_ptr<Device> holder_;
  int all_levels_ = 0;
};

/// A few frames skip the engine, whose threads and planning would take longer than they do.
class ShortCut {
 public:
  static constexpr Index most_pixels = Index{1} << 20;

  ShortCut(const reg::Plan& plan, Device& device, DataType type)
      : type(type),
        device_(device),
        depth_(ceil_div(most_pixels, Index{plan.setup.rows} * plan.setup.columns)),
        matcher_(RM_FOR_BACKEND(device, make_matcher)(plan, depth_, type, layout_)),
        frames_(layout_.scratch<std::byte>(depth_ * plan.setup.rows * plan.setup.columns * bytes_of(type))),
        shifts_(layout_.scratch<FrameShift>(depth_)),
        workspace_(device, layout_) {}

  void measure(ConstArray frames, std::span<FrameShift> shifts) {
    Queue& queue = workspace_.queue();
    queue.follow(frames);
    if (frames.gpu != device_.gpu()) {
      const Array copy{.data = workspace_[frames_], .type = type, .shape = frames.shape, .gpu = device_.gpu()};
      queue.copy(frames, copy);
      frames = copy;
    }
    queue.submit([&] { matcher_->match(frames, workspace_[shifts_], workspace_); });
    queue.copy(as_array({workspace_[shifts_], shifts.size()}, device_.gpu()), as_array(shifts));
    queue.wait();
  }

  const DataType type;

 private:
  Device& device_;
  Index depth_;
  Layout layout_;
  std::unique_ptr<reg::Matcher> matcher_;
  Slot<std::byte> frames_;
  Slot<FrameShift> shifts_;
  Workspace workspace_;
};

}  // namespace

RegisterReport register_frames(const Engine& engine, const RegisterData& data, const RegisterJob& job,
                               const Control& control) {
  const Stopwatch watch;
  validate(job);
  FrameStack stack{.source = source_of(data.frames, "frames"), .format = "array"};
  if (!stack.source && job.input.path.empty()) reject("no input was named");
  if (!stack.source) stack = open_frames(job.input);
  return Registration(std::move(stack), data, job, control).run(devices_of(engine), watch);
}

RegisterReport register_frames(const Engine& engine, const RegisterJob& job, const Control& control) {
  return register_frames(engine, RegisterData{}, job, control);
}

RegisterReport register_frames(const Engine& engine, const ConstArray& frames, const RegisterJob& job,
                               const Control& control) {
  return register_frames(engine, RegisterData{.frames = frames}, job, control);
}

class Registrar::State {
 public:
  State(Engine engine, const BaseArrays& arrays, const MatchOptions& match, RunOptions run)
      : engine_(std::move(engine)), run_(std::move(run)) {
    validate(match);
    const auto given = [](const ConstArray& array, std::string_view name) {
      return array.data == nullptr && name != "base" ? nullptr : host_source_of(array, name);
    };
    const Control control;
    Runner runner(run_, control, ".");
    const auto base = given(arrays.base, "base");
    base_ = prepare_base(runner,
                         {base, nullptr, given(arrays.darks, "darks"), given(arrays.flats, "flats"),
                          given(arrays.mask, "mask"), given(arrays.kernel, "kernel")},
                         match, nullptr);
    devices_ = devices_of(engine_).open(device_request(run_, control, count_of(arrays.base.shape))).devices;
    if (has_gpu(devices_)) reg::add_gpu_tables(base_.plan);
    if (devices_.size() == 1 && devices_.front()->gpu() != on_host) upload_base(*devices_.front());
  }

  void measure(const ConstArray& frames, std::span<FrameShift> shifts, const Control& control) {
    const auto source = source_of(frames, "frames");
    if (const Shape expected{std::ssize(shifts), base_.plan.setup.rows, base_.plan.setup.columns};
        frames.shape != expected) {
      reject("the frames are {}, but the shifts and the base call for {}", shape_text(frames.shape),
             shape_text(expected));
    }
    Device& first = *devices_.front();
    const bool are_few = frames.shape[0] == 1 || count_of(frames.shape) <= ShortCut::most_pixels;
    if (are_few && (frames.gpu == on_host || frames.gpu == first.gpu())) {
      std::list<ShortCut> own = take_short_cut(frames.type);
      own.front().measure(frames, shifts);
      const std::scoped_lock lock(mutex_);
      idle_.splice(idle_.begin(), own);
    } else {
      Runner runner(run_, control, ".");
      measure_shifts(runner, base_.plan, source, devices_, shifts);
    }
    const auto holder = frames.gpu == first.gpu() ? devices_.front() : holder_of(devices_of(engine_), frames.gpu);
    review_doubtful_shifts(base_, *source, holder.get(), shifts);
  }

 private:
  /// Once, since for large frames it takes as long as matching a hundred of them.
  void upload_base(Device& device) {
    const Shape shape{base_.plan.setup.levels, base_.plan.setup.height / 2, 2 * Index{base_.plan.setup.width}};
    Buffer copy = device.allocate(count_of(shape) * Index{sizeof(float)});
    const QueueLease queue = device.lease_queue();
    queue->copy({.data = base_.plan.base.data(), .shape = shape},
                {.data = copy.get(), .shape = shape, .gpu = device.gpu()});
    queue->wait();
    base_.plan.base_on_gpu = std::move(copy);
  }

  /// Each call in progress has its own queue and memory, which later calls reuse.
  std::list<ShortCut> take_short_cut(DataType type) {
    std::list<ShortCut> own;
    {
      const std::scoped_lock lock(mutex_);
      const auto idle = std::ranges::find(idle_, type, &ShortCut::type);
      if (idle != idle_.end()) own.splice(own.begin(), idle_, idle);
    }
    if (own.empty()) own.emplace_back(base_.plan, *devices_.front(), type);
    return own;
  }

  Engine engine_;
  RunOptions run_;
  Devices devices_;
  PreparedBase base_;
  std::mutex mutex_;
  std::list<ShortCut> idle_;
};

Registrar::Registrar(const Engine& engine, const BaseArrays& arrays, const MatchOptions& match, const RunOptions& run)
    : state_(std::make_unique<State>(engine, arrays, match, run)) {}
Registrar::Registrar(Registrar&&) noexcept = default;
Registrar& Registrar::operator=(Registrar&&) noexcept = default;
Registrar::~Registrar() = default;

void Registrar::measure(const ConstArray& frames, std::span<FrameShift> shifts, const Control& control) {
  state_->measure(frames, shifts, control);
}

}  // namespace raymill
