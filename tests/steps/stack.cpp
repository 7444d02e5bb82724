#include "steps/stack.hpp"

#include <cmath>
#include <numbers>
#include <random>

#include "kernels/framed.hpp"

namespace raymill::test {
namespace {

template <class Visitor>
void for_each_place(const Box& box, const Visitor& visit) {
  for (Index view = box[0].begin; view < box[0].end; ++view) {
    for (Index row = box[1].begin; row < box[1].end; ++row) {
      for (Index column = box[2].begin; column < box[2].end; ++column) visit(view, row, column);
    }
  }
}

/// Devices hand out again what was just given back.
void poison_next_allocation(Device& device, Index bytes) {
  const DeviceArray<std::uint8_t> poison(device, {1, 1, bytes}, std::vector<std::uint8_t>(bytes, 0xff));
}

void take_into(Stack& result, const Box& box, const Preprocessor& preprocessor, const RawPart& part,
               Workspace& workspace) {
  std::vector<float> values(count_of(box));
  View3<float> taken;
  workspace.queue().submit([&] { taken = preprocessor.take(part, box[0], box[1], workspace); });
  const Shape shape{taken.frames, taken.rows, taken.columns};
  ASSERT_EQ(shape, shape_of(box));
  workspace.queue().copy({.data = taken.data, .shape = shape, .gpu = part.samples.gpu}, host_array(values, shape));
  workspace.queue().wait();
  auto next = values.begin();
  for_each_place(box, [&](Index view, Index row, Index column) { result(view, row, column) = *next++; });
}

}  // namespace

Stack::Stack(const Shape& shape, const std::function<double(Index, Index, Index)>& value) : shape(shape) {
  for_each_place(whole(shape),
                 [&](Index view, Index row, Index column) { values.push_back(value(view, row, column)); });
}

Stack Stack::mapped(const std::function<double(double)>& map) const {
  return {shape, [&](Index view, Index row, Index column) { return map((*this)(view, row, column)); }};
}

Stack noise(const Shape& shape, double low, double high, unsigned seed) {
  std::mt19937 random(seed);
  return {shape, [&](Index, Index, Index) { return float(std::lerp(low, high, double(random()) * 0x1p-32)); }};
}

Stack striped_scan(const Shape& shape) {
  const Stack grain = noise(shape, -0.01, 0.01);
  const Stack gains = noise({1, shape[1], shape[2]}, 0.99, 1.01, 2);
  const auto width = double(shape[2]);
  return {shape, [&](Index view, Index row, Index column) {
            double path = 0;
            for (const int rod : {1, 2, 3}) {
              const double angle = std::numbers::pi * double(view) / double(shape[0]) + double(2 * rod + row);
              const double offset = double(column) / width - 0.5 - 0.1 * rod * std::cos(angle);
              path += 3 * std::sqrt(std::max(0.01 * rod - offset * offset, 0.0));
            }
            const Index place = column - 3 * (row % 5);
            const double fault = place == 20 || place == 21 ? 0 : place == 45 ? 8 : 1;  // Stuck, and flickering.
            const double clean = (place >= 60 && place < 66 ? 0.8 : 1) * gains(0, row, column) * std::exp(-path);
            return float(fault == 0 ? 0.5 : clean * (1 + fault * grain(view, row, column)));
          }};
}

std::vector<double> half_turn(Index views) {
  std::vector<double> degrees(views);
  for (Index view = 0; view < views; ++view) degrees[view] = 180 * double(view) / double(views);
  return degrees;
}

Preprocessing bare_steps(const Shape& shape, Domain domain) {
  return {.raw = shape, .correction = {.rules = {.take_logarithm = false}}, .domain = domain};
}

Processed process(Device& device, const Preprocessing& steps, const Stack& raw, std::optional<PartLimits> limits) {
  const Shape shape{raw.shape[0], raw.shape[1] / steps.binning.rows, raw.shape[2] / steps.binning.columns};
  PartLimits most = limits.value_or(PartLimits{shape[0], shape[1], shape[0], shape[1]});
  if (steps.needs_all_views()) most.part_views = shape[0];
  Layout layout;
  const Preprocessor preprocessor(steps, most, device, layout);
  const Framed<float> input(device, raw.shape, {raw.values.begin(), raw.values.end()});
  poison_next_allocation(device, layout.bytes());
  Workspace workspace(device, layout);
  Stack result(shape, [](Index, Index, Index) { return NAN; });
  for (const Box& box : tiles_of(whole(shape), {most.part_views, most.part_rows, shape[2]})) {
    const Range counted{box[1].begin * steps.binning.rows, box[1].end * steps.binning.rows};
    const RawPart part{crop(input.array(), {box[0], steps.raw_rows(box[1]), {0, raw.shape[2]}}), box[0], box[1],
                       counted};
    workspace.queue().submit([&] { preprocessor.prepare(part, workspace); });
    for (const Box& take : tiles_of(box, {most.views_per_take, most.rows_per_take, shape[2]})) {
      take_into(result, take, preprocessor, part, workspace);
    }
  }
  return {result, preprocessor.counts(workspace)};
}

testing::AssertionResult agree(const Stack& found, const Stack& expected, double tolerance, double excused_share) {
  if (found.shape != expected.shape) return testing::AssertionFailure() << "the shapes differ";
  Index wrong = 0;
  double worst = 0;
  std::string first_place;
  std::string worst_place;
  for_each_place(whole(found.shape), [&](Index view, Index row, Index column) {
    const double error = std::abs(found(view, row, column) - expected(view, row, column));
    if (error <= tolerance) return;
    if (++wrong > 1 && error <= worst) return;
    worst = std::isnan(error) ? INFINITY : error;
    worst_place = testing::PrintToString(Shape{view, row, column}) + ": " + std::to_string(found(view, row, column)) +
                  " for " + std::to_string(expected(view, row, column));
    if (wrong == 1) first_place = worst_place;
  });
  if (double(wrong) <= excused_share * double(found.values.size()) && std::isfinite(worst)) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << wrong << " values of " << testing::PrintToString(found.shape)
                                     << " are off by up to " << worst << "; first " << first_place << "; worst "
                                     << worst_place;
}

}  // namespace raymill::test
