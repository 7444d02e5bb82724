#include "jobs/hog_dispatch.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "device/backends.hpp"
#include "device/cpu/cpu_device.hpp"
#include "device/cuda/callers_stream.hpp"
#include "engine/crew.hpp"
#include "engine/runner.hpp"

namespace raymill {
namespace {

// A GPU's batch. Its pixels stay in cache while they are packed.
constexpr Index most_patches = 4096;
constexpr Index most_pixel_bytes = Index{4} << 20;
constexpr Index most_made_bytes = Index{16} << 20;
constexpr Index worker_bytes = 2 * (most_pixel_bytes + most_made_bytes);
constexpr Index worker_gpu_bytes = Index{112} << 20;  // With a search's blocks, and scratch for large ones.

// More calls than this at once, or than twice the cores, wait their turn.
constexpr Index usual_workers = 32;

// A core's batch: about a millisecond, which is worth a thread.
constexpr Index cpu_batch_values = Index{1} << 18;

// Packing is what limits a GPU that is fed from the host. Otherwise one thread prepares a batch while another waits.
constexpr Index packing_threads = 12;
constexpr Index launching_threads = 3;

}  // namespace

HogDispatch::HogDispatch(Engine engine, const hog::Plan& plan, RunOptions run)
    : engine_(std::move(engine)), plan_(plan), run_(std::move(run)) {
  DeviceChoice choice = devices_of(engine_).open(device_request(run_, {}, 0));
  warnings_ = std::move(choice.warnings);
  std::ranges::stable_partition(choice.devices, &Device::is_gpu);
  for (const auto& device : choice.devices) chosen_.push_back(&add_site(device));
  alike_ = std::ranges::count(choice.devices, choice.devices.front()->is_gpu(), &Device::is_gpu);
}

HogDispatch::Site& HogDispatch::add_site(const std::shared_ptr<Device>& device) {
  Index workers = std::max(2 * Index{cpu::thread_count()}, usual_workers);
  if (run_.memory) workers = std::clamp<Index>(*run_.memory / worker_bytes, 1, workers);
  if (device->is_gpu() && run_.device_memory) {
    const Index model_bytes = std::ssize(*plan_.vectors) * Index{sizeof(float)};
    workers = std::min(workers, (*run_.device_memory - model_bytes) / worker_gpu_bytes);
    if (workers < 1) {
      reject("the model and one batch take {}, but --device-memory is {}", bytes_text(model_bytes + worker_gpu_bytes),
             bytes_text(*run_.device_memory));
    }
  }
  return sites_.emplace_back(Site{device, RM_FOR_BACKEND(*device, make_hog_kernels)(plan_, *device), workers});
}

HogDispatch::Site& HogDispatch::site_holding(int gpu) {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(sites_, gpu, [](const Site& site) { return site.device->gpu(); });
  if (found != sites_.end()) return *found;
  if (run_.devices != "auto" && run_.devices != "cuda") {
    reject("the images lie on cuda:{}, which --devices {} leaves out", gpu, run_.devices);
  }
  return add_site(devices_of(engine_).open({.names = fmt::format("cuda:{}", gpu)}).devices.front());
}

std::vector<std::string> HogDispatch::devices() const {
  std::vector<std::string> ids(chosen_.size());
  std::ranges::transform(chosen_, ids.begin(), [](const Site* site) { return site->device->id(); });
  return ids;
}

void HogDispatch::with_worker(Site& site, const std::function<void(hog::Worker&)>& use) {
  Workers own;
  std::unique_lock lock(mutex_);
  returned_.wait(lock, [&] { return site.busy < site.most_workers; });
  if (!site.idle.empty()) own.splice(own.begin(), site.idle, site.idle.begin());
  ++site.busy;
  lock.unlock();
  const auto give_back = [&] {
    lock.lock();
    site.idle.splice(site.idle.begin(), own);
    --site.busy;
    returned_.notify_all();
  };
  try {
    if (own.empty()) own.push_back(site.kernels->make_worker());
    use(*own.front());
  } catch (...) {
    own.clear();
    give_back();
    throw;
  }
  give_back();
}

std::vector<Range> HogDispatch::batches_of(Task task, const hog::Patches& patches, const Device& device) const {
  const Range all{0, std::ssize(patches.all)};
  // A GPU takes a whole pyramid, so that the image goes up once.
  if (task == Task::search) return runs_of(all, device.is_gpu() ? all.end : 1);
  if (!device.is_gpu()) return runs_of(all, ceil_div(cpu_batch_values, plan_.length()));

  const bool stores = task == Task::describe || !plan_.is_linear();
  const Index made_values = stores ? plan_.padded_length() + plan_.vector_count() : 2 * plan_.functions() * plan_.rows;
  const Index most = std::clamp<Index>(most_made_bytes / (made_values * Index{sizeof(float)}), 1, most_patches);
  std::vector<Range> batches{{}};
  for (Index bytes = 0; const hog::Patch& patch : patches.all) {
    if (batches.back().size() == most || bytes >= most_pixel_bytes) {
      batches.push_back({batches.back().end, batches.back().end});
      bytes = 0;
    }
    ++batches.back().end;
    bytes += patches.on_host ? Index{patch.x.source} * patch.y.source * patch.channels : 0;
  }
  return batches;
}

/// The site of each thread, with each site's first thread before any site's second.
std::vector<HogDispatch::Site*> HogDispatch::crew_of(std::span<Site* const> sites, bool on_host, Index batches) {
  const Index cores = cpu::thread_count();
  const Index per_gpu = on_host ? packing_threads : launching_threads;
  std::vector<Site*> crew;
  for (Index round = 0; round < cores; ++round) {
    std::ranges::copy_if(sites, std::back_inserter(crew), [&](const Site* site) {
      return round < site->most_workers && (!site->device->is_gpu() || round < per_gpu);
    });
  }
  crew.resize(std::min({std::ssize(crew), std::max(cores, std::ssize(sites)), batches}));
  return crew;
}

void HogDispatch::run(Task task, std::span<const ImageView> images, std::span<const hog::Patch> patches,
                      const Control& control, const Work& work) {
  if (patches.empty()) return;
  const bool on_host = images.front().gpu == raymill::on_host;
  std::vector<void*> streams;
  for (const ImageView& image : on_host ? images.first(0) : images) {
    if (std::ranges::find(streams, image.stream) == streams.end()) streams.push_back(image.stream);
  }
  Site* const first = on_host ? chosen_[turn_++ % alike_] : &site_holding(images.front().gpu);
  const std::vector<Range> batches = batches_of(task, {patches, on_host}, *first->device);
  const auto run_batch = [&](hog::Worker& worker, const Range& batch, const std::stop_token& stop) {
    work(worker, {patches.subspan(batch.begin, batch.size()), on_host, streams}, batch.begin, stop);
  };

  const bool searches = task == Task::search;
  Crew crew(control, {searches                 ? "searching"
                      : task == Task::describe ? "describing"
                                               : "scoring",
                      searches ? "tiles" : "regions", 0, double(patches.size())});
  const std::vector<Site*> sites =
      batches.size() == 1
          ? std::vector{first}
          : crew_of(on_host ? std::span<Site* const>(chosen_) : std::span(&first, 1), on_host, std::ssize(batches));
  for (void* stream : streams) {
    if (sites.size() > 1) cuda::settle_callers_stream(images.front().gpu, stream);
  }
  std::atomic<std::size_t> next = 0;
  crew.run_together(int(sites.size()), [&](int thread) {
    if (sites.size() > 1) sites[thread]->device->move_thread_near();
    with_worker(*sites[thread], [&](hog::Worker& worker) {
      for (std::size_t batch = next++; batch < batches.size(); batch = next++) {
        crew.check();
        run_batch(worker, batches[batch], crew.stop_token());
        crew.advance(double(batches[batch].size()) / double(patches.size()));
      }
    });
  });
  crew.report_end();
}

}  // namespace raymill
