// Projections on the host, and their way through a `Preprocessor`.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <vector>

#include "correct/preprocessor.hpp"
#include "kernels/instruction_sets.hpp"
#include "support/devices.hpp"

namespace raymill::test {

struct Stack {
  Stack(const Shape& shape, const std::function<double(Index view, Index row, Index column)>& value);

  double& operator()(Index view, Index row, Index column) {
    return values[(view * shape[1] + row) * shape[2] + column];
  }
  double operator()(Index view, Index row, Index column) const {
    return values[(view * shape[1] + row) * shape[2] + column];
  }

  [[nodiscard]] Stack mapped(const std::function<double(double)>& map) const;

  Shape shape;
  std::vector<double> values;
};

/// Even between the limits, the same everywhere for a seed, and exact as floats.
Stack noise(const Shape& shape, double low, double high, unsigned seed = 1);

/// Transmission through a few rods, with noise, a gain for each pixel, and where there is room some failing columns.
Stack striped_scan(const Shape& shape);

std::vector<double> half_turn(Index views);

/// Steps that take transmission and stop before the logarithm, or with `Domain::line_integrals` take those.
Preprocessing bare_steps(const Shape& shape, Domain domain = Domain::transmission);

struct Processed {
  Stack stack;
  RepairCounts counts;
};

/// In parts and takes as large as `limits` allows, or at once. Scratch memory starts as NaN.
Processed process(Device& device, const Preprocessing& steps, const Stack& raw, std::optional<PartLimits> limits = {});

/// A failure says how many values differ, and where the first and the worst are.
testing::AssertionResult agree(const Stack& found, const Stack& expected, double tolerance, double excused_share = 0);

class StepTest : public EveryDevice {
 protected:
  static Stack run(const Preprocessing& steps, const Stack& raw) { return process(device(), steps, raw).stack; }

  template <class Check>
  static void for_each_variant(const Check& check) {
    GetParam() == "cpu" ? for_each_instruction_set(check) : check();
  }
};

/// The steps have the same kernels for every GPU.
#define INSTANTIATE_FOR_EACH_BACKEND(Suite) \
  INSTANTIATE_TEST_SUITE_P(On, Suite, testing::Values("cpu", "cuda"), [](const auto& test) { return test.param; })

}  // namespace raymill::test
