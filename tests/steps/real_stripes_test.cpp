// The expected levels come from NumPy and tomopy.
#include <cmath>

#include "io/scan.hpp"
#include "steps/oracles.hpp"
#include "support/files.hpp"

namespace raymill::test {
namespace {

Stack read_all(const Source& source) {
  return with_type(source.type(), [&]<class Sample>(Sample /*type*/) {
    std::vector<Sample> samples(count_of(source.shape()));
    source.read(whole(source.shape()), host_array(samples, source.shape()));
    return Stack(source.shape(), [next = samples.begin()](Index, Index, Index) mutable { return double(*next++); });
  });
}

double mean_at(const Stack& frames, Index row, Index column) {
  double sum = 0;
  for (Index frame = 0; frame < frames.shape[0]; ++frame) sum += frames(frame, row, column);
  return sum / double(frames.shape[0]);
}

class RealStripes : public StepTest {
 protected:
  static double level_after(Stripes method, const Stack& scan, bool take_logarithm) {
    Preprocessing steps = bare_steps(scan.shape);
    steps.correction.rules.take_logarithm = take_logarithm;
    if (method != Stripes::none)
      steps.stripes.emplace(StepOptions{.stripes = method}, half_turn(scan.shape[0]), steps.domain);
    return oracle::stripe_level(run(steps, scan), 0);
  }
};

TEST_P(RealStripes, TheToothsFallAsMeasured) {
  REQUIRE_TEST_DATA(path, "parallel/tooth.h5");
  const Scan scan = open_scan({.input = path});
  const Stack counts = read_all(*scan.projections);
  const Stack flats = read_all(*scan.flats);
  const Stack darks = read_all(*scan.darks);
  const Stack transmission(counts.shape, [&](Index view, Index row, Index column) {
    const double dark = mean_at(darks, row, column);
    return (counts(view, row, column) - dark) / (mean_at(flats, row, column) - dark);
  });
  EXPECT_NEAR(level_after(Stripes::none, transmission, true), 0.0046, 5e-5);
  EXPECT_NEAR(level_after(Stripes::sorting, transmission, true), 0.00064, 5e-6);
}

TEST_P(RealStripes, TheNeutronSinogramsFallAsMeasured) {
  REQUIRE_TEST_DATA(path, "parallel/sinogram_360_neutron_image.tif");
  const Stack counts = read_all(*open_scan({.input = path, .order = Order::sinograms}).projections);
  const Stack transmission = counts.mapped([](double count) { return count / 46904.15; });
  EXPECT_NEAR(level_after(Stripes::none, transmission, false), 0.00183, 5e-6);
  EXPECT_NEAR(level_after(Stripes::sorting, transmission, false), 0.00033, 5e-6);
  EXPECT_NEAR(level_after(Stripes::vo, transmission, false), 0.00010, 5e-6);
}

INSTANTIATE_FOR_EACH_BACKEND(RealStripes);

}  // namespace
}  // namespace raymill::test
