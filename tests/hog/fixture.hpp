#pragma once

#include <gmock/gmock.h>

#include <fstream>
#include <numeric>

#include "hog/oracle.hpp"
#include "raymill/error.hpp"
#include "support/devices.hpp"
#include "support/files.hpp"

namespace raymill::test {

inline constexpr HogOptions plain{.preset = HogPreset::opencv, .gamma = true, .colour = HogColour::max_channel};

inline HogOptions with_window(PixelSize window, HogOptions options = plain) {
  options.window = window;
  return options;
}

inline double dot(const std::vector<double>& a, const std::vector<double>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

inline double distance(std::span<const float> found, const std::vector<double>& expected) {
  double greatest = found.size() == expected.size() ? 0 : HUGE_VAL;
  for (std::size_t i = 0; i < std::min(found.size(), expected.size()); ++i) {
    const double apart = std::abs(found[i] - expected[i]);
    greatest = std::isnan(apart) ? HUGE_VAL : std::max(greatest, apart);
  }
  return greatest;
}

class HogTest : public EveryDevice {
 protected:
  [[nodiscard]] Hog make(const HogOptions& options, const std::string& model = {}) const {
    if (!model.empty()) std::ofstream(folder_ / "model.yml") << model;
    return {engine_, options, model.empty() ? "" : folder_ / "model.yml", {.devices = GetParam()}};
  }

 private:
  Engine engine_;
  TempFolder folder_;
};

#define INSTANTIATE_FOR_CPU_AND_GPU(Suite) \
  INSTANTIATE_TEST_SUITE_P(On, Suite, testing::Values("cpu", "cuda"), [](const auto& test) { return test.param; })

#define EXPECT_REFUSED(statement, words) \
  EXPECT_THAT([&] { static_cast<void>(statement); }, testing::ThrowsMessage<InputError>(testing::HasSubstr(words)))

}  // namespace raymill::test
