#include "raymill/ranks.hpp"

#include <algorithm>

#include "cluster/cluster.hpp"
#include "core/fail.hpp"
#include "io/write/journal.hpp"
#include "jobs/recon.hpp"
#include "raymill/options.hpp"

namespace raymill {
namespace {

constexpr std::string_view stated_mark = "stated ";

std::string order_for(const ReconJob& given) {
  ReconJob job = with_absolute_paths(given);
  Fields order;
  for (const Option& option : options_of(job)) {
    if (const auto text = option.print()) order[option.name] = *text;
    if (job.stated.contains(option.name)) order[std::string(stated_mark) + option.name];
  }
  return text_of(order);
}

ReconJob job_in(const std::string& text) {
  const Fields order = fields_in(text);
  ReconJob job;
  for (const Option& option : options_of(job)) {
    if (order.contains(option.name)) option.parse(order.at(option.name));
  }
  std::erase_if(job.stated, [&](const std::string& name) { return !order.contains(std::string(stated_mark) + name); });
  return job;
}

class LaunchedRanks final : public Ranks {
 public:
  LaunchedRanks(std::unique_ptr<Cluster> cluster, std::stop_token stop)
      : cluster_(std::move(cluster)), stop_(std::move(stop)) {}
  LaunchedRanks(const LaunchedRanks&) = delete;
  LaunchedRanks& operator=(const LaunchedRanks&) = delete;

  ~LaunchedRanks() override {
    try {
      if (leads()) cluster_->meet({});
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the launcher ends ranks that are lost.
    }
  }

  [[nodiscard]] bool leads() const override { return cluster_->leads(); }

  bool serve() override {
    while (!cluster_->is_lost()) {
      try {
        const std::optional<ReconJob> job = next_job();
        if (!job) return true;
        take_part(*job, {.stop = stop_});
      } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): rank 0 has been told.
      }
    }
    return false;
  }

  [[nodiscard]] ReconReport reconstruct(const ReconJob& job, const Control& control) const override {
    validate(job);
    Cluster alone;
    if (job.dry_run) return reconstruct_file(*devices_, alone, job, control);
    cluster_->meet(order_for(job));
    return take_part(job, control);
  }

 private:
  /// Rank 0 may yet fail at finishing the last one.
  std::optional<ReconJob> next_job() {
    try {
      const std::string order = cluster_->meet({}).front();
      return order.empty() ? std::nullopt : std::optional(job_in(order));
    } catch (...) {
      std::rethrow_exception(cluster_->abandon(std::current_exception()));
    }
  }

  // NOLINTNEXTLINE(modernize-use-nodiscard): only rank 0's report is wanted.
  ReconReport take_part(const ReconJob& job, const Control& control) const {
    Control listening = control;
    listening.on_progress = [&](const Progress& progress) {
      cluster_->check();
      if (control.on_progress) control.on_progress(progress);
    };
    return reconstruct_file(*devices_, *cluster_, job, listening);
  }

  std::unique_ptr<Cluster> cluster_;
  std::stop_token stop_;
  std::unique_ptr<DevicePool> devices_ = std::make_unique<DevicePool>();
};

}  // namespace

std::unique_ptr<Ranks> Ranks::join(std::span<const char* const> arguments, const std::stop_token& stop) {
  std::unique_ptr<Cluster> cluster = join_launched_ranks(stop);
  if (!cluster) return nullptr;
  std::string own;
  for (const char* argument : arguments) own += std::string(argument) + '\0';
  const std::vector<std::string> all = cluster->meet(own);
  if (std::ranges::count(all, own) != std::ssize(all) && cluster->leads()) {
    const LaunchedRanks dismissed(std::move(cluster), stop);
    reject("the {} ranks have different arguments; set RAYMILL_MPI=off to run each on its own", all.size());
  }
  return std::make_unique<LaunchedRanks>(std::move(cluster), stop);
}

}  // namespace raymill
