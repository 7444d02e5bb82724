// Many threads, engines and geometries at once. RAYMILL_STRESS_JOBS sets the jobs for each thread.
#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <random>
#include <thread>

#include "raymill/engine.hpp"
#include "support/devices.hpp"

#ifdef RAYMILL_WITH_CUDA
#include <cuda_runtime_api.h>
#endif

namespace raymill::test {
namespace {

struct Case {
  ReconJob job;
  Shape shape;
  std::vector<float> samples{};
  Shape volume_shape{};

  [[nodiscard]] std::vector<float> run(const Engine& engine) const {
    std::vector<float> volume(count_of(volume_shape));
    static_cast<void>(
        engine.reconstruct({{.data = samples.data(), .shape = shape}}, host_array(volume, volume_shape), job));
    return volume;
  }
};

/// Both geometries, both methods, both precisions and the corrections, each at a size of its own.
Case make_case(int number, const std::string& devices) {
  const Index columns = 24 + 3 * number;
  Case result{.job = {.scan = {.angles = AngleSpan{0, 360}, .pixel_size = 0.01, .values = Values::line_integrals},
                      .center = double(columns) / 2 + 0.1 * number,
                      .filter = Filter(number % 5),
                      .precision = number % 4 == 3 ? Precision::high : Precision::standard,
                      .run = {.devices = devices}},
              .shape = {20 + number, 9 + number % 3, columns}};
  ReconJob& job = result.job;
  if (number % 3 == 0) job.scan.circle = {.source_distance = 2, .detector_distance = 3, .roll = number % 2};
  if (number % 3 != 0) job.method = number % 3 == 1 ? Method::fourier : Method::direct;
  if (number >= 8)
    job.steps = {.zingers = 0.1, .stripes = number % 2 == 0 ? Stripes::vo : Stripes::wavelet, .paganin_length = 0.03};

  std::mt19937 random(number);
  result.samples.resize(count_of(result.shape));
  for (float& sample : result.samples) sample = std::uniform_real_distribution<float>()(random);
  ReconJob rehearsal = job;
  rehearsal.dry_run = true;
  result.volume_shape = Engine().reconstruct({host_array(result.samples, result.shape)}, {}, rehearsal).shape;
  return result;
}

Index resident_bytes() {
  Index pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * getpagesize();
}

class Threads : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() != "cpu" && !gpu_problem().empty()) GTEST_SKIP() << gpu_problem();
  }
};

// ASTRA 585: threads that crash on shared state. RTK 616: memory that is not released.
TEST_P(Threads, MixedJobsEqualTheirSerialResultsInFlatMemory) {
  const char* asked = std::getenv("RAYMILL_STRESS_JOBS");
  const int jobs = asked != nullptr ? std::stoi(asked) : 10;
  const std::array<Engine, 2> engines;
  std::vector<Case> cases;
  std::vector<std::vector<float>> serial;
  serial.reserve(12);
  for (int number = 0; number < 12; ++number)
    serial.push_back(cases.emplace_back(make_case(number, GetParam())).run(engines[0]));

  const auto run_half = [&](int half) {
    std::vector<std::jthread> threads;
    threads.reserve(16);
    for (int thread = 0; thread < 16; ++thread) {
      threads.emplace_back([&, thread] {
        std::mt19937 random(100 * half + thread);
        for (int i = 0; i < (jobs + half) / 2; ++i) {
          const std::size_t number = random() % cases.size();
          ASSERT_TRUE(cases[number].run(engines[thread % 2]) == serial[number]) << "case " << number;
        }
      });
    }
  };
  run_half(0);
  const Index halfway = resident_bytes();
  run_half(1);
  RecordProperty("growth_in_bytes", std::to_string(resident_bytes() - halfway));
  if (jobs >= 1000) {
    EXPECT_LT(resident_bytes() - halfway, 20'000'000);
  }
}

