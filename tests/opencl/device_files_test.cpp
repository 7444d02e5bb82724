// Whether OpenCL is worth starting, on pretended copies of /dev and /sys.
#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>

#include "device/opencl/discovery.hpp"

namespace raymill::test {
namespace {

namespace fs = std::filesystem;

class DeviceFiles : public testing::Test {
 protected:
  void TearDown() override { fs::remove_all(root_); }

  void add_card(const std::string& driver, const std::string& address, const std::string& last_voltage = "in0_label") {
    const std::string node = "renderD" + std::to_string(next_node_++);
    const fs::path card = root_ / "sys/devices" / address;
    for (const fs::path& folder : {root_ / "dev/dri" / node, root_ / "sys/class/drm" / node, card / "hwmon/hwmon3"}) {
      fs::create_directories(folder);
    }
    fs::create_symlink(card, root_ / "sys/class/drm" / node / "device");
    fs::create_symlink("../../bus/pci/drivers/" + driver, card / "driver");
    std::ofstream(card / "hwmon/hwmon3" / last_voltage) << '\n';
  }

  [[nodiscard]] bool starts(bool beside_cuda) const { return opencl::device_files_show_gpu(root_, beside_cuda); }

 private:
  fs::path root_ = fs::temp_directory_path() / ("raymill-device-files-" + std::to_string(getpid()));
  int next_node_ = 128;
};

TEST_F(DeviceFiles, IntegratedGraphicsCountOnlyWithoutCuda) {
  EXPECT_FALSE(starts(false));
  add_card("amdgpu", "0000:0e:00.0", "in1_label");
  EXPECT_TRUE(starts(false));
  add_card("i915", "0000:00:02.0");
  add_card("nvidia", "0000:01:00.0");
  add_card("virtio_gpu", "0000:00:01.0");
  EXPECT_FALSE(starts(true));
}

TEST_F(DeviceFiles, AmdsCardCountsBesideCuda) {
  add_card("amdgpu", "0000:03:00.0");
  EXPECT_TRUE(starts(true));
}

TEST_F(DeviceFiles, IntelsCardCountsBesideCuda) {
  add_card("xe", "0000:03:00.0");
  EXPECT_TRUE(starts(true));
}

}  // namespace
}  // namespace raymill::test
