// Frames with known shifts, as a counting detector would record them.
#include <fmt/core.h>

#include "core/fail.hpp"
#include "device/cpu/cpu_device.hpp"
#include "device/cpu/team.hpp"
#include "engine/stage_clock.hpp"
#include "io/raw_array.hpp"
#include "io/read/listing.hpp"
#include "io/volume.hpp"
#include "io/write/staging.hpp"
#include "simulate/common.hpp"
#include "simulate/frame_scene.hpp"

namespace raymill {
namespace {

using Random = std::mt19937_64;

struct TrueShift {
  double dy = 0;
  double dx = 0;
};

/// A scan shows a vortex on a slight descan; a series has random shifts.
std::vector<TrueShift> true_shifts(const FrameSimulation& job, Index frames, Random& random) {
  std::uniform_real_distribution<double> uniform(-job.max_shift, job.max_shift);
  std::vector<TrueShift> shifts(frames);
  for (Index at = 1; at < frames && !job.scan; ++at) shifts[at] = {uniform(random), uniform(random)};
  for (Index at = 0; at < frames && job.scan; ++at) {
    const double down = double(at / job.scan->columns) / double(job.scan->rows);
    const double right = double(at % job.scan->columns) / double(job.scan->columns);
    const double swirl = 2 * std::pow(std::sin(M_PI * down) * std::sin(M_PI * right), 2);
    shifts[at] = {job.max_shift * (swirl * (right - 0.5) + down / 4),
                  job.max_shift * (swirl * (0.5 - down) + right / 4)};
  }
  return shifts;
}

/// Poisson's distribution, or from 50 counts on the normal one.
double counted(double mean, Random& random, std::normal_distribution<double>& normal) {
  if (mean >= 50) return mean + std::sqrt(mean) * normal(random);
  double chance = std::exp(-mean);
  double left = std::uniform_real_distribution<double>()(random) - chance;
  int count = 0;
  while (left > 0 && chance > 0) {
    chance *= mean / ++count;
    left -= chance;
  }
  return count;
}

class Camera {
 public:
  Camera(const FrameSimulation& job, Random& random) : job_(job), scene_(job, random), gains_(job.rows * job.columns) {
    std::normal_distribution<double> normal;
    std::ranges::generate(gains_, [&] { return job.dose * (1 + job.unevenness * normal(random)); });
    for (Index hot = 0; hot < job.hot_pixels; ++hot) hot_.push_back(random() % gains_.size());
  }

  [[nodiscard]] std::vector<std::uint16_t> record(Index frame, const TrueShift& shift) const {
    std::vector<float> image(gains_.size());
    scene_.draw(shift.dy, shift.dx, {image.data(), 1, job_.rows, job_.columns});
    Random random((job_.seed << 23) + frame + 1);
    std::normal_distribution<double> normal;
    std::vector<std::uint16_t> counts(image.size());
    for (std::size_t i = 0; i < image.size(); ++i) {
      const double mean = std::max(image[i] * gains_[i], 0.0);
      counts[i] =
          std::uint16_t(std::clamp(std::round(job_.noise ? counted(mean, random, normal) : mean), 0.0, 65535.0));
    }
    for (const std::size_t pixel : hot_) counts[pixel] = 65535;
    return counts;
  }

 private:
  const FrameSimulation& job_;
  MovingScene scene_;
  std::vector<double> gains_;
  std::vector<std::size_t> hot_;
};

/// Values and nothing else.
class RawSink final : public Sink {
 public:
  RawSink(const Destination& destination, const Shape& shape, bool overwrite)
      : layout_{shape, DataType::uint16}, staging_(destination, overwrite), file_(File::create(staging_.file())) {}

  [[nodiscard]] Shape shape() const override { return layout_.shape; }
  [[nodiscard]] DataType type() const override { return layout_.type; }
  void write(const Box& box, const ConstArray& from) override { write_raw(file_, layout_, box, from); }
  void finish() override {
    file_.close();
    staging_.publish();
  }

 private:
  RawLayout layout_;
  Staging staging_;
  File file_;
};

std::unique_ptr<Sink> create_frames(const FrameSimulation& job, const Shape& shape) {
  if (extension_of(job.output) == ".raw") {
    const Destination destination = file_destination(job.output, checked_bytes(shape, DataType::uint16, "the frames"));
    check_destination(destination, job.overwrite, {});
    return std::make_unique<RawSink>(destination, shape, job.overwrite);
  }
  const VolumeInfo info{
      .shape = shape, .type = DataType::uint16, .unit = "counts", .provenance = simulation_provenance(to_json(job))};
  check_volume(job.output, info, job.overwrite, {});
  return create_volume(job.output, info, job.overwrite);
}

}  // namespace

FrameSimulationReport simulate(const FrameSimulation& job, const Control& control) {
  const Stopwatch watch;
  validate(job);
  if (!job.output.has_extension()) reject("name the frames, as in -o frames.npy, frames.h5, frames.tif or frames.raw");
  const Shape shape{job.scan ? job.scan->rows * job.scan->columns : job.frames, job.rows, job.columns};
  const std::filesystem::path truth = std::filesystem::path(job.output).replace_extension(".csv");
  check_destination(file_destination(truth, 0), job.overwrite, {});
  const std::unique_ptr<Sink> sink = create_frames(job, shape);
  Staging table(file_destination(truth, 0), job.overwrite);

  Random random(job.seed);
  const Camera camera(job, random);
  const std::vector<TrueShift> shifts = true_shifts(job, shape[0], random);
  for (const Range& run : runs_of({0, shape[0]}, 8 * Index{cpu::thread_count()})) {
    if (control.stop.stop_requested()) throw Cancelled();
    cpu::for_each_item(run.size(), [&](Index item) {
      const Index frame = run.begin + item;
      sink->write({Range{frame, frame + 1}, {0, job.rows}, {0, job.columns}},
                  {camera.record(frame, shifts[frame]).data(), DataType::uint16, {1, job.rows, job.columns}});
    });
    if (control.on_progress) control.on_progress({"simulating", "frames", double(run.end), double(shape[0])});
  }
  std::string text = "frame,dy,dx\n";
  for (Index at = 0; at < shape[0]; ++at) text += fmt::format("{},{:.6f},{:.6f}\n", at, shifts[at].dy, shifts[at].dx);
  write_file(table.file(), text);
  table.prepare();
  sink->finish();
  table.publish();
  return {job.output, truth, shape, watch.seconds()};
}

}  // namespace raymill
