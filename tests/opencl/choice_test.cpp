// Which devices a job gets on a pretended machine with both CUDA and OpenCL.
#include <gmock/gmock.h>

#include "device/pool.hpp"
#include "support/fake_gpu.hpp"

namespace raymill::test {
namespace {

using opencl::Description;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr unsigned amd = 0x1002;
constexpr unsigned intel = 0x8086;

Description card(unsigned vendor, int platform, const std::string& address) {
  return {.is_gpu = true, .vendor = vendor, .platform = platform, .bus_address = address};
}

Description integrated() { return {.is_gpu = true, .is_integrated = true, .vendor = intel, .platform = 8}; }
Description processor() { return {.platform = 9}; }

class Choice : public testing::Test {
 protected:
  DeviceChoice open(const DeviceRequest& request) {
    return DevicePool({.describe = [&] { return cuda; },
                       .open = [](int ordinal) { return std::make_shared<FakeGpu>(ordinal); },
                       .bus_address = [](int ordinal) { return "0000:3B:00." + std::to_string(ordinal); },
                       .may_have_opencl_gpu = [&](bool /*beside_cuda*/) { return has_device_files; },
                       .describe_opencl = [&] { return describe_opencl(); },
                       .open_opencl =
                           [&](int number) {
                             if (number == failing) throw DeviceError(DeviceError::Cause::failed, "no firmware");
                             return std::make_shared<FakeGpu>(opencl::first_gpu_number + number);
                           }})
        .open(request);
  }

  std::string ids(const std::string& names, Index bytes = Index{1} << 40) {
    std::string list;
    for (const auto& device : open({.names = names, .bytes = bytes, .opencl = true}).devices) {
      list += (list.empty() ? "" : " ") + device->id();
    }
    return list;
  }

  void without_cuda() { cuda = {{.id = "cuda", .state = "absent", .problem = "no driver"}}; }

  std::vector<DeviceInfo> cuda{{.id = "cuda:0"}};
  std::vector<Description> devices{card(opencl::nvidia, 0, "0000:3b:00.0"), card(amd, 1, "0000:5e:00.0"), integrated(),
                                   processor()};
  bool has_device_files = true;
  bool opencl_started = false;
  int failing = -1;

 private:
  std::vector<Description> describe_opencl() {
    opencl_started = true;
    std::vector<Description> all = devices;
    for (std::size_t i = 0; i < all.size(); ++i) all[i].info.id = "opencl:" + std::to_string(i);
    if (all.empty()) all.push_back({.info = {.id = "opencl", .state = "absent", .problem = "not installed"}});
    return all;
  }
};

TEST_F(Choice, AutoAddsTheCardsThatCudaDoesNotCover) { EXPECT_EQ(ids("auto"), "cuda:0 opencl:1"); }

TEST_F(Choice, OpenClIsNotStartedWhereItHasNothingToAdd) {
  EXPECT_EQ(ids("auto", 1000), "cuda:0");
  EXPECT_EQ(ids("cuda,cuda:0,cpu"), "cuda:0 cuda:0 cpu");
  has_device_files = false;
  EXPECT_EQ(ids("auto"), "cuda:0");
  without_cuda();
  EXPECT_EQ(ids("auto"), "cpu");
  EXPECT_FALSE(opencl_started);
}

TEST_F(Choice, ACardTooOldForCudaIsUsedThroughOpenCl) {
  cuda[0].problem = "its compute capability is 6.1";
  EXPECT_EQ(ids("auto"), "opencl:0 opencl:1");
}

TEST_F(Choice, AutoPrefersTheCpuToOpenClOnTheCpu) {
  without_cuda();
  devices = {processor(), processor()};
  EXPECT_EQ(ids("auto"), "cpu");
  EXPECT_THAT(open({.opencl = true}).warnings, testing::IsEmpty());
  EXPECT_EQ(ids("opencl"), "opencl:0");
  EXPECT_EQ(ids("opencl,cpu"), "cpu opencl:0");
  devices = {integrated(), processor()};
  EXPECT_EQ(ids("auto"), "opencl:0");
}

TEST_F(Choice, ACardWithTwoDriversIsTakenOnce) {
  without_cuda();
  devices = {card(amd, 0, "0000:01:00.0"), card(amd, 0, "0000:02:00.0"), card(amd, 1, "0000:02:00.0"),
             card(amd, 2, "")};
  EXPECT_EQ(ids("auto"), "opencl:0 opencl:1");
  EXPECT_EQ(ids("opencl:0,opencl:2"), "opencl:0 opencl:2");
  for (const char* names : {"opencl:1,opencl:2", "opencl:0,opencl:3", "opencl:0,opencl:0"}) {
    EXPECT_THAT([&] { ids(names); }, ThrowsMessage<InputError>(HasSubstr("the same device")));
  }
}

TEST_F(Choice, ListsMixBackEndsButNeverOnOneCard) {
  EXPECT_EQ(ids("opencl"), "opencl:0 opencl:1");
  EXPECT_EQ(ids("opencl,cuda"), "cuda:0 opencl:1");
  EXPECT_EQ(ids("cuda,opencl:0"), "opencl:0");
  EXPECT_EQ(ids("cuda:0,opencl:2,opencl:3,cpu"), "cuda:0 opencl:2 opencl:3 cpu");
  EXPECT_THAT([&] { ids("opencl:0,cuda:0"); }, ThrowsMessage<InputError>(HasSubstr("opencl:0 and cuda:0")));
}

TEST_F(Choice, JobsWithoutKernelsPassOpenClOver) {
  without_cuda();
  EXPECT_EQ(open({}).devices.at(0)->id(), "cpu");
  EXPECT_THAT([&] { open({"cpu,opencl:1"}); }, ThrowsMessage<InputError>(HasSubstr("use CUDA or the CPU")));
  EXPECT_FALSE(opencl_started);
}

TEST_F(Choice, WhatCannotBeUsedIsExplained) {
  without_cuda();
  devices = {card(amd, 0, "")};
  failing = 0;
  EXPECT_EQ(ids("auto"), "cpu");
  EXPECT_THAT(open({.opencl = true}).warnings, ElementsAre(HasSubstr("no firmware")));
  EXPECT_THAT([&] { ids("opencl:0"); }, ThrowsMessage<Error>(AllOf(HasSubstr("no firmware"), HasSubstr("cpu"))));
  for (const char* names : {"opencl:1", "opencl:x", "opencl:"}) {
    EXPECT_THAT([&] { ids(names); }, ThrowsMessage<InputError>(HasSubstr("the last here is opencl:0")));
  }
  devices = {};
  for (const char* names : {"opencl", "opencl:0"}) {
    EXPECT_THAT([&] { ids(names); }, ThrowsMessage<Error>(HasSubstr("not installed")));
  }
}

TEST_F(Choice, RanksTakeDifferentCards) {
  without_cuda();
  EXPECT_EQ(open({.sharers = 2, .share = 1, .opencl = true}).devices.at(0)->id(), "opencl:1");
}

}  // namespace
}  // namespace raymill::test
