// Deals a call's patches to workers. A call of one batch runs on the caller's thread, with a queue of its own.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>

#include "hog/kernels.hpp"
#include "raymill/engine.hpp"

namespace raymill {

class HogDispatch {
 public:
  enum class Task : std::uint8_t { describe, evaluate, search };
  using Work = std::function<void(hog::Worker&, const hog::Patches& batch, Index first, const std::stop_token&)>;

  /// The plan outlives it.
  HogDispatch(Engine engine, const hog::Plan& plan, RunOptions run);

  /// Calls `work` for each batch, from any thread. The patches are of `images`, which all lie in one place.
  void run(Task task, std::span<const ImageView> images, std::span<const hog::Patch> patches, const Control& control,
           const Work& work);

  [[nodiscard]] std::vector<std::string> devices() const;
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  using Workers = std::list<std::unique_ptr<hog::Worker>>;

  struct Site {
    std::shared_ptr<Device> device;
    std::unique_ptr<hog::Kernels> kernels;
    Index most_workers = 0;
    Index busy = 0;
    Workers idle;
  };

  Site& add_site(const std::shared_ptr<Device>& device);
  Site& site_holding(int gpu);
  void with_worker(Site& site, const std::function<void(hog::Worker&)>& use);
  [[nodiscard]] std::vector<Range> batches_of(Task task, const hog::Patches& patches, const Device& device) const;
  [[nodiscard]] static std::vector<Site*> crew_of(std::span<Site* const> sites, bool on_host, Index batches);

  Engine engine_;
  const hog::Plan& plan_;
  RunOptions run_;
  std::vector<std::string> warnings_;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::list<Site> sites_;
  std::vector<Site*> chosen_;  ///< For images on the host, with GPUs first.
  std::size_t alike_ = 0;      ///< How many of those take turns at small calls.
  std::atomic<std::size_t> turn_ = 0;
};

}  // namespace raymill
