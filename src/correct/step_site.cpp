#include "correct/step_site.hpp"

#include "device/cpu/cpu_device.hpp"

namespace raymill {
namespace {

Array array_of(const View3<float>& dense, int gpu) {
  return {.data = dense.data, .shape = {dense.frames, dense.rows, dense.columns}, .gpu = gpu};
}

}  // namespace

StepSite::StepSite(const Device& device, Layout& layout, const std::vector<std::string>& steps)
    : device_(device),
      cpu_(device.backend() == Backend::opencl ? cpu::open_device() : nullptr),
      device_layout_(layout),
      site_layout_(cpu_ ? layout.on_cpu(steps) : layout) {}

StepSite::Twins StepSite::scratch(Index count) const {
  const Slot<float> on_device = device_layout_.scratch<float>(count);
  return {on_device, cpu_ ? site_layout_.scratch<float>(count) : on_device};
}

View3<float> StepSite::twin_of(View3<float> dense, const Twins& twins, Workspace& workspace) const {
  if (cpu_) dense.data = workspace.on_cpu()[twins.at_site];
  return dense;
}

void StepSite::fetch(View3<float> dense, View3<float> twin, Workspace& workspace) const {
  if (!cpu_) return;
  workspace.queue().copy(array_of(dense, device_.gpu()), array_of(twin, on_host));
  workspace.queue().wait();
}

void StepSite::run(Workspace& workspace, const std::function<void(Workspace&)>& steps) const {
  if (!cpu_) return steps(workspace);
  workspace.on_cpu().queue().submit([&] { steps(workspace.on_cpu()); });
}

void StepSite::send_back(View3<float> twin, View3<float> dense, Workspace& workspace) const {
  if (!cpu_) return;
  workspace.queue().copy(array_of(twin, on_host), array_of(dense, device_.gpu()));
  workspace.queue().wait();
}

}  // namespace raymill
