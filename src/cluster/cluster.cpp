// Ranks tell each other their state in rounds that run in the background. All see the same rounds, and so agree on when
// to exchange texts.
#include "cluster/cluster.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <limits>
#include <thread>

#include "device/shared_library.hpp"
#include "raymill/many.hpp"

namespace raymill {
namespace {

using namespace std::chrono_literals;

constexpr auto patience = 400ms;  // mpirun kills a rank one second after it has asked it to stop.

enum class State : std::uint8_t { working, arrived, failed };

struct Beat {
  State state = State::working;
  std::size_t bytes = 0;
};

/// How a failure travels: one of these letters, then its message.
enum Kind : char { summoned = 'a', cancelled = 'b', error = 'c', bad_input = 'd', whole = 'e' };

std::string text_of(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const Summoned&) {
    return {summoned};
  } catch (const Cancelled&) {
    return {cancelled};
  } catch (const AlreadyWhole& cause) {
    return char{whole} + std::string(cause.what());
  } catch (const InputError& cause) {
    return char{bad_input} + std::string(cause.what());
  } catch (const std::bad_alloc&) {
    return char{error} + std::string("out of host memory; set a lower --memory");
  } catch (const std::exception& cause) {
    return char{error} + std::string(cause.what());
  }
}

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::filesystem::path module_beside_this_library() {
  Dl_info library{};
  dladdr(&patience, &library);
  return std::filesystem::path(library.dli_fname).replace_filename(RAYMILL_MPI_MODULE);
}

/// Open MPI's own plugins need its symbols to be global. A failure shows when `SharedLibrary` tries again.
std::string made_global(const std::string& library) {
  dlopen(library.c_str(), RTLD_LAZY | RTLD_GLOBAL);
  return library;
}

struct Module {
  SharedLibrary library{made_global(module_beside_this_library())};
  RM_IMPORT(library, raymill_mpi_join);
  RM_IMPORT(library, raymill_mpi_start_gather);
  RM_IMPORT(library, raymill_mpi_is_done);
  RM_IMPORT(library, raymill_mpi_leave);
};

class MpiCluster final : public Cluster {
 public:
  explicit MpiCluster(std::stop_token stop) : stop_(std::move(stop)) {
    if (const char* obstacle = mpi_.raymill_mpi_join(&seat_)) {
      reject("started as one of several ranks, but {}; set RAYMILL_MPI=off to run each on its own", obstacle);
    }
    beats_.resize(seat_.size);
  }
  MpiCluster(const MpiCluster&) = delete;
  MpiCluster& operator=(const MpiCluster&) = delete;

  ~MpiCluster() override {
    // With a round unfinished, leaving is an error and may never return. The launcher then ends the others.
    if (gather_ == nullptr) mpi_.raymill_mpi_leave();
  }

  std::vector<std::string> meet(const std::string& text) override {
    while (!all_come_to(State::arrived, text)) throw_if_summoned();
    return exchange(text);
  }

  void check() override {
    if (gather_ == nullptr) start_round({});
    if (is_done()) throw_if_summoned();
  }

  std::exception_ptr abandon(const std::exception_ptr& failure) override {
    std::string text = text_of(failure);
    const bool has_cause = text[0] >= error;
    if (has_cause && !leads()) text.insert(1, fmt::format("rank {} on {} failed: ", seat_.rank, host_name()));
    try {
      while (!all_come_to(State::failed, text)) continue;
      text =
          std::ranges::max(exchange(text), {}, [](const std::string& each) { return std::min<char>(each[0], error); });
    } catch (const Error&) {
      return has_cause ? failure : std::current_exception();
    }
    if (text[0] == whole) return std::make_exception_ptr(AlreadyWhole(text.substr(1)));
    if (text[0] == bad_input) return std::make_exception_ptr(InputError(text.substr(1)));
    return text[0] == error ? std::make_exception_ptr(Error(text.substr(1))) : std::make_exception_ptr(Cancelled());
  }

  [[nodiscard]] bool is_lost() const override { return is_lost_; }

 private:
  void start_gather(const void* own, std::size_t bytes, void* all) {
    gather_ = mpi_.raymill_mpi_start_gather(own, int(bytes));
    gathered_ = all;
  }

  void start_round(const Beat& beat) { start_gather(&beat, sizeof beat, beats_.data()); }

  bool is_done() {
    if (mpi_.raymill_mpi_is_done(gather_, gathered_)) gather_ = nullptr;
    return gather_ == nullptr;
  }

  /// Sleeps where MPI would spin, since other ranks may need the core.
  void wait() {
    auto pause = 20us;
    for (auto waited = 0us; !is_lost_ && !is_done(); pause = std::min<std::chrono::microseconds>(2 * pause, 2ms)) {
      std::this_thread::sleep_for(pause);
      if (stop_.stop_requested()) waited += pause;
      is_lost_ = waited > patience;
    }
    if (is_lost_) fail("stopped, and a rank has died or does not answer");
  }

  /// Takes part in one round.
  bool all_come_to(State state, const std::string& text) {
    if (gather_ == nullptr) start_round({state, text.size()});
    wait();
    return std::ranges::count(beats_, state, &Beat::state) == seat_.size;
  }

  void throw_if_summoned() const {
    if (std::ranges::count(beats_, State::failed, &Beat::state) > 0) throw Summoned();
  }

  /// The last round gave the lengths.
  std::vector<std::string> exchange(const std::string& text) {
    const std::size_t longest = std::max<std::size_t>(1, std::ranges::max(beats_, {}, &Beat::bytes).bytes);
    // MPI counts in int. All ranks know the lengths, and so fail together.
    if (longest > std::numeric_limits<int>::max() / beats_.size()) {
      fail("{} ranks cannot exchange texts of {} bytes; the limit is 2 GiB in all", beats_.size(), longest);
    }
    std::string sent = text;
    sent.resize(longest);
    received_.resize(longest * beats_.size());
    start_gather(sent.data(), longest, received_.data());
    wait();
    std::vector<std::string> texts;
    texts.reserve(beats_.size());
    for (const Beat& beat : beats_) texts.push_back(received_.substr(texts.size() * longest, beat.bytes));
    return texts;
  }

  Module mpi_;
  std::stop_token stop_;
  void* gather_ = nullptr;
  void* gathered_ = nullptr;
  bool is_lost_ = false;
  std::vector<Beat> beats_;
  std::string received_;
};

/// Slurm's other counts are also set in a batch script, which runs once.
int launched_ranks() {
  if (const char* wish = std::getenv("RAYMILL_MPI"); wish != nullptr && std::string_view(wish) == "off") return 1;
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const char* count = std::getenv(name)) return int(std::strtol(count, nullptr, 10));
  }
  return 1;
}

}  // namespace

std::unique_ptr<Cluster> join_launched_ranks(std::stop_token stop) {
  const int ranks = launched_ranks();
  if (ranks <= 1) return nullptr;
  std::unique_ptr<Cluster> cluster;
  try {
    cluster = std::make_unique<MpiCluster>(std::move(stop));
  } catch (const InputError&) {
    throw;
  } catch (const Error& cause) {
    reject(
        "started as one of {} ranks, but MPI is missing ({}); install Open MPI and build raymill with it, or set "
        "RAYMILL_MPI=off to run each on its own",
        ranks, cause.what());
  }
  if (cluster->seat().size != ranks) {
    reject(
        "started as one of {} ranks, but MPI finds {}; use Open MPI's mpirun or srun --mpi=pmix, or set "
        "RAYMILL_MPI=off to run each on its own",
        ranks, cluster->seat().size);
  }
  return cluster;
}

}  // namespace raymill
