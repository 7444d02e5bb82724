// Small results go straight into pinned memory, so that a region's linear score is one launch.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <numeric>

#include "core/view.hpp"
#include "device/cuda/queue.hpp"
#include "device/workspace.hpp"
#include "hog/cuda/upload.hpp"

namespace raymill::cuda {
namespace {

// Holds the pyramid of a 1920 x 1080 image.
constexpr Index most_search_floats = Index{15} << 20;
constexpr Index most_search_patches = 4096;
constexpr std::int64_t no_sum = std::numeric_limits<std::int64_t>::min();

/// A power of two that keeps every sum below 2^60, since no value of a descriptor exceeds 1.
float sum_scale_of(const hog::Plan& plan) {
  double greatest = 1e-18;
  for (Index function = 0; plan.is_linear() && function < plan.functions(); ++function) {
    const auto row = plan.vectors->begin() + function * plan.padded_length();
    greatest = std::max(greatest, std::transform_reduce(row, row + plan.length(), 0.0, std::plus(),
                                                        [](double weight) { return std::abs(weight); }));
  }
  return std::ldexp(1.0f, 59 - std::ilogb(greatest));
}

class HogWorker final : public hog::Worker {
 public:
  HogWorker(const hog::Plan& plan, const HogTables& tables, Device& device)
      : plan_(plan), tables_(tables), device_(device), upload_(device), queue_(device.lease_queue()) {
    queue_->submit([&] { prepare_blocks(*queue_); });
  }

  void describe(const hog::Patches& patches, const Array& descriptors) override {
    const bool in_place = descriptors.gpu != on_host;
    const Array made = in_place ? descriptors
                                : Array{.data = values_.hold<float>(count_of(descriptors.shape)),
                                        .shape = descriptors.shape,
                                        .gpu = device_.gpu()};
    const Array staged{.data = results_.hold<float>(in_place ? 0 : count_of(made.shape)), .shape = made.shape};
    queue_->submit([&] {
      queue_->follow(descriptors);
      const PatchSource placed = send_windows(patches, made.strides[1]);
      launch_blocks(tile_patches(plan_, patches.all, 0), {.patches = placed, .values = static_cast<float*>(made.data)});
      if (!in_place) queue_->copy(made, staged);
      finish();
    });
    if (!in_place) copy_array(staged, descriptors);
  }

  void evaluate(const hog::Patches& patches, std::span<double> sums) override {
    queue_->submit([&] { plan_.is_linear() ? evaluate_linear(patches, sums) : evaluate_kernel(patches, sums); });
  }

  std::vector<hog::Hit> search(const hog::Patches& patches, hog::Threshold threshold,
                               const std::stop_token& stop) override {
    std::vector<Range> batches;
    placed_.clear();
    for (Index offset = 0; const hog::Patch& patch : patches.all) {
      const hog::BlockOrder order{1, patch.x.blocks, Index{patch.x.blocks} * patch.y.blocks};
      const Index floats = order.v * plan_.shape.values();
      if (batches.empty() || offset + floats > most_search_floats || batches.back().size() == most_search_patches) {
        batches.push_back({std::ssize(placed_), std::ssize(placed_)});
        offset = 0;
      }
      placed_.push_back({patch, std::exchange(offset, offset + floats), order});
      ++batches.back().end;
    }
    std::vector<hog::Hit> hits;
    queue_->submit([&] {
      follow(patches);
      const PlacedPatch* placed = upload_.send(placed_, patches.on_host, *queue_);
      for (const Range& batch : batches) {
        search_batch(patches.all.subspan(batch.begin, batch.size()),
                     {.placed = placed + batch.begin, .first_number = int(batch.begin), .threshold = threshold}, hits);
        if (stop.stop_requested()) return;
      }
    });
    return hits;
  }

 private:
  void follow(const hog::Patches& patches) {
    for (void* stream : patches.streams) queue_->follow({.gpu = device_.gpu(), .stream = stream});
  }

  PatchSource send_windows(const hog::Patches& patches, Index row_stride) {
    placed_.clear();
    for (const hog::Patch& patch : patches.all) {
      placed_.push_back({patch, std::ssize(placed_) * row_stride, plan_.descriptor_order()});
    }
    follow(patches);
    return upload_.offer(placed_, patches.on_host, *queue_);
  }

  void launch_blocks(const Tiling& tiling, BlockLaunch launch) {
    launch.spilled = spilled_.hold<float>(tiling.spilled_bytes / Index{sizeof(float)});
    make_blocks(*queue_, plan_, tables_, tiling, launch);
  }

  /// Spins, where `Queue::wait` sleeps: waking takes longer than a region does.
  void finish() {
    const CudaQueue& gpu = gpu_queue(*queue_);
    gpu.check(cudaStreamSynchronize(gpu.stream()), "computing or copying");
  }

