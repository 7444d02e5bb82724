// Finds OpenCL devices, without opening any.
#include "device/opencl/discovery.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>

namespace raymill::opencl {
namespace {

namespace fs = std::filesystem;

template <class T>
T property(cl_device_id device, cl_device_info name) {
  return value_from<T>(api().clGetDeviceInfo, device, name);
}

std::string text_of(cl_device_id device, cl_device_info name) { return text_from(api().clGetDeviceInfo, device, name); }

std::string bus_address_of(cl_device_id device) {
  // From cl_khr_pci_bus_info, cl_nv_device_attribute_query and cl_amd_device_attribute_query.
  constexpr cl_device_info khronos_address = 0x410F;
  constexpr cl_device_info nvidia_bus = 0x4008;
  constexpr cl_device_info nvidia_slot = 0x4009;
  constexpr cl_device_info nvidia_domain = 0x400A;
  constexpr cl_device_info amd_topology = 0x4037;

  const std::string extensions = text_of(device, CL_DEVICE_EXTENSIONS);
  const auto has = [&](const char* extension) { return extensions.find(extension) != std::string::npos; };
  std::array<cl_uint, 4> parts{};
  if (has("cl_khr_pci_bus_info")) {
    parts = property<decltype(parts)>(device, khronos_address);
  } else if (has("cl_nv_device_attribute_query")) {
    const auto slot = property<cl_uint>(device, nvidia_slot);
    parts = {property<cl_uint>(device, nvidia_domain), property<cl_uint>(device, nvidia_bus), slot / 8, slot % 8};
  } else if (has("cl_amd_device_attribute_query")) {
    const auto topology = property<std::array<cl_uchar, 24>>(device, amd_topology);
    parts = {0, topology[21], topology[22], topology[23]};
  }
  if (parts == decltype(parts){}) return {};
  return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", parts[0], parts[1], parts[2], parts[3]);
}

std::string problem_of(cl_device_id device) {
  const std::string language = text_of(device, CL_DEVICE_OPENCL_C_VERSION);
  if (language < "OpenCL C 1.2") return fmt::format("its driver has {}, and raymill needs 1.2", language);
  if (text_of(device, CL_DEVICE_PROFILE) != "FULL_PROFILE") return "its driver has only the embedded profile";
  if (property<cl_bool>(device, CL_DEVICE_AVAILABLE) == CL_FALSE) return "its driver says that it is not available";
  if (property<cl_bool>(device, CL_DEVICE_COMPILER_AVAILABLE) == CL_FALSE) return "its driver has no compiler";
  return {};
}

Description description_of(cl_device_id device, cl_platform_id platform, int platform_number) {
  // A simulator claims every type.
  const auto type = property<cl_device_type>(device, CL_DEVICE_TYPE) & (CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU);
  const bool is_gpu = type == CL_DEVICE_TYPE_GPU;
  return {.info = {.name = fmt::format("{} ({} through {})", text_of(device, CL_DEVICE_NAME), is_gpu ? "GPU" : "CPU",
                                       text_from(api().clGetPlatformInfo, platform, CL_PLATFORM_NAME)),
                   .memory = Index(property<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE)),
                   .problem = problem_of(device)},
          .is_gpu = is_gpu,
          .is_integrated = property<cl_bool>(device, CL_DEVICE_HOST_UNIFIED_MEMORY) == CL_TRUE,
          .vendor = property<cl_uint>(device, CL_DEVICE_VENDOR_ID),
          .platform = platform_number,
          .bus_address = is_gpu ? bus_address_of(device) : ""};
}

template <class Handle, class Function, class... Question>
std::vector<Handle> list_from(Function* ask, Question... question) {
  cl_uint count = 0;
  if (ask(question..., 0, nullptr, &count) != CL_SUCCESS) return {};
  std::vector<Handle> handles(count);
  return ask(question..., count, handles.data(), nullptr) == CL_SUCCESS ? handles : std::vector<Handle>{};
}

std::vector<Found> none_because(const std::string& problem, const std::string& state = "absent") {
  return {{.description = {.info = {.id = "opencl", .state = state, .problem = problem}}}};
}

std::vector<Found> discover() try {
  std::vector<Found> all;
  int platform_number = 0;
  for (cl_platform_id platform : list_from<cl_platform_id>(api().clGetPlatformIDs)) {
    for (cl_device_id device :
         list_from<cl_device_id>(api().clGetDeviceIDs, platform, CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_CPU)) {
      all.push_back({description_of(device, platform, platform_number), platform, device});
    }
    ++platform_number;
  }
  if (all.empty()) return none_because("no OpenCL driver here has a device");
  std::ranges::stable_sort(all, {}, [](const Found& found) {
    return std::pair(!found.description.is_gpu, found.description.is_gpu && found.description.is_integrated);
  });
  for (std::size_t i = 0; i < all.size(); ++i) all[i].description.info.id = fmt::format("opencl:{}", i);
  return all;
} catch (const Error& error) {
  return none_because(fmt::format("OpenCL is not installed: {}", error.what()));
}

const std::vector<Found>& all_found() {
  static const pid_t starter = getpid();
  static const std::vector<Found> all = discover();
  static const std::vector<Found> after_fork =
      none_because("OpenCL was started before this process was forked, and does not work in the child", "");
  return getpid() != starter && all.front().device != nullptr ? after_fork : all;
}

/// Whether a card, given by its folder in /sys, is one of AMD's or Intel's that is not integrated.
bool may_add_to_cuda(const fs::path& card) {
  std::error_code ignored;
  const fs::path driver = fs::read_symlink(card / "driver", ignored).filename();
  if (driver == "i915" || driver == "xe") return card.filename() != "0000:00:02.0";
  // amdgpu lists a second voltage, the north bridge's, only for graphics within a processor.
  return driver == "amdgpu" &&
         std::ranges::none_of(fs::directory_iterator(card / "hwmon", ignored), [&](const fs::directory_entry& sensors) {
           return fs::exists(sensors.path() / "in1_label", ignored);
         });
}

}  // namespace

std::vector<Description> describe() {
  std::vector<Description> all;
  for (const Found& found : all_found()) all.push_back(found.description);
  return all;
}

const Found& found_at(int number) {
  const std::vector<Found>& all = all_found();
  const Found& found = all.front().device != nullptr ? all.at(number) : all.front();
  if (!found.description.info.problem.empty()) fail("{}", found.description.info.problem);
  return found;
}

bool device_files_show_gpu(const fs::path& root, bool beside_cuda) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(root / "dev/dri", ignored)) {
    const fs::path node = entry.path().filename();
    if (!node.string().starts_with("renderD")) continue;
    const fs::path card = fs::canonical(root / "sys/class/drm" / node / "device", ignored);
    if (!beside_cuda || may_add_to_cuda(card)) return true;
  }
  // These have no render node: NVIDIA's cards in a container, Windows's GPUs under WSL, and Arm's.
  return !beside_cuda && std::ranges::any_of(std::array{"dev/nvidiactl", "dev/dxg", "dev/mali0"},
                                             [&](const char* file) { return fs::exists(root / file, ignored); });
}

bool may_have_gpu(bool beside_cuda) { return device_files_show_gpu("/", beside_cuda); }

}  // namespace raymill::opencl
