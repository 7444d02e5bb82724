#include "device/cpu/cpu_device.hpp"

#include <fmt/core.h>
#include <hwy/targets.h>
#include <sys/mman.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <limits>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "core/view.hpp"
#include "device/recent.hpp"

namespace raymill::cpu {
namespace {

/// The number that follows `key` in a kernel file, or its first number if `key` is empty.
std::optional<Index> number_in(const std::filesystem::path& file, std::string_view key = {}) {
  std::ifstream text(file);
  for (std::string word; word != key && text >> word;) {
  }
  Index value = 0;
  return text >> value ? std::optional(value) : std::nullopt;
}

/// The folders of this process's cgroup and of those above it, in version 2 or for a version 1 `controller`.
std::vector<std::filesystem::path> cgroups(const std::string& controller) {
  std::vector<std::filesystem::path> folders;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && line.find(":" + controller + ":") == std::string::npos) continue;
    const std::filesystem::path root = "/sys/fs/cgroup/" + (unified ? "" : controller);
    for (std::filesystem::path group = line.substr(line.find('/'));; group = group.parent_path()) {
      folders.push_back(root / group.relative_path());
      if (!group.has_relative_path()) break;
    }
  }
  return folders;
}

Index room_in_cgroups(Index room) {
  for (const auto& folder : cgroups("memory")) {
    for (const auto& [file, used] : {std::pair{"memory.max", "anon"}, {"memory.limit_in_bytes", "total_rss"}}) {
      if (const auto limit = number_in(folder / file)) {
        room = std::min(room, *limit - number_in(folder / "memory.stat", used).value_or(0));
      }
    }
  }
  return room;
}

/// More threads than a quota of processor time pays for would only be stopped together.
int cores_in_cgroups(int cores) {
  for (const auto& folder : cgroups("cpu,cpuacct")) {
    Index quota = number_in(folder / "cpu.cfs_quota_us").value_or(0);
    Index period = number_in(folder / "cpu.cfs_period_us").value_or(0);
    if (period == 0) std::ifstream(folder / "cpu.max") >> quota >> period;
    if (quota > 0 && period > 0) cores = int(std::min<Index>(cores, ceil_div(quota, period)));
  }
  return cores;
}

class CpuQueue final : public Queue {
 public:
  void copy(const ConstArray& from, const Array& to) override { copy_array(from, to); }
  void zero(void* data, Index bytes) override { std::memset(data, 0, bytes); }
  void submit(const std::function<void()>& work, const std::stop_token& stop) override {
    tbb::task_group group;  // Cancelling it cancels the parallel loops inside.
    const std::stop_callback on_stop(stop, [&] { group.cancel(); });
    if (thread_count() == tbb::this_task_arena::max_concurrency()) {
      group.run_and_wait(work);
    } else {
      tbb::task_arena(thread_count()).execute([&] { group.run_and_wait(work); });
    }
  }
  void follow(const ConstArray& /*array*/) override {}
  void wait() override {}
};

/// Keeps a small job's memory for the next of the same shape, since clearing fresh pages is half of such a job. Any
/// other request frees it all first, so budgets hold.
class WarmPages : public std::enable_shared_from_this<WarmPages> {
 public:
  Buffer allocate(Index bytes) {
    auto pages = std::make_shared<Buffer>(reuse_or_clear(bytes));
    if (!*pages) *pages = cpu::allocate(bytes);
    return {pages->get(),
            [self = shared_from_this(), pages, bytes](std::byte* /*data*/) { self->keep(std::move(*pages), bytes); }};
  }

 private:
  Buffer reuse_or_clear(Index bytes) {
    const std::scoped_lock lock(mutex_);
    if (auto found = idle_.extract(bytes)) return std::move(found.mapped());
    idle_.clear();
    return nullptr;
  }

  void keep(Buffer pages, Index bytes) {
    constexpr Index most_idle_bytes = Index{128} << 20;
    const std::scoped_lock lock(mutex_);
    Index total = bytes;
    for (const auto& [size, idle] : idle_) total += size;
    if (total <= most_idle_bytes) idle_.emplace(bytes, std::move(pages));
  }

  std::mutex mutex_;
  std::multimap<Index, Buffer> idle_;
};

class CpuDevice final : public Device {
 public:
  [[nodiscard]] Backend backend() const override { return Backend::cpu; }
  [[nodiscard]] std::string id() const override { return "cpu"; }
  [[nodiscard]] int gpu() const override { return on_host; }
  [[nodiscard]] Index free_memory() const override { return available_memory(); }
  Buffer allocate(Index bytes) override { return pages_->allocate(bytes); }
  Buffer allocate_staging(Index bytes) override { return cpu::allocate(bytes); }
  QueueLease lease_queue() override { return {new CpuQueue, std::default_delete<Queue>()}; }

 private:
  std::shared_ptr<WarmPages> pages_ = std::make_shared<WarmPages>();
};

/// Highway calls AVX-512 and its extensions AVX3.
std::string name_of_target(std::int64_t target) {
  const std::string name = hwy::TargetName(target);
  return name.starts_with("AVX3") ? "AVX-512" : name;
}

}  // namespace

std::shared_ptr<Device> open_device() { return std::make_shared<CpuDevice>(); }

DeviceInfo describe() {
  const std::int64_t targets = hwy::SupportedTargets() & HWY_TARGETS;
  return {.id = "cpu",
          .name = fmt::format("{} cores, {}", thread_count(), name_of_target(targets & -targets)),
          .memory = number_in("/proc/meminfo", "MemTotal:").value_or(0) * 1024,
          .free_memory = available_memory()};
}

int thread_count() {
  static const int quota = cores_in_cgroups(std::numeric_limits<int>::max());
  return std::min(quota, tbb::this_task_arena::max_concurrency());
}

Index available_memory() {
  static RecentBytes available;
  return available.get([] { return room_in_cgroups(number_in("/proc/meminfo", "MemAvailable:").value_or(0) * 1024); });
}

Buffer allocate(Index bytes) {
  const auto length = static_cast<std::size_t>(std::max<Index>(bytes, 1));
  void* pages = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) fail("cannot take {} of host memory; lower --memory", bytes_text(bytes));
  madvise(pages, length, MADV_HUGEPAGE);
  return {static_cast<std::byte*>(pages), [length](std::byte* data) { munmap(data, length); }};
}

}  // namespace raymill::cpu