  /// A tile's sum is the last thing that it writes. Watching for them keeps threads out of the driver's locks.
  void await_sums(std::span<std::int64_t> parts) {
    const auto patience = std::chrono::steady_clock::now() + std::chrono::microseconds(200);
    for (std::int64_t& part : parts) {
      while (std::atomic_ref(part).load(std::memory_order_acquire) == no_sum) {
        if (std::chrono::steady_clock::now() > patience) return finish();
      }
    }
  }

  void evaluate_linear(const hog::Patches& patches, std::span<double> sums) {
    const Index functions = plan_.functions();
    const Tiling tiling = tile_patches(plan_, patches.all, functions);
    auto* parts = results_.hold<std::int64_t>(tiling.tiles * functions);
    std::fill_n(parts, tiling.tiles * functions, no_sum);
    launch_blocks(tiling, {.patches = send_windows(patches, 0), .sums = parts});
    await_sums({parts, std::size_t(tiling.tiles * functions)});
    const Index tiles = Index{tiling.across} * tiling.down;
    for (Index at = 0; at < std::ssize(sums); ++at) {
      const std::int64_t* first = parts + at / functions * tiles * functions + at % functions;
      std::int64_t total = 0;
      for (Index tile = 0; tile < tiles; ++tile) total += first[tile * functions];
      sums[at] = double(total) / tables_.sum_scale;
    }
  }

  void evaluate_kernel(const hog::Patches& patches, std::span<double> sums) {
    const Index count = std::ssize(patches.all);
    const Index floats = count * plan_.padded_length();
    auto* descriptors = values_.hold<float>(floats + count * plan_.vector_count());
    auto* results = results_.hold<double>(std::ssize(sums));
    queue_->zero(descriptors, floats * Index{sizeof(float)});
    launch_blocks(
        tile_patches(plan_, patches.all, 0),
        {.patches = send_windows(patches, plan_.padded_length()), .values = descriptors, .used = tables_.used});
    apply_kernel_model(*queue_, plan_, tables_, descriptors, count, descriptors + floats, results);
    finish();
    std::copy_n(results, sums.size(), sums.begin());
  }

  void search_batch(std::span<const hog::Patch> patches, WindowLaunch launch, std::vector<hog::Hit>& hits) {
    Index blocks = 0;
    for (const hog::Patch& patch : patches) blocks += Index{patch.x.blocks} * patch.y.blocks;
    const Index floats = blocks * plan_.shape.values();
    auto* values = values_.hold<float>(floats + 1);
    launch.blocks = values;
    launch.count = reinterpret_cast<int*>(values + floats);
    launch.hits = results_.hold<hog::Hit>(blocks + 1);
    int* count = &launch.hits[blocks].patch;
    queue_->zero(launch.count, sizeof(int));
    launch_blocks(tile_patches(plan_, patches, 0), {.patches = {launch.placed}, .values = values});
    find_windows(*queue_, plan_, tables_, patches, launch);
    queue_->copy({launch.count, DataType::int32, {1, 1, 1}}, {count, DataType::int32, {1, 1, 1}});
    finish();
    hits.insert(hits.end(), launch.hits, launch.hits + *count);
  }

  const hog::Plan& plan_;
  const HogTables& tables_;
  Device& device_;
  std::vector<PlacedPatch> placed_;
  PatchUpload upload_;
  GrowingBuffer values_{device_, GrowingBuffer::Place::gpu};
  GrowingBuffer spilled_{device_, GrowingBuffer::Place::gpu};
  GrowingBuffer results_{device_, GrowingBuffer::Place::pinned};
  QueueLease queue_;  // After the memory, so that its work ends before that is freed.
};

class HogKernels final : public hog::Kernels {
 public:
  HogKernels(const hog::Plan& plan, Device& device) : plan_(plan), device_(device) {
    const auto weights_x = layout_.table(plan.weights_x);
    const auto weights_y = layout_.table(plan.weights_y);
    const auto vectors = layout_.table(plan.vectors);
    const auto used = layout_.table(plan.used);
    const auto search_weights = layout_.table(hog::weights_by_column(plan));
    const auto members = layout_.table(plan.members);
    const auto first_member = layout_.table(plan.first_member);
    const Workspace& memory = memory_.emplace(device, layout_);
    tables_ = {
        memory[weights_x],      memory[weights_y], memory[vectors],      plan.used.empty() ? nullptr : memory[used],
        memory[search_weights], memory[members],   memory[first_member], sum_scale_of(plan)};
    memory.queue().wait();
  }

  [[nodiscard]] std::unique_ptr<hog::Worker> make_worker() const override {
    return std::make_unique<HogWorker>(plan_, tables_, device_);
  }

 private:
  const hog::Plan& plan_;
  Device& device_;
  Layout layout_;
  std::optional<Workspace> memory_;
  HogTables tables_;
};

}  // namespace

std::unique_ptr<hog::Kernels> make_hog_kernels(const hog::Plan& plan, Device& device) {
  return std::make_unique<HogKernels>(plan, device);
}

}  // namespace raymill::cuda
