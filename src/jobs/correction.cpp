#include "jobs/correction.hpp"

#include "core/fail.hpp"
#include "correct/flat_field.hpp"

namespace raymill {
namespace {

std::vector<float> mean_frame(Runner& runner, const Source* frames, double level, const Range& rows, Index columns) {
  if (frames == nullptr) return std::vector<float>(rows.size() * columns, float(level));
  const Box box{Range{0, frames->shape()[0]}, rows, Range{0, columns}};
  FrameMean mean(box);
  runner.scan(*frames, box, "flats", [&](const Box& piece, const ConstArray& data) { mean.add(piece, data); });
  return mean.mean();
}

}  // namespace

Correction find_correction(Runner& runner, const Scan& scan, const Range& rows) {
  if (scan.values != Values::counts) return {.take_logarithm = scan.values == Values::transmission};
  const Index columns = scan.projections->shape()[2];
  runner.set_aside(2 * rows.size() * columns * Index{sizeof(float)}, "the flat and the dark");
  Correction correction =
      flat_field(mean_frame(runner, scan.flats.get(), scan.flat_level.value_or(1), rows, columns),
                 mean_frame(runner, scan.darks.get(), scan.dark_level.value_or(0), rows, columns), rows.begin, columns);
  if (correction.dead_pixels == rows.size() * columns) {
    reject("no pixel in rows {}:{} is brighter in the flats than in the darks; are they swapped?", rows.begin,
           rows.end);
  }
  return correction;
}

}  // namespace raymill
