// Where the steps that look at a sample's neighbours run: on the device, or on the CPU if it has no kernels for them.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/view.hpp"
#include "device/workspace.hpp"

namespace raymill {

/// Where the site is the device itself, an array and its twin are one, and nothing is copied.
class StepSite {
 public:
  /// Floats on the device, with a twin at the site.
  struct Twins {
    Slot<float> on_device;
    Slot<float> at_site;
  };

  /// `steps` are their names, for the report.
  StepSite(const Device& device, Layout& layout, const std::vector<std::string>& steps);

  // For making the steps' kernels.
  [[nodiscard]] const Device& device() const { return cpu_ ? *cpu_ : device_; }
  [[nodiscard]] Layout& layout() const { return site_layout_; }
  [[nodiscard]] Twins scratch(Index count) const;

  /// The twin of the start of `twins`, in the shape of `dense`, which lies there.
  [[nodiscard]] View3<float> twin_of(View3<float> dense, const Twins& twins, Workspace& workspace) const;
  void fetch(View3<float> dense, View3<float> twin, Workspace& workspace) const;
  void run(Workspace& workspace, const std::function<void(Workspace& at_site)>& steps) const;
  void send_back(View3<float> twin, View3<float> dense, Workspace& workspace) const;

 private:
  const Device& device_;
  std::shared_ptr<Device> cpu_;  ///< Null if the site is the device.
  Layout& device_layout_;
  Layout& site_layout_;
};

}  // namespace raymill
