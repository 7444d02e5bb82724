// Memory, copies, launches and programs, on whichever OpenCL device there is.
#include <gmock/gmock.h>

#include <numeric>
#include <thread>

#include "device/opencl/launch.hpp"
#include "device/workspace.hpp"
#include "kernels/framed.hpp"
#include "narrow/kernels.hpp"

namespace raymill::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr const char* text = R"(
__kernel void add(RM_VIEW(int, values), RM_POINTER(const int, extra), int amount) {
  RM_OPEN(int, values);
  RM_OPEN(const int, extra);
  RM_THIS_ROW(frame, row, values);
  RM_FOR_COLUMNS(column, values) RM_ROW(values, frame, row)[column] += SCALE * amount + (extra ? extra[0] : 0);
}
__kernel void reverse(RM_POINTER(int, values), __local int* held) {
  RM_OPEN(int, values);
  held[get_local_id(0)] = values[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  values[get_global_id(0)] = held[get_local_size(0) - 1 - get_local_id(0)];
})";

std::vector<int> counting(const Shape& shape) {
  std::vector<int> values(count_of(shape));
  std::iota(values.begin(), values.end(), 1);
  return values;
}

class Runtime : public EveryDevice {
 protected:
  static void add(Queue& queue, const View3<int>& values, int amount, const int* extra = nullptr, int scale = 1) {
    opencl::launch_rows(queue, {text, "-DSCALE=" + std::to_string(scale)}, "add", values.frames * values.rows, values,
                        extra, amount);
  }
};

TEST_P(Runtime, CopiesStridedArraysEveryWay) {
  for (const Shape& shape : {Shape{1, 1, 1}, Shape{2, 7, 5}, Shape{7, 2, 5}, Shape{4, 1, 33}}) {
    SCOPED_TRACE(testing::PrintToString(shape));
    std::vector<int> values = counting(shape);
    const Framed<int> first(device(), shape);
    const Framed<int> turned(device(), {shape[1], shape[0], shape[2]});
    std::vector<int> back(values.size());
    const QueueLease queue = device().lease_queue();
    queue->copy(host_array(values, shape), first.array());
    queue->copy(first.array(), swap_axes(turned.array()));
    queue->copy(swap_axes(turned.array()), host_array(back, shape));
    EXPECT_EQ(back, values);
    EXPECT_EQ(first.download(), values);
    EXPECT_EQ(turned.download().back(), values.back());
  }
}

TEST_P(Runtime, CopiesWithinOneBufferAndThroughStaging) {
  const DeviceArray<int> array(device(), {2, 1, 4}, counting({2, 1, 4}));
  const Buffer staging = device().allocate_staging(8 * sizeof(int));
  const QueueLease queue = device().lease_queue();
  queue->copy(crop(array.array(), {Range{0, 2}, {0, 1}, {0, 2}}), crop(array.array(), {Range{0, 2}, {0, 1}, {2, 4}}));
  queue->zero(array.view().data + 4, sizeof(int));
  const double seconds = queue->timed([&] {
    queue->copy(array.array(), {.data = staging.get(), .type = DataType::int32, .shape = {2, 1, 4}});
    queue->wait();
  });
  EXPECT_GT(seconds, 0);
  EXPECT_THAT(std::span(reinterpret_cast<const int*>(staging.get()), 8), ElementsAre(1, 2, 1, 2, 0, 6, 5, 6));
}

TEST_P(Runtime, PassesViewsPointersAndOptions) {
  const Framed<int> values(device(), {2, 3, 131}, std::vector<int>(786, 5));
  const DeviceArray<int> extras(device(), {1, 1, 2}, {7, 1000});
  add(*device().lease_queue(), values.view(), 2);
  add(*device().lease_queue(), values.view(), 3, extras.view().data + 1, 10);
  EXPECT_THAT(values.download(), Each(1037));
}

TEST_P(Runtime, GivesGroupsLocalMemory) {
  const DeviceArray<int> values(device(), {1, 1, 8}, counting({1, 1, 8}));
  opencl::launch(*device().lease_queue(), {text, "-DSCALE=1"}, "reverse", {8}, {4}, values.view().data,
                 opencl::LocalBytes{4 * sizeof(int)});
  EXPECT_THAT(values.download(), ElementsAre(4, 3, 2, 1, 8, 7, 6, 5));
}

TEST_P(Runtime, LaunchesOneKernelFromManyThreads) {
  Device& shared = device();
  std::vector<std::jthread> threads;
  for (int amount = 1; amount <= 4; ++amount) {
    threads.emplace_back([&shared, amount] {
      const DeviceArray<int> values(shared, {1, 2, 9});
      for (int call = 0; call < 50; ++call) add(*shared.lease_queue(), values.view(), amount);
      EXPECT_THAT(values.download(), Each(50 * amount));
    });
  }
}

TEST_P(Runtime, SaysWhatIsWrong) {
  const QueueLease queue = device().lease_queue();
  EXPECT_THAT([&] { opencl::launch(*queue, {"__kernel void f() { misspelt(); nowhere = 1; }"}, "f", {}, {}); },
              ThrowsMessage<DeviceError>(AllOf(HasSubstr(device().id()), HasSubstr("nowhere"))));
  int on_the_host = 0;
  EXPECT_THAT([&] { add(*queue, {&on_the_host, 1, 1, 1}, 1); }, ThrowsMessage<Error>(HasSubstr("not in the memory")));
}

TEST_P(Runtime, CountsPast32Bits) {
  const DeviceArray<float> values(device(), {1, 1, 3}, {-1, 5, 300});
  const DeviceArray<std::uint8_t> codes(device(), {1, 1, 3});
  const DeviceArray<std::uint64_t> count(device(), {1, 1, 1}, {0xffffffff});
  opencl::narrow(values.view(), {0, 1, 0, 255}, codes.array(), static_cast<ClipCount*>(count.array().data),
                 *device().lease_queue());
  EXPECT_THAT(codes.download(), ElementsAre(0, 5, 255));
  EXPECT_THAT(count.download(), ElementsAre(0x100000001));
}

TEST_P(Runtime, FillsAWorkspace) {
  Layout layout;
  layout.scratch<int>(0);
  const auto table = layout.table(std::vector{3, 4});
  const auto sum = layout.zeroed<int>(1);
  const Workspace workspace(device(), layout);
  add(workspace.queue(), {workspace[sum], 1, 1, 1}, 10, workspace[table] + 1);
  EXPECT_EQ(workspace.fetch(sum), 14);
}

INSTANTIATE_ON(Runtime, "opencl");

}  // namespace
}  // namespace raymill::test
