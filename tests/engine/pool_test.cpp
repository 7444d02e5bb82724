// Which devices a job gets, on a pretended node.
#include "device/pool.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <fstream>
#include <latch>

#include "device/affinity.hpp"
#include "support/fake_gpu.hpp"
#include "support/files.hpp"

namespace raymill::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

class Pool : public testing::Test {
 protected:
  /// A letter a GPU: free, busy in exclusive mode, full of others' data, or prohibited.
  DeviceChoice open(const DeviceRequest& request) {
    return DevicePool({.describe = [&] { return describe(); }, .open = [&](int ordinal) { return open_gpu(ordinal); }})
        .open(request);
  }

  std::vector<std::string> ids(const DeviceRequest& request) {
    std::vector<std::string> result;
    for (const auto& device : open(request).devices) result.push_back(device->id());
    return result;
  }

  std::string gpus = "ffff";
  DeviceInfo none{.id = "cuda"};
  std::function<void()> on_open = [] {};
  std::atomic<int> opened = 0;

 private:
  [[nodiscard]] std::vector<DeviceInfo> describe() const {
    std::vector<DeviceInfo> all;
    for (const char gpu : gpus)
      all.push_back({.id = "cuda:" + std::to_string(all.size()), .problem = gpu == 'p' ? "prohibited" : ""});
    return all.empty() ? std::vector{none} : all;
  }

  std::shared_ptr<Device> open_gpu(int ordinal) {
    on_open();
    if (gpus[ordinal] == 'b') throw DeviceError(DeviceError::Cause::busy, "busy");
    ++opened;
    return std::make_shared<FakeGpu>(ordinal, gpus[ordinal] == 'o' ? 1000 : Index{1} << 30);
  }
};

TEST_F(Pool, ALargeJobOpensEveryGpuAtOnce) {
  std::latch together(4);
  on_open = [&] { together.arrive_and_wait(); };
  EXPECT_THAT(ids({}), ElementsAre("cuda:0", "cuda:1", "cuda:2", "cuda:3"));
}

TEST_F(Pool, ASmallJobOpensOnlyWhatItCanUse) {
  EXPECT_THAT(ids({.bytes = 1000}), ElementsAre("cuda:0"));
  EXPECT_EQ(opened, 1);
  EXPECT_THAT(ids({.names = "CUDA, cpu", .bytes = Index{5} << 30}), ElementsAre("cuda:0", "cuda:1", "cpu"));
}

// TIGRE 634: a subset without GPU 0.
TEST_F(Pool, AutoSkipsWhatItCannotUseAndSaysWhy) {
  gpus = "bpof";
  const DeviceChoice choice = open({.bytes = 1000});
  ASSERT_EQ(choice.devices.size(), 1);
  EXPECT_EQ(choice.devices[0]->id(), "cuda:3");
  EXPECT_THAT(choice.warnings, ElementsAre(HasSubstr("exclusive"), HasSubstr("prohibited"), HasSubstr("memory")));
}

TEST_F(Pool, ANamedGpuThatCannotBeUsedIsAnError) {
  gpus = "bpf";
  EXPECT_THAT([&] { open({"cuda:2,cuda:0"}); },
              ThrowsMessage<Error>(AllOf(HasSubstr("cuda:0"), HasSubstr("--wait-for-gpu"))));
  EXPECT_THAT([&] { open({"cuda:1"}); },
              ThrowsMessage<Error>(AllOf(HasSubstr("prohibited"), HasSubstr("--devices cpu"))));
  EXPECT_THAT([&] { open({"cuda:3"}); }, ThrowsMessage<InputError>(HasSubstr("CUDA_VISIBLE_DEVICES")));
  EXPECT_THROW(open({"gpu"}), InputError);
  EXPECT_THAT(ids({"cuda:2,cuda:2"}), ElementsAre("cuda:2", "cuda:2"));
}

TEST_F(Pool, AutoDoesNotFallBackToTheCpuWhereGpusAreBusy) {
  gpus = "bp";
  EXPECT_THAT([&] { open({}); }, ThrowsMessage<Error>(AllOf(HasSubstr("--wait-for-gpu"), HasSubstr("--devices cpu"))));
}

TEST_F(Pool, WaitingEndsWhenTheGpuIsFreeOrTheJobIsCancelled) {
  gpus = "b";
  on_open = [&, tries = 0]() mutable { gpus = ++tries < 2 ? "b" : "f"; };
  EXPECT_THAT(ids({.wait = true}), ElementsAre("cuda:0"));

  gpus = "b";
  std::stop_source stop;
  on_open = [&] { stop.request_stop(); };
  EXPECT_THROW(open({.names = "cuda:0", .wait = true, .stop = stop.get_token()}), Cancelled);
}

TEST_F(Pool, WithoutAGpuAutoTakesTheCpu) {
  gpus = "";
  none = {.id = "cuda", .state = "absent", .problem = "no driver"};
  EXPECT_THAT(ids({}), ElementsAre("cpu"));
  EXPECT_THAT(open({}).warnings, IsEmpty());
  EXPECT_THAT([&] { open({"cuda"}); }, ThrowsMessage<Error>(HasSubstr("no driver")));
  none = {.id = "cuda", .problem = "the driver is too old"};
  EXPECT_THAT(open({}).warnings, ElementsAre(HasSubstr("too old")));
}

TEST_F(Pool, ProcessesOnOneNodeTakeDifferentGpus) {
  EXPECT_THAT(ids({.sharers = 2, .share = 0}), ElementsAre("cuda:0", "cuda:2"));
  EXPECT_THAT(ids({.sharers = 2, .share = 1}), ElementsAre("cuda:1", "cuda:3"));
  EXPECT_THAT(ids({.sharers = 6, .share = 5}), ElementsAre("cuda:1"));
}

TEST(NearCores, KeepAThreadOnTheNodeButInsideItsOwnSet) {
  const TempFolder folder;
  const auto cores_after = [&](const std::string& mask) {
    std::ofstream(folder / "local_cpus") << mask << "\n";
    cpu_set_t cores{};
    std::jthread([&] {
      NearCores(folder / "local_cpus").move_thread();
      sched_getaffinity(0, sizeof cores, &cores);
    }).join();
    return cores;
  };
  const cpu_set_t all = cores_after("00000000");
  const int first = sched_getcpu();
  std::string mask = fmt::format("{:08x}", 1U << (first % 32));
  for (int word = 0; word < first / 32; ++word) mask += ",00000000";
  const cpu_set_t near = cores_after(mask);
  EXPECT_GE(CPU_COUNT(&all), cpu::thread_count());
  EXPECT_EQ(CPU_COUNT(&near), 1);
  EXPECT_TRUE(CPU_ISSET(first, &near));
}

}  // namespace
}  // namespace raymill::test
