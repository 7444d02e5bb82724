// A first run that needs no data: simulate a scan, reconstruct it, and compare with the phantom.
#pragma once

#include <filesystem>
#include <string>

#include "raymill/engine.hpp"

namespace raymill {

struct DemoJob {
  std::filesystem::path output = "demo";  ///< A folder. The demo replaces its own `raymill-demo*` files there.
  std::string devices = RunOptions().devices;
};

struct DemoReport {
  ReconReport recon;
  std::filesystem::path picture;  ///< The phantom, the slice and their difference, side by side.
  double rms_error = 0;           ///< Of the middle slice, within the field of view, relative to the phantom's RMS.
  double sum_error = 0;           ///< Likewise, of its sum.
};

DemoReport run_demo(const Engine& engine, const DemoJob& job, const Control& control = {});

/// A few lines for people.
std::string summary(const DemoReport& report);
std::string to_json(const DemoReport& report);

}  // namespace raymill