TEST_P(Threads, AForkedChildCarriesOnOnTheCpu) {
  const Engine engine;
  Case small = make_case(1, GetParam());
  const std::vector<float> expected = small.run(engine);
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    small.job.run.devices = "auto";
    const std::vector<float> result = small.run(engine);
    _exit(std::ranges::equal(result, expected, [](float a, float b) { return std::abs(a - b) < 0.05; }) ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

INSTANTIATE_TEST_SUITE_P(On, Threads, testing::Values("cpu", "cuda"), [](const auto& test) { return test.param; });

#ifdef RAYMILL_WITH_CUDA
void expect_followed(cudaStream_t stream, const std::string& devices) {
  const Engine engine;
  const Case small = make_case(1, devices);
  const std::vector<float> expected = small.run(engine);

  // The samples reach the GPU only after a pause on the caller's stream.
  std::array<void*, 3> memory{};
  const std::size_t bytes = small.samples.size() * sizeof(float);
  for (void*& block : memory) ASSERT_EQ(cudaMalloc(&block, bytes + expected.size() * sizeof(float)), cudaSuccess);
  cudaMemset(memory[1], 0, bytes);
  cudaMemcpy(memory[0], small.samples.data(), bytes, cudaMemcpyHostToDevice);
  cudaLaunchHostFunc(
      stream, [](void* /*data*/) { std::this_thread::sleep_for(std::chrono::milliseconds(50)); }, nullptr);
  cudaMemcpyAsync(memory[1], memory[0], bytes, cudaMemcpyDeviceToDevice, stream);
  static_cast<void>(engine.reconstruct({{.data = memory[1], .shape = small.shape, .gpu = 0, .stream = stream}},
                                       {.data = memory[2], .shape = small.volume_shape, .gpu = 0, .stream = stream},
                                       small.job));

  std::vector<float> result(expected.size());
  EXPECT_EQ(cudaMemcpy(result.data(), memory[2], result.size() * sizeof(float), cudaMemcpyDeviceToHost), cudaSuccess);
  EXPECT_TRUE(result == expected);
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  for (void* block : memory) EXPECT_EQ(cudaFree(block), cudaSuccess);
}

class HostProgram : public testing::Test {
 protected:
  void SetUp() override {
    if (!gpu_problem().empty()) GTEST_SKIP() << gpu_problem();
    ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  }

  void TearDown() override { EXPECT_TRUE(stream == nullptr || cudaStreamDestroy(stream) == cudaSuccess); }

  cudaStream_t stream = nullptr;
};

TEST_F(HostProgram, KeepsItsWorkAndIsFollowed_cuda) { expect_followed(stream, "auto"); }

TEST_F(HostProgram, ItsThreadsOwnStreamIsFollowed_cuda) {
  for (const char* devices : {"auto", "cuda:0,cuda:0"}) expect_followed(cudaStreamPerThread, devices);
}

TEST_F(HostProgram, CapturesAGraphBesideAJob_cuda) {
  const Engine engine;
  const Case small = make_case(1, "cuda");
  const std::vector<float> expected = small.run(engine);
  void* volume = nullptr;
  ASSERT_EQ(cudaMallocManaged(&volume, expected.size() * sizeof(float)), cudaSuccess);

  ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
  std::jthread([&] {
    const Array result{.data = volume, .shape = small.volume_shape, .gpu = 0, .stream = cudaStreamPerThread};
    EXPECT_NO_THROW(static_cast<void>(
        engine.reconstruct({{.data = small.samples.data(), .shape = small.shape}}, result, small.job)));
    EXPECT_NO_THROW(static_cast<void>(make_case(2, "cuda").run(engine)));  // New plans and memory.
  }).join();
  cudaGraph_t graph = nullptr;
  ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
  EXPECT_TRUE(std::equal(expected.begin(), expected.end(), static_cast<const float*>(volume)));
  cudaGraphDestroy(graph);
  cudaFree(volume);
}
#endif

}  // namespace
}  // namespace raymill::test
