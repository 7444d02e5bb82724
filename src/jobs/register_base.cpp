#include "jobs/register_base.hpp"

#include <atomic>
#include <map>
#include <mutex>
#include <queue>

#include "core/fail.hpp"
#include "device/cpu/cpu_device.hpp"
#include "device/cpu/team.hpp"
#include "registration/cpu/pixels.hpp"
#include "registration/doubts.hpp"
#include "registration/faults.hpp"
#include "registration/gather.hpp"
#include "registration/rays.hpp"
#include "registration/survey.hpp"

namespace raymill {
namespace {

using reg::Image;

// The base's noise is then an eighth of a frame's.
constexpr Index frames_for_base = 64;
constexpr Index frames_for_bad_pixels = 16;
constexpr Index floats_for_each_sampled = 4;  // As stored and calibrated, and a share of what the checks take.

/// Frames as they are stored, on the host.
struct Sample {
  [[nodiscard]] Array array() { return {bytes.get(), type, shape}; }

  std::vector<Index> numbers;
  Shape shape{};
  DataType type = DataType::float32;
  Buffer bytes;
};

/// Frames that are compressed together are read together, so that each unit is decoded once.
void read_by_units(const Source& source, Sample& sample) {
  const Shape unit = source.unit();
  std::map<Index, std::vector<Index>> by_unit;
  for (Index at = 0; at < sample.shape[0]; ++at) by_unit[sample.numbers[at] / unit[0]].push_back(at);
  const std::vector<std::pair<Index, std::vector<Index>>> groups(by_unit.begin(), by_unit.end());
  const Box all = whole(sample.shape);
  cpu::for_each_item(std::ssize(groups), [&](Index group) {
    const std::vector<Index>& places = groups[group].second;
    const auto number_of = [&](Index at) { return sample.numbers[at]; };
    const auto [first, last] = std::ranges::minmax(places, {}, number_of);
    const Box span{Range{number_of(first), number_of(last) + 1}, all[1], all[2]};
    if (places.size() == 1) return source.read(span, crop(sample.array(), {Range{first, first + 1}, all[1], all[2]}));
    for (const Box& part : tiles_of(span, {unit[0], unit[1], all[2].end})) {
      const Buffer memory = cpu::allocate(count_of(part) * bytes_of(source.type()));
      const Array values{.data = memory.get(), .type = source.type(), .shape = shape_of(part)};
      source.read(part, values);
      for (const Index at : places) {
        const Box frame{Range{number_of(at), number_of(at) + 1}, part[1], part[2]};
        copy_array(crop(values, relative_to(frame, part)), crop(sample.array(), {Range{at, at + 1}, part[1], part[2]}));
      }
    }
  });
}

Box box_of(Index frame, const Shape& shape) { return {Range{frame, frame + 1}, {0, shape[1]}, {0, shape[2]}}; }

Sample take(const Source& source, std::vector<Index> numbers, Device* gpu) {
  const Shape shape{std::ssize(numbers), source.shape()[1], source.shape()[2]};
  const Index bytes = count_of(shape) * bytes_of(source.type());
  const ConstArray resident = source.resident().value_or(ConstArray{});
#ifdef RAYMILL_WITH_CUDA
  if (resident.gpu != on_host && shape[0] > frames_for_base) {  // So many are small.
    Sample sample{std::move(numbers), shape, source.type(), gpu->allocate_staging(bytes)};
    cuda::gather_frames(*gpu, resident, sample.numbers, sample.array());
    return sample;
  }
#endif
  Sample sample{std::move(numbers), shape, source.type(), cpu::allocate(bytes)};
  const auto box = [&](Index frame) { return box_of(frame, shape); };
  if (resident.gpu != on_host) {
    const QueueLease queue = gpu->lease_queue();
    queue->follow(resident);
    for (Index at = 0; at < shape[0]; ++at)
      queue->copy(crop(resident, box(sample.numbers[at])), crop(sample.array(), box(at)));
    queue->wait();
  } else {
    read_by_units(source, sample);
  }
  return sample;
}

/// Spread over the whole series. The golden ratio keeps them from falling into one column of a scan.
std::vector<Index> spread_over(const Source& source, Index most) {
  const Index frames = source.shape()[0];
  const Index count = std::min(frames, most);
  std::vector<Index> numbers;
  for (Index at = 0; at < count; ++at) {
    const Range part{at * frames / count, (at + 1) * frames / count};
    numbers.push_back(part.begin + Index(std::fmod(double(at) * 0.6180339887, 1) * double(part.size())));
  }
  return numbers;
}

Image mean_of(Runner& runner, const Source* source, std::string_view name) {
  if (source == nullptr) return {};
  const auto [frames, rows, columns] = source->shape();
  const Index width = columns;
  std::vector<double> sums(rows * columns);
  std::mutex mutex;
  runner.scan(*source, whole(source->shape()), name, [&](const Box& piece, const ConstArray& data) {
    const std::scoped_lock lock(mutex);
    with_type(data.type, [&]<class T>(T) {
      for (Index row = 0; row < data.shape[0] * data.shape[1]; ++row) {
        const T* values = view_as<const T>(data).row(row / data.shape[1], row % data.shape[1]);
        double* to = &sums[(piece[1].begin + row % data.shape[1]) * width + piece[2].begin];
        for (Index x = 0; x < data.shape[2]; ++x) to[x] += double(values[x]);
      }
    });
  });
  Image mean(rows, columns);
  for (std::size_t i = 0; i < sums.size(); ++i) mean.values[i] = float(sums[i] / double(frames));
  return mean;
}

void require_fit(const BaseSources& sources) {
  constexpr Index widest_kernel = 255;
  const auto [frames, rows, columns] = sources.frames->shape();
  reg::require_frame_size(rows, columns);
  for (const auto& [source, name] :
       {std::pair{sources.base, "base"}, {sources.darks, "darks"}, {sources.flats, "flats"}, {sources.mask, "mask"}}) {
    if (!source || (source->shape()[1] == rows && source->shape()[2] == columns)) continue;
    reject("the frames have {} rows and {} columns, but the {} {} and {}", rows, columns, name, source->shape()[1],
           source->shape()[2]);
  }
  if (sources.kernel && (sources.kernel->shape()[0] > 1 || std::ranges::max(sources.kernel->shape()) > widest_kernel)) {
    reject("the kernel must be one image of at most {0} x {0}", widest_kernel);
  }
  if (sources.base && sources.base_frame) reject("the base is given both as a file and as a frame");
  if (sources.base_frame >= frames)
    reject("--base is frame {}, but the frames are 0 to {}", *sources.base_frame, frames - 1);
}

struct BaseFrames {
  reg::Stack stack;      ///< Calibrated.
  reg::Alignment rough;  ///< If a check has found it.
};

/// Adds the detector's faults that `frames` show to the calibration, and gives the base's frames without them. The two
/// may be one sample.
BaseFrames repaired_frames(Sample& base, Sample& frames, reg::Calibration& calibration, const reg::Aligner& align) {
  // In very few frames a real point may not have moved, so the base then has its say as well.
  const Index count = frames.shape[0];
  reg::Stack witnesses({count < 3 ? count + 1 : count, frames.shape[1], frames.shape[2]});
  const auto calibrate = [&](const reg::Calibration& so_far) {
    reg::calibrate_into(witnesses, 0, frames.array(), so_far);
    if (count < 3) reg::calibrate_into(witnesses, count, cpu::frame_of(base.array(), 0), so_far);
  };
  const reg::Alignment without_spikes = reg::find_faults(witnesses, calibrate, calibration, align);
  const bool are_the_base = &base == &frames && count == witnesses.shape[0];
  if (are_the_base && !without_spikes.shifts.empty()) return {std::move(witnesses), without_spikes};
  reg::Stack own = are_the_base ? reg::Stack() : reg::calibrated_stack(base.array(), calibration);
  reg::Stack& stack = are_the_base ? witnesses : own;
  reg::remove_rays(stack, witnesses, calibration, align);
  return {std::move(stack)};
}

/// A ray lowers a frame's confidence as it spoils its shift. So the least confident go first, until some show none.
void mend_struck_frames(const PreparedBase& base, const Source& frames, Device* gpu, std::span<FrameShift> shifts) {
  const reg::Plan& plan = base.plan;
  constexpr float sure = 1.5F;  // Of the least confidence. Errors of over 0.5 px came below 1.3.
  std::vector<std::pair<float, Index>> found;
  for (Index at = 0; at < std::ssize(shifts); ++at) {
    const FrameShift& shift = shifts[at];
    if (reg::is_good(shift) && shift.confidence < sure * plan.setup.min_confidence)
      found.emplace_back(shift.confidence, at);
  }
  // Small frames may all be unsure, and sorting them would take longer than matching them.
  std::priority_queue unsure(std::greater<>(), std::move(found));
  const Index most = ceil_div(Index{1} << 21, Index{plan.setup.rows} * plan.setup.columns);
  for (const Range& run : runs_of({0, std::ssize(unsure)}, most)) {
    std::vector<Index> numbers;
    for (; std::ssize(numbers) < run.size(); unsure.pop()) numbers.push_back(unsure.top().second);
    Sample sample = take(frames, std::move(numbers), gpu);
    std::vector<FrameShift> own(run.size());
    std::ranges::transform(sample.numbers, own.begin(), [&](Index at) { return shifts[at]; });
    const reg::Stack stack = reg::calibrated_stack(sample.array(), plan.calibration);
    if (reg::match_without_rays(plan, base.image, stack, own) == 0) return;
    for (Index i = 0; i < run.size(); ++i) shifts[sample.numbers[i]] = own[i];
  }
}

constexpr Index pixels_in_doubt = Index{1} << 22;  // In memory at once.

/// Of the frames with those `numbers`, which `read(at, into)` fetches. A worker keeps its memory, since fresh pages
/// cost more than the checks.
void settle_each(const PreparedBase& base, std::span<const Index> numbers, DataType type,
                 const std::function<void(Index, const Array&)>& read, std::span<FrameShift> shifts) {
  const Shape shape{1, base.image.rows, base.image.columns};
  const Index workers =
      std::min({ceil_div(pixels_in_doubt, count_of(shape)), std::ssize(numbers), Index{cpu::thread_count()}});
  std::atomic<Index> next = 0;
  cpu::for_each_item(workers, [&](Index /*worker*/) {
    cpu::LargeVector<std::byte> bytes(count_of(shape) * bytes_of(type));
    const Array stored{bytes.data(), type, shape};
    reg::Stack frame(shape);
    for (Index at = next++; at < std::ssize(numbers); at = next++) {
      read(at, stored);
      reg::calibrate_into(frame, 0, stored, base.plan.calibration);
      reg::settle_doubt(base.plan, base.image, frame.view(0), shifts[numbers[at]]);
    }
  });
}

void settle_doubts(const PreparedBase& base, const Source& frames, Device* gpu, std::span<FrameShift> shifts) {
  std::vector<Index> numbers;
  for (Index at = 0; at < std::ssize(shifts); ++at) {
    if (reg::is_doubtful(base.plan, shifts[at])) numbers.push_back(at);
  }
  if (numbers.empty()) return;
  if (frames.resident().value_or(ConstArray{}).gpu == on_host && frames.unit()[0] == 1) {
    const auto read = [&](Index at, const Array& into) { frames.read(box_of(numbers[at], into.shape), into); };
    return settle_each(base, numbers, frames.type(), read, shifts);
  }
  for (const Range& run : runs_of({0, std::ssize(numbers)}, ceil_div(pixels_in_doubt, std::ssize(base.image.values)))) {
    Sample sample = take(frames, {numbers.begin() + run.begin, numbers.begin() + run.end}, gpu);
    const auto read = [&](Index at, const Array& into) { copy_array(cpu::frame_of(sample.array(), at), into); };
    settle_each(base, sample.numbers, frames.type(), read, shifts);
  }
}

}  // namespace

PreparedBase prepare_base(Runner& runner, const BaseSources& sources, MatchOptions match, Device* gpu) {
  require_fit(sources);
  const Image kernel = mean_of(runner, sources.kernel.get(), "kernel");
  reg::Calibration calibration =
      reg::calibration_of(mean_of(runner, sources.darks.get(), "darks"), mean_of(runner, sources.flats.get(), "flats"),
                          mean_of(runner, sources.mask.get(), "mask"));
  calibration.are_counts = is_integer(sources.frames->type());
  const Shape shape = sources.frames->shape();
  const Index frame_bytes = shape[1] * shape[2] * floats_for_each_sampled * Index{sizeof(float)};
  // Larger frames need fewer to average, but the checks must still bear an odd one.
  const Index wanted =
      std::clamp<Index>((Index{1} << 30) / frame_bytes, reg::Survey::fewest_to_spare_one, frames_for_base);
  const Index most = std::clamp<Index>(runner.spare_memory() / 2 / frame_bytes, 2, wanted);

  const Source& origin = sources.base ? *sources.base : *sources.frames;
  const std::vector<Index> numbers = sources.base_frame ? std::vector{*sources.base_frame} : spread_over(origin, most);
  const reg::Aligner align(kernel, match);
  const auto frames_for_it = [&]() -> BaseFrames {  // Each copy of the frames goes as soon as it has served.
    Sample base = take(origin, numbers, gpu);
    if (!match.repair) return {reg::calibrated_stack(base.array(), calibration)};
    const std::vector<Index> witnesses = spread_over(*sources.frames, std::min(most, frames_for_bad_pixels));
    const bool are_the_base = &origin == sources.frames.get() && witnesses == numbers;
    Sample others = are_the_base ? Sample() : take(*sources.frames, witnesses, gpu);
    return repaired_frames(base, are_the_base ? base : others, calibration, align);
  };
  reg::BuiltBase built = [&] {
    const BaseFrames frames = frames_for_it();
    reg::Calibration rest = reg::rest_of(calibration);
    rest.are_counts = is_integer(origin.type());
    const bool is_long = shape[0] >= 256 * frames_for_base;  // The base then takes little of the time.
    return reg::build_base(frames.stack, rest, align, frames.rough, is_long);
  }();
  if (is_integer(origin.type())) match = reg::wary_of_chance(match, built.image);
  std::string account = fmt::format("frame {}", numbers[built.first]);
  if (built.averaged > 1) account = fmt::format("the mean of {} frames, aligned on {}", built.averaged, account);
  return {reg::make_plan(built.image, std::move(calibration), kernel, match, align.pages), std::move(built.image),
          std::move(account), match.repair, sources.base ? std::nullopt : built.reach};
}

void review_doubtful_shifts(const PreparedBase& base, const Source& frames, Device* gpu, std::span<FrameShift> shifts) {
  if (base.repairs) mend_struck_frames(base, frames, gpu, shifts);
  settle_doubts(base, frames, gpu, shifts);
}

}  // namespace raymill
